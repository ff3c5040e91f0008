// An AppImage is unmounted when the app quits, under the pane host and every `flk` that would outlive it.
// So it only copies itself into the data folder, once for each version, and the app runs from there.
import { execFileSync, spawn } from 'node:child_process'
import { existsSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { removeUnusedCopies } from '../core/panes/unused-copies.ts'
import { realPath } from '../core/store/folders.ts'
import type { Home } from '../core/store/home.ts'

const COPIES = 'app'
const CURRENT = 'current'

interface Launch {
  execPath: string
  argv: string[]
  env: NodeJS.ProcessEnv
}

/** A link to the copy that was last started, for whatever has to find the app after an upgrade. */
export const currentCopy = (home: Home) => home.path(COPIES, CURRENT)

/** Makes a folder in one step, so that neither a crash nor a second launch leaves half of one. */
function copyOnce(mount: string, copy: string): void {
  if (existsSync(copy)) return
  const part = `${copy}.${process.pid}`
  try {
    execFileSync('cp', ['-R', `${mount}/.`, part], { stdio: 'pipe' })
    renameSync(part, copy)
  } catch (error) {
    rmSync(part, { recursive: true, force: true })
    if (!existsSync(copy)) throw error
  }
}

/** Starts the copy, and says so, if this process runs from a mounted AppImage. */
export function leaveAppImage(home: Home, { execPath, argv, env }: Launch): boolean {
  const { APPIMAGE: image, APPDIR: mount, ...rest } = env
  // A terminal that is itself an AppImage hands both variables down.
  if (!image || !mount || !execPath.startsWith(`${mount}/`)) return false
  const { size, mtimeMs } = statSync(image)
  const name = `${size}-${Math.round(mtimeMs)}`
  const copies = realPath(home.folder(COPIES))
  const copy = join(copies, name)
  removeUnusedCopies(copies, [name, CURRENT])
  copyOnce(mount, copy)
  const link = `${currentCopy(home)}.${process.pid}`
  symlinkSync(name, link)
  renameSync(link, currentCopy(home))

  const moved = (text = '') => text.replaceAll(mount, () => copy)
  const variables = Object.entries(rest).map(([key, value]) => [key, moved(value)])
  spawn(moved(execPath), argv.slice(1), {
    detached: true,
    stdio: 'ignore',
    env: { ...Object.fromEntries(variables), APPDIR: copy },
  }).unref()
  return true
}
