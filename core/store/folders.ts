import { realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, relative, sep } from 'node:path'
import { Refusal } from '../api/refusal.ts'
import { WINDOWS } from './platform.ts'

/**
 * Use this for every real path. Only the system's own call gives a name as git does: in its true case on macOS and
 * Windows, and not shortened.
 */
export const realPath = (path: string) => realpathSync.native(path)

export const expandHome = (typed: string) =>
  typed.replace(WINDOWS ? /^~(?=$|[\\/])/ : /^~(?=$|\/)/, () => homedir())

/** The real path of a folder, which must exist. */
export function realFolder(typed: string): string {
  const path = expandHome(typed)
  if (!isAbsolute(path)) throw new Refusal(`"${typed}" is not an absolute path.`)
  const found = statSync(path, { throwIfNoEntry: false })
  if (!found) throw new Refusal(`The folder ${path} does not exist.`)
  if (!found.isDirectory()) throw new Refusal(`${path} is not a folder.`)
  return realPath(path)
}

export function isWithin(folder: string, path: string): boolean {
  if (WINDOWS) {
    const way = relative(folder, path)
    return isAbsolute(path) && !isAbsolute(way) && way.split(sep)[0] !== '..'
  }
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`)
}
