import { accessSync, constants, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { Refusal } from '../core/api/refusal.ts'

/** Where a link of an earlier Flock leads, in an AppImage's copy or a macOS bundle. */
const OWN_LINK = /\/resources\/bin\/flk$/i

function mayWrite(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** Links `flk` into a folder on the user's PATH, without asking for more rights, and says what it did. */
export function linkCommand(launcher: string, home: string, path = ''): string {
  const own = join(home, '.local', 'bin')
  const onPath = (folder: string) => path.split(delimiter).includes(folder)
  const shared = ['/opt/homebrew/bin', '/usr/local/bin'].find((folder) => onPath(folder) && mayWrite(folder))
  const folder = onPath(own) ? own : (shared ?? own)
  const link = join(folder, 'flk')
  const found = lstatSync(link, { throwIfNoEntry: false })
  if (found && !(found.isSymbolicLink() && OWN_LINK.test(readlinkSync(link)))) {
    throw new Refusal(`${link} exists and is not this app's. Remove it first.`)
  }
  mkdirSync(folder, { recursive: true })
  rmSync(link, { force: true })
  symlinkSync(launcher, link)
  return onPath(folder) ? `${link} now runs Flock.` : `${link} now runs Flock. Add ${folder} to your PATH.`
}
