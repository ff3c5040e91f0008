// Tells the ignored files that a task made from those that `copy` and `setup` can make again.
import { existsSync } from 'node:fs'
import { readFile, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import picomatch from 'picomatch'
import { getFileStamps } from './file-system.ts'
import type { Git } from './git.ts'
import { gitPath } from './repository.ts'
import { isRepository, submodules } from './submodules.ts'

/** In a worktree's git directory: the path and stamp of each ignored file that its preparation made. */
const MANIFEST_NAME = 'flock-prepared-files.json'

/** A nested repository is one entry, with a final slash. */
async function listIgnored(git: Git): Promise<string[]> {
  let paths = await git.fields(['ls-files', '-z', '--others', '--ignored', '--exclude-standard'])
  for (const { path } of await submodules(git)) {
    const inner = join(git.directory, path)
    if (isRepository(inner))
      paths = paths.concat((await listIgnored(git.at(inner))).map((name) => `${path}/${name}`))
  }
  return paths
}

/** The ignored files that the checkout's preparation did not make, or that have been written since. */
export async function listAuthoredIgnored(git: Git, cacheGlobs: string[] = []): Promise<string[]> {
  const manifestFile = await gitPath(git, MANIFEST_NAME)
  const manifest = new Map<string, string>(
    existsSync(manifestFile) ? JSON.parse(await readFile(manifestFile, 'utf8')) : [],
  )
  const globs = cacheGlobs.map((glob) => glob.replace(/\/$/, '')).flatMap((glob) => [glob, `${glob}/**`])
  const isCached = picomatch(globs, { dot: true })
  const stamps = await getFileStamps(git.directory, await listIgnored(git))
  // A directory's stamp says nothing about the files in it.
  return [...stamps]
    .filter(([path, stamp]) => (path.endsWith('/') || manifest.get(path) !== stamp) && !isCached(path))
    .map(([path]) => path.replace(/\/$/, ''))
}

/** Runs a checkout's preparation, and records the ignored files that it made, also if it fails. */
export async function trackPreparedFiles(git: Git, prepare: () => Promise<void>): Promise<void> {
  const authored = new Set(await listAuthoredIgnored(git))
  try {
    await prepare()
  } finally {
    const paths = (await listIgnored(git)).filter((path) => !authored.has(path))
    const manifestFile = await gitPath(git, MANIFEST_NAME)
    await writeFile(`${manifestFile}.new`, JSON.stringify([...(await getFileStamps(git.directory, paths))]))
    await rename(`${manifestFile}.new`, manifestFile)
  }
}
