// File operations on paths from git, which need not be UTF-8.
import { lstatSync, type Stats } from 'node:fs'
import { chmod, mkdir, readdir, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { WINDOWS } from '../store/platform.ts'
import { decodePaths, encodePaths } from './paths.ts'

/** Windows keeps a file that is open, as when a virus scanner reads it or its program has only just ended. */
const REMOVE_OPTIONS = { recursive: true, force: true, maxRetries: WINDOWS ? 10 : 0 }
/** A synchronous `lstat` is several times as fast. A batch of this size blocks the host for about 5 ms. */
const STAT_BATCH_SIZE = 1000

export function getStats(path: string): Stats | undefined {
  try {
    return lstatSync(encodePaths(path), { throwIfNoEntry: false })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOTDIR') throw error
  }
}

/** Maps each path that exists under `directory` to a string that changes when its file is written. */
export async function getFileStamps(directory: string, paths: string[]): Promise<Map<string, string>> {
  const stamps = new Map<string, string>()
  for (const [index, path] of paths.entries()) {
    if (index % STAT_BATCH_SIZE === 0) await yieldToEventLoop()
    const stats = getStats(join(directory, path))
    if (stats) stamps.set(path, `${stats.size} ${stats.mtimeMs}`)
  }
  return stamps
}

export async function listDirectory(directory: string): Promise<string[]> {
  return (await readdir(encodePaths(directory), { encoding: 'buffer' })).map(decodePaths)
}

export async function makeParentDirectory(path: string): Promise<void> {
  await mkdir(encodePaths(dirname(path)), { recursive: true })
}

export async function removePath(path: string): Promise<void> {
  try {
    await rm(encodePaths(path), REMOVE_OPTIONS)
  } catch (error) {
    // Go's module cache, for one, has read-only directories.
    if ((error as NodeJS.ErrnoException).code !== 'EACCES') throw error
    await makeWritable(path)
    await rm(encodePaths(path), REMOVE_OPTIONS)
  }
}

async function makeWritable(path: string): Promise<void> {
  if (!getStats(path)?.isDirectory()) return
  await chmod(encodePaths(path), 0o700)
  for (const name of await listDirectory(path)) await makeWritable(join(path, name))
}

/** Moves a file or directory. Directories are merged, and anything else at `destination` is replaced. */
export async function movePath(source: string, destination: string): Promise<void> {
  const existing = getStats(destination)
  if (existing?.isDirectory() && getStats(source)?.isDirectory()) {
    for (const name of await listDirectory(source))
      await movePath(join(source, name), join(destination, name))
    return removePath(source)
  }
  await (existing ? removePath(destination) : makeParentDirectory(destination))
  await rename(encodePaths(source), encodePaths(destination)).catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EACCES') throw error
    await makeWritable(dirname(source))
    await rename(encodePaths(source), encodePaths(destination))
  })
}
