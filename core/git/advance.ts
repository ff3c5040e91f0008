// Moves a branch that is checked out, together with its index and files.
import { rmdir } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { listed } from '../api/listed.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import { diffIndex, diffTrees, isAbsent, type EntryChange, type TreeEntry } from './diff.ts'
import { getStats, removePath } from './file-system.ts'
import type { Git } from './git.ts'
import { refreshIndex, setIndexEntries, updateIndex, withIndexCopy } from './index-file.ts'
import { joinWithNul, toFilePath, toPathspec } from './paths.ts'
import { withRefLock, type RefUpdate } from './ref-lock.ts'
import { emptyTree } from './repository.ts'

const isGitlink = (entry: TreeEntry) => entry.startsWith('160000')

function listAncestors(path: string): string[] {
  const parent = posix.dirname(path)
  return parent === '.' ? [] : [...listAncestors(parent), parent]
}

/** The first ancestor of `path` that exists and is no directory. */
function findFileAncestor(git: Git, path: string): string | undefined {
  return listAncestors(path).find((parent) => getStats(join(git.directory, parent))?.isDirectory() === false)
}

/** The entry that each file would get from `git add`. No object is written, and no other file is read. */
function readWorkingEntries(checkout: Git, from: string, changes: EntryChange[]) {
  return withIndexCopy(checkout, async (git) => {
    const { readable = [], shadowed = [] } = Object.groupBy(
      changes.filter(({ before }) => !isGitlink(before)).map(({ path }) => path),
      (path) =>
        findFileAncestor(git, path) || getStats(join(git.directory, path))?.isDirectory()
          ? 'shadowed'
          : 'readable',
    )
    await updateIndex(git, ['--force-remove'], shadowed)
    const flags = ['--add', '--remove', '--replace', '--info-only', '--ignore-skip-worktree-entries']
    await updateIndex(git, flags, readable)
    return mapToEntries(await diffIndex(git, from))
  })
}

function mapToEntries(changes: EntryChange[]): Map<string, TreeEntry> {
  return new Map(changes.map(({ path, after }) => [path, after]))
}

/** Untracked or ignored files that lie where `change` needs a directory, or in a directory that it replaces. */
async function findObstructions(git: Git, { path, after }: EntryChange, changed: Set<string>) {
  if (isAbsent(after) || isGitlink(after)) return []
  const ancestor = findFileAncestor(git, path)
  if (ancestor) return changed.has(ancestor) ? [] : [ancestor]
  if (!getStats(join(git.directory, path))?.isDirectory()) return []
  const untracked = await git.fields(['ls-files', '-z', '--others', '--', toPathspec(path)])
  return untracked.length > 0 ? [path] : []
}

async function inspectCheckout(git: Git, from: string, to: string) {
  const changes = await diffTrees(git, from, to)
  const working = await readWorkingEntries(git, from, changes)
  const staged = mapToEntries(await diffIndex(git, from))
  const changedPaths = new Set(changes.map(({ path }) => path))
  const overwritten = new Set<string>()
  for (const change of changes) {
    const { path, after } = change
    if ((working.get(path) ?? after) !== after || (staged.get(path) ?? after) !== after) overwritten.add(path)
    for (const obstruction of await findObstructions(git, change, changedPaths)) overwritten.add(obstruction)
  }
  const unstaged = changes.filter(({ path }) => !staged.has(path))
  return {
    overwritten: [...overwritten],
    present: unstaged.filter(({ path }) => working.has(path)),
    pending: unstaged.filter(({ path }) => !working.has(path)),
  }
}

/** The uncommitted or ignored files that going from the tree `from` to `to` would overwrite. */
export async function findOverwrittenPaths(git: Git, from: string, to: string): Promise<string[]> {
  return (await inspectCheckout(git, from, to)).overwritten
}

/**
 * Refuses where there are such files. One that already has its new content is no obstacle, though git alone would
 * take it for one: those changes are `present`, and the others are `pending`.
 */
export async function planCheckout(git: Git, from: string, to: string) {
  const { overwritten, ...plan } = await inspectCheckout(git, from, to)
  if (overwritten.length === 0) return plan
  throw new Refusal(
    `The merge would overwrite uncommitted work in ${listed(overwritten)}. Commit or move it first. Nothing has changed.`,
  )
}

function stageChanges(git: Git, changes: EntryChange[], side: 'before' | 'after'): Promise<void> {
  return setIndexEntries(
    git,
    changes.map((change) => [change.path, change[side]]),
  )
}

/** Undoes a `read-tree` that wrote some of its files and then failed, as when a filter fails or the disk fills. */
async function revertFiles(git: Git, changes: EntryChange[]): Promise<void> {
  for (const { path } of changes.filter(({ before, after }) => isAbsent(before) && !isGitlink(after))) {
    if (!findFileAncestor(git, path) && !getStats(join(git.directory, path))?.isDirectory())
      await removePath(join(git.directory, path))
    for (const parent of listAncestors(path).toReversed())
      await rmdir(toFilePath(git.directory, parent)).catch(() => {})
  }
  await stageChanges(git, changes, 'before')
  await refreshIndex(git)
  const paths = changes.filter(({ before }) => !isAbsent(before)).map(({ path }) => path)
  await git.attempt(['checkout-index', '--force', '--index', '-z', '--stdin'], { input: joinWithNul(paths) })
}

/**
 * Moves a checkout's branch to a descendant, or changes nothing. The branch is locked before any file is written.
 * `assertAllowed` runs under that lock, and may refuse.
 */
export async function fastForward(git: Git, update: RefUpdate, assertAllowed?: () => void): Promise<void> {
  const from = update.from ?? (await emptyTree(git))
  await withRefLock(git, update, async () => {
    const { present, pending } = await planCheckout(git, from, update.to)
    assertAllowed?.()
    await stageChanges(git, present, 'after')
    await refreshIndex(git)
    const readTree = ['read-tree', '-m', '-u', from, update.to]
    try {
      await git.run(readTree.toSpliced(1, 0, '--dry-run'))
      await git.run(readTree).catch(async (error: unknown) => {
        await revertFiles(git, pending)
        throw error
      })
    } catch (error) {
      await stageChanges(git, present, 'before')
      throw new Refusal(`Git refused the merge, and nothing has changed: ${messageOf(error)}`)
    }
  })
  // As after `git merge`, so that `git reset ORIG_HEAD` undoes it.
  if (update.from) await git.attempt(['update-ref', 'ORIG_HEAD', update.from])
}

/** Moves a checkout's branch to a commit whose changes the files already hold. What else is staged stays staged. */
export async function commitInPlace(git: Git, update: RefUpdate): Promise<void> {
  const changes = await diffTrees(git, update.from ?? (await emptyTree(git)), update.to)
  await withRefLock(git, update, () => stageChanges(git, changes, 'after'))
  await refreshIndex(git)
}
