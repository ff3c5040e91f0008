import { hash } from 'node:crypto'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { diffIndex, diffTrees, type EntryChange, type TreeEntry } from './diff.ts'
import { getFileStamps, getStats } from './file-system.ts'
import type { Git } from './git.ts'
import { listUntracked, setIndexEntries, withIndexCopy, withTemporaryDirectory } from './index-file.ts'
import { toFilePath } from './paths.ts'
import { commitOf, emptyTree } from './repository.ts'

/** These bound what the start of an agent reads. */
const MAX_DIGESTED_FILES = 1000
const MAX_DIGESTED_FILE_BYTES = 1024 * 1024

/** The uncommitted work in a checkout at one time, which later snapshots leave out. */
export interface Baseline {
  /** HEAD, or the empty tree. */
  head: string
  /** The changes to tracked files. */
  changes: EntryChange[]
  /** They are not copied into the repository. The digest recognises a file that was written again, as by a stash. */
  untracked: [path: string, stamp: string, digest?: string][]
}

async function getHeadOrEmptyTree(git: Git): Promise<string> {
  return (await commitOf(git, 'HEAD')) ?? emptyTree(git)
}

async function digestFile(git: Git, path: string): Promise<string | undefined> {
  const stats = getStats(join(git.directory, path))
  if (!stats?.isFile() || stats.size > MAX_DIGESTED_FILE_BYTES) return undefined
  const content = await readFile(toFilePath(git.directory, path)).catch(() => undefined)
  return content && hash('sha256', content, 'base64')
}

export function captureBaseline(checkout: Git): Promise<Baseline> {
  return withIndexCopy(checkout, async (git) => {
    const untracked: Baseline['untracked'] = []
    for (const [path, stamp] of await getFileStamps(git.directory, await listUntracked(git))) {
      const digest = untracked.length < MAX_DIGESTED_FILES && (await digestFile(git, path))
      untracked.push(digest ? [path, stamp, digest] : [path, stamp])
    }
    const head = await getHeadOrEmptyTree(git)
    await git.run(['add', '--update', '--sparse'])
    return { head, changes: await diffIndex(git, head), untracked }
  })
}

/** The untracked files of a baseline that have not been written since. A nested repository has no final slash. */
export async function listUnchangedUntracked(git: Git, { untracked }: Baseline): Promise<Set<string>> {
  const paths = untracked.map(([path]) => path)
  const stamps = await getFileStamps(git.directory, paths)
  const unchanged = new Set<string>()
  for (const [path, stamp, digest] of untracked) {
    if (stamps.get(path) === stamp || (digest && digest === (await digestFile(git, path))))
      unchanged.add(path.replace(/\/$/, ''))
  }
  return unchanged
}

/**
 * Reverts a baseline's changes in an index. Those that have been committed since stay, and so do those that overlap
 * a later edit.
 */
export async function subtractBaseline(git: Git, baseline: Baseline, excluded: Set<string>): Promise<void> {
  const head = await getHeadOrEmptyTree(git)
  const uncommitted = new Map((await diffIndex(git, head)).map((change) => [change.path, change]))
  const entries: [string, TreeEntry][] = []
  for (const { path, before, after } of uncommitted.values()) {
    // Someone's `git add` has staged it since.
    if (excluded.has(path) && before !== after) entries.push([path, before])
  }
  const committed = new Set((await diffTrees(git, baseline.head, head)).map(({ path }) => path))
  for (const { path, before, after } of baseline.changes) {
    const current = uncommitted.get(path)
    if (!current) continue
    const rebased = committed.has(path) ? await mergeEntries(git, before, current.before, after) : after
    const entry = rebased && (await mergeEntries(git, rebased, current.before, current.after))
    if (entry) entries.push([path, entry])
  }
  await setIndexEntries(git, entries)
}

/** A three-way merge of one file. Undefined means a conflict. */
async function mergeEntries(
  git: Git,
  base: TreeEntry,
  ours: TreeEntry,
  theirs: TreeEntry,
): Promise<TreeEntry | undefined> {
  if (base === theirs || ours === theirs) return ours
  if (base === ours) return theirs
  if (![base, ours, theirs].every((entry) => entry.startsWith('100'))) return undefined
  return withTemporaryDirectory(async (directory) => {
    const files: string[] = []
    for (const [index, entry] of [ours, base, theirs].entries()) {
      const { ok, stdout } = await git.attempt(['cat-file', 'blob', entry.slice(7)])
      if (!ok) return undefined
      files.push(join(directory, String(index)))
      await writeFile(join(directory, String(index)), stdout)
    }
    if (!(await git.attempt(['merge-file', '--quiet', ...files])).ok) return undefined
    const input = await readFile(join(directory, '0'))
    const mode = (base.slice(0, 6) === theirs.slice(0, 6) ? ours : theirs).slice(0, 6)
    return `${mode} ${await git.run(['hash-object', '-w', '--stdin'], { input })}`
  })
}
