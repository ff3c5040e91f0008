import { existsSync } from 'node:fs'
import { copyFile, mkdtemp, rm, stat, utimes } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isAbsent, type TreeEntry } from './diff.ts'
import type { Git } from './git.ts'
import { joinWithNul, toFilePath } from './paths.ts'
import { gitPath } from './repository.ts'

export async function withTemporaryDirectory<T>(action: (directory: string) => Promise<T>): Promise<T> {
  const directory = await mkdtemp(join(tmpdir(), 'flock-git-'))
  try {
    return await action(directory)
  } finally {
    await rm(directory, { recursive: true, force: true })
  }
}

/**
 * Runs `action` on a copy of a checkout's index, in which no flag hides an edit. It also gets the paths of the
 * index's gitlinks. An empty index would drop files that are both tracked and ignored.
 */
export function withIndexCopy<T>(
  checkout: Git,
  action: (git: Git, gitlinks: string[]) => Promise<T>,
): Promise<T> {
  return withTemporaryDirectory(async (directory) => {
    const git = checkout.withIndex(join(directory, 'index'))
    await copyIndex(await gitPath(checkout, 'index'), join(directory, 'index'))
    const entries = await git.fields(['ls-files', '-z', '-v', '--stage'])
    const selectPaths = (pattern: RegExp) =>
      entries.filter((entry) => pattern.test(entry)).map((entry) => entry.slice(entry.indexOf('\t') + 1))
    await updateIndex(git, ['--no-assume-unchanged'], selectPaths(/^[a-z]/))
    // A skipped file that is absent lies outside a sparse checkout, and has not been deleted.
    const skippedPaths = selectPaths(/^s/i).filter((path) => existsSync(toFilePath(git.directory, path)))
    await updateIndex(git, ['--no-skip-worktree'], skippedPaths)
    return action(git, selectPaths(/^. 160000/))
  })
}

/** The copy keeps its mtime, by which git knows to read a file that was edited in the second when it was staged. */
async function copyIndex(source: string, destination: string): Promise<void> {
  if (!existsSync(source)) return
  const { atime, mtimeMs } = await stat(source)
  await copyFile(source, destination)
  await utimes(destination, atime, Math.floor(mtimeMs / 1000))
}

export async function updateIndex(git: Git, flags: string[], paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git.run(['update-index', ...flags, '-z', '--stdin'], { input: joinWithNul(paths) })
}

/** Not `git reset`, which compares every file with every path that it is given. */
export async function setIndexEntries(git: Git, entries: [path: string, entry: TreeEntry][]): Promise<void> {
  if (entries.length === 0) return
  // Removals go first, since a file may replace a directory.
  const lines = entries
    .toSorted(([, first], [, second]) => Number(isAbsent(second)) - Number(isAbsent(first)))
    .map(([path, entry]) => `${entry}\t${path}`)
  await git.run(['update-index', '-z', '--index-info'], { input: joinWithNul(lines) })
}

/** Until git has compared a file with its new entry, it treats the file as edited. */
export async function refreshIndex(git: Git): Promise<void> {
  await git.attempt(['update-index', '-q', '--refresh'])
}

export function listUntracked(git: Git): Promise<string[]> {
  return git.fields(['ls-files', '-z', '--others', '--exclude-standard'])
}
