// Requiring the `electron` package would download its binary at once, with no timeout and no message.
import { execFile } from 'node:child_process'
import { accessSync, constants, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, dirname, join } from 'node:path'
import { Refusal } from '../api/refusal.ts'
import { realPath } from '../store/folders.ts'
import { Home } from '../store/home.ts'
import { installation } from '../store/installation.ts'
import { WINDOWS } from '../store/platform.ts'

const DOWNLOAD_TIMEOUT_MS = 5 * 60_000
/** In the data directory: holds a copy of the package for each version, where the installed one is read-only. */
const COPIES_DIRECTORY = 'electron-versions'
const INSTALLER = 'install.js'
const INSTALLER_FILES = [INSTALLER, 'package.json', 'checksums.json']

const listModuleDirectories = (importer: string) => createRequire(importer).resolve.paths('electron') ?? []

/** The installer writes `path.txt` last, so a download that was interrupted has none. */
function findBinary(packageDirectory: string): string | undefined {
  const pathFile = join(packageDirectory, 'path.txt')
  if (existsSync(pathFile)) return join(packageDirectory, 'dist', readFileSync(pathFile, 'utf8').trim())
}

function isWritable(directory: string): boolean {
  try {
    accessSync(directory, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** The installer unpacks the binary beside itself. */
async function copyInstaller(packageDirectory: string, home: Home, version: string): Promise<string> {
  const copy = home.folder(COPIES_DIRECTORY, version)
  // Not `copyFileSync`, which would keep a read-only mode and so fail at the next attempt.
  for (const name of INSTALLER_FILES)
    writeFileSync(join(copy, name), readFileSync(join(packageDirectory, name)))
  const { removeUnusedCopies } = await import('../panes/unused-copies.ts')
  // On Windows, Flock cannot list the processes that may run from an older copy.
  if (!WINDOWS) removeUnusedCopies(realPath(dirname(copy)), [version])
  return copy
}

/** Resolves with the cause of a failure. The installer's dependencies are those of `packageDirectory`. */
function runInstaller(directory: string, packageDirectory: string): Promise<string> {
  const NODE_PATH = listModuleDirectories(realPath(join(packageDirectory, INSTALLER))).join(delimiter)
  const options = { env: { ...process.env, NODE_PATH }, timeout: DOWNLOAD_TIMEOUT_MS }
  return new Promise((resolve) =>
    execFile(process.execPath, [join(directory, INSTALLER)], options, (error, _, stderr) => {
      if (error?.killed) return resolve(`timed out after ${DOWNLOAD_TIMEOUT_MS / 60_000} minutes`)
      resolve(/^\w*Error\b.*/m.exec(stderr)?.[0] ?? (stderr.trim() || 'its installer reported no cause'))
    }),
  )
}

export async function electronBinary({ download = true, home = new Home() } = {}): Promise<string> {
  if (process.versions.electron) return process.execPath
  const { ELECTRON_OVERRIDE_DIST_PATH: override } = process.env
  if (override) return join(override, 'electron')
  const packageDirectory = listModuleDirectories(installation.entry('flk'))
    .map((directory) => join(directory, 'electron'))
    .find((directory) => existsSync(join(directory, INSTALLER)))
  if (!packageDirectory) throw new Refusal('Electron is not installed')
  const { version } = JSON.parse(readFileSync(join(packageDirectory, 'package.json'), 'utf8')) as {
    version: string
  }
  const existing = findBinary(packageDirectory) ?? findBinary(home.path(COPIES_DIRECTORY, version))
  if (existing) return existing
  if (!download) throw new Refusal('Electron has not been downloaded')

  process.stderr.write('Downloading Electron, once. `flk --browser` does without it.\n')
  // After `sudo npm install --global`, the package belongs to root.
  const directory = isWritable(packageDirectory)
    ? packageDirectory
    : await copyInstaller(packageDirectory, home, version)
  const cause = await runInstaller(directory, packageDirectory)
  const binary = findBinary(directory)
  if (!binary) throw new Refusal(`Electron could not be downloaded (${cause})`)
  return binary
}
