// Checkouts are in the data directory. The legacy one on macOS has a space in its path, so it keeps the worktrees
// that it has, and puts new ones in an external directory, `~/.flock-checkouts-XXXXXX`.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { getLegacyDataDirectory } from './data-folder.ts'
import { realPath } from './folders.ts'
import { Home } from './home.ts'
import { keepFile } from './keep-file.ts'

export type CheckoutKind = 'worktrees' | 'checkouts'

/** In the data directory: holds the path of its external directory. */
const POINTER_FILE = 'external-checkouts'
/** In the external directory: holds the path of its data directory. */
const OWNER_FILE = 'owner'
const EXTERNAL_PREFIX = '.flock-checkouts-'

/** Resolved once for each host, so that the path of a checkout cannot change while it is in use. */
const externalDirectories = new WeakMap<Home, Home | undefined>()

const readIfExists = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined)
const isLegacy = (home: Home) => home.root === getLegacyDataDirectory()

/** A data directory that was moved keeps its external directory. A copy must not change the original's. */
function findExternalDirectory(home: Home): Home | undefined {
  const recordedPath = readIfExists(home.path(POINTER_FILE))
  if (!recordedPath || !basename(recordedPath).startsWith(EXTERNAL_PREFIX)) return undefined
  // The home directory may have moved, or this host may have been started with another HOME.
  const pathInHome = join(homedir(), basename(recordedPath))
  const external = new Home([pathInHome, recordedPath].find((path) => existsSync(path)) ?? pathInHome)
  const owner = readIfExists(external.path(OWNER_FILE))
  const root = realPath(home.root)
  const ownerPointer = owner && readIfExists(join(owner, POINTER_FILE))
  if (ownerPointer && basename(ownerPointer) === basename(recordedPath) && realPath(owner) !== root) {
    rmSync(home.path(POINTER_FILE))
    return undefined
  }
  keepFile(external.path(OWNER_FILE), root)
  keepFile(home.path(POINTER_FILE), external.root)
  return external
}

function createExternalDirectory(home: Home): Home | undefined {
  if (!isLegacy(home) || /\s/.test(realPath(homedir()))) return undefined
  try {
    keepFile(home.path(POINTER_FILE), mkdtempSync(join(homedir(), EXTERNAL_PREFIX)))
  } catch (error) {
    console.error(`Creating ${EXTERNAL_PREFIX}* failed, so new checkouts stay in ${home.root}:`, error)
  }
  return findExternalDirectory(home)
}

const getExternalDirectory = (home: Home) =>
  externalDirectories.getOrInsertComputed(
    home,
    () => findExternalDirectory(home) ?? createExternalDirectory(home),
  )

/** The real paths of the directories that hold checkouts of `kind`. New ones go in the first. */
export function listCheckoutDirectories(home: Home, kind: CheckoutKind): [string, ...string[]] {
  const internal = realPath(home.folder(kind))
  const external = getExternalDirectory(home)?.folder(kind)
  if (!external) return [internal]
  return isLegacy(home) ? [realPath(external), internal] : [internal, realPath(external)]
}

/** Where the worktrees that were recorded in `previous` are now, since the data or home directory may have moved. */
export function resolveWorktreesDirectory(home: Home, previous: string): string {
  const external = getExternalDirectory(home)
  const isExternal = external && basename(dirname(previous)) === basename(external.root)
  return realPath((isExternal ? external : home).folder('worktrees'))
}
