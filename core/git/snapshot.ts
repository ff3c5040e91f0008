import { readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { listUnchangedUntracked, subtractBaseline, type Baseline } from './baseline.ts'
import { copiedAmong, type Copied } from './copied.ts'
import type { Git } from './git.ts'
import { listUntracked, setIndexEntries, updateIndex, withIndexCopy } from './index-file.ts'
import { toFilePath } from './paths.ts'
import { commitOf } from './repository.ts'
import { declaredSubmodules, isRepository } from './submodules.ts'

export interface Snapshot {
  tree: string
  /** HEAD, then what is being merged into it. Empty before the first commit. */
  heads: string[]
  /** Repositories inside the checkout that are no submodules. */
  nested: string[]
}

export interface SnapshotOptions {
  /** The commit that the work started from. */
  base: string
  copied?: Copied
  /** Uncommitted work to leave out. */
  baseline?: Baseline
}

/** Writes all that a checkout holds and git does not ignore as a tree. Its files and its index stay as they are. */
export async function snapshot(checkout: Git, options: SnapshotOptions): Promise<Snapshot> {
  const { base, baseline } = options
  const heads = await Promise.all(['HEAD', 'MERGE_HEAD'].map((name) => commitOf(checkout, name)))
  return withIndexCopy(checkout, async (git, gitlinks) => {
    const excluded = baseline ? await listUnchangedUntracked(git, baseline) : new Set<string>()
    const repositories = [...(await untrackedRepositories(git)), ...(await newGitlinks(git, gitlinks, base))]
    const nested = await openNested(git, repositories, excluded)
    await addFiles(git, excluded)
    if (baseline) await subtractBaseline(git, baseline, excluded)
    await updateIndex(git, ['--force-remove'], [...nested.checkouts, ...(await copiedFiles(git, options))])
    return {
      tree: await git.run(['write-tree']),
      heads: heads.filter((head) => head !== undefined),
      nested: [...nested.opened, ...nested.checkouts],
    }
  })
}

async function addFiles(git: Git, excluded: Set<string>): Promise<void> {
  if (excluded.size === 0) return void (await git.run(['add', '--all', '--sparse']))
  // Listed first, since `add` removes the entries that open nested repositories.
  const paths = (await listUntracked(git)).map((path) => path.replace(/\/$/, ''))
  await git.run(['add', '--update', '--sparse'])
  // An exclude pathspec for each file would take quadratic time.
  const addedPaths = paths.filter((path) => !excluded.has(path))
  await updateIndex(git, ['--add', '--remove', '--replace'], addedPaths)
}

async function untrackedRepositories(git: Git): Promise<string[]> {
  return (await listUntracked(git)).filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1))
}

/** Nested repositories that someone's `git add` has already turned into links to commits that nobody else has. */
async function newGitlinks(git: Git, gitlinks: string[], base: string): Promise<string[]> {
  const added: string[] = []
  for (const path of gitlinks.filter((link) => isRepository(join(git.directory, link)))) {
    if (!(await git.ask(['rev-parse', '--quiet', '--verify', `${base}:${path}`]))) added.push(path)
  }
  return added
}

/**
 * Git adds a nested repository as a link without its files, and fails on one with no commit. It treats the
 * folder as an ordinary one once the index has an entry inside, which `add` then removes as a missing file.
 */
async function openNested(
  git: Git,
  found: string[],
  excluded: Set<string>,
): Promise<{ opened: string[]; checkouts: string[] }> {
  const opened: string[] = []
  const checkouts: string[] = []
  const seen = new Set(found.length > 0 ? await declaredSubmodules(git) : [])
  for (let next = found; ; next = await untrackedRepositories(git)) {
    const fresh = next.filter((path) => !seen.has(path) && !excluded.has(path))
    if (fresh.length === 0) return { opened, checkouts }
    const blob = await git.run(['hash-object', '-w', '--stdin'])
    for (const path of fresh) {
      seen.add(path)
      if (await isLinkedWorktree(join(git.directory, path))) checkouts.push(path)
      else {
        opened.push(path)
        await setIndexEntries(git, [[`${path}/.flock-nested`, `100644 ${blob}`]])
      }
    }
  }
}

/** Some agents keep their own worktrees inside the checkout. Those are other work, not part of this. */
async function isLinkedWorktree(folder: string): Promise<boolean> {
  const link = toFilePath(folder, '.git')
  return (await stat(link)).isFile() && (await readFile(link, 'utf8')).includes('/worktrees/')
}

async function copiedFiles(git: Git, { base, copied }: SnapshotOptions): Promise<string[]> {
  if (!copied?.pathspecs.length) return []
  const args = ['diff-index', '--cached', '-z', '--name-only', '--diff-filter=A', base, '--']
  return copiedAmong(git, copied, await git.fields([...args, ...copied.pathspecs]))
}
