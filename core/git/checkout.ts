import { existsSync, readFileSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, rename, rm, symlink } from 'node:fs/promises'
import { dirname, join, relative, resolve } from 'node:path'
import pLimit from 'p-limit'
import { Refusal } from '../api/refusal.ts'
import { attachHead } from './branch.ts'
import { listDirectory, removePath } from './file-system.ts'
import type { Git } from './git.ts'
import { getOperationInProgress } from './merge.ts'
import { commitOf, gitPath } from './repository.ts'
import { isRepository, submodules } from './submodules.ts'

/** Git fails on the half-written record of another worktree, so records are added and removed one at a time. */
const serialize = pLimit(1)

/** Makes a new worktree of `repository`, in place of whatever `directory` held. */
export async function addCheckout(
  repository: Git,
  directory: string,
  commit: string,
  branch?: string,
): Promise<void> {
  await removePath(directory)
  await registerCheckout(repository, directory, commit)
  const git = repository.at(directory)
  if (branch) await attachHead(git, branch, commit)
  // A worktree inherits the sparse patterns of the checkout that made it, but a check needs every file.
  await rm(await gitPath(git, 'info/sparse-checkout'), { force: true })
  await git.run(['-c', 'core.sparseCheckout=false', 'reset', '--quiet', '--hard'])
  await syncSubmodules(repository, git, [], resetCheckout)
}

async function registerCheckout(repository: Git, directory: string, commit: string): Promise<void> {
  await mkdir(dirname(directory), { recursive: true })
  // Forced twice, git takes a path that it still has on record, locked by an `add` that was cut short.
  const args = ['worktree', 'add', '--force', '--force', '--no-checkout', '--detach', directory, commit]
  await serialize(() => repository.run(args))
  await linkGitCryptKeys(repository.at(directory), repository)
}

/** git-crypt reads its keys from the git directory of the checkout that it runs in, which a new worktree lacks. */
export async function linkGitCryptKeys(git: Git, repository: Git): Promise<void> {
  const output = await repository.run([
    'rev-parse',
    '--path-format=absolute',
    '--git-common-dir',
    '--git-dir',
  ])
  const keys = output
    .split('\n')
    .map((directory) => join(directory, 'git-crypt'))
    .find(existsSync)
  if (!keys) return
  const link = await gitPath(git, 'HEAD').then((head) => join(dirname(head), 'git-crypt'))
  // Relative, so that it holds when the repository moves.
  await symlink(relative(dirname(link), keys), link, 'junction')
}

/** Whether `directory` and git's record of the worktree point at each other. Moving either end breaks that. */
export function isRegistered(directory: string): boolean {
  try {
    const record = resolve(
      directory,
      readFileSync(join(directory, '.git'), 'utf8').replace(/^gitdir: |\n$/g, ''),
    )
    return resolve(record, readFileSync(join(record, 'gitdir'), 'utf8').trim()) === join(directory, '.git')
  } catch {
    return false
  }
}

/**
 * Connects a worktree and its repository again after either has moved. If git has pruned its record meanwhile, it gets
 * a new one at `head`. No file changes.
 */
export async function repairCheckout(repository: Git, directory: string, head: string, branch?: string) {
  await serialize(() => repository.attempt(['worktree', 'repair', directory]))
  const git = repository.at(directory)
  if (!isRegistered(directory)) {
    const temporary = await mkdtemp(`${directory}.repair-`)
    await registerCheckout(repository, temporary, head)
    await rename(join(temporary, '.git'), join(directory, '.git'))
    await removePath(temporary)
    await serialize(() => repository.run(['worktree', 'repair', directory]))
    if (branch) await attachHead(git, branch, head)
    await git.run(['read-tree', head])
  }
  for (const { path, commit } of await submodules(git)) {
    const [source, inner] = [join(repository.directory, path), join(directory, path)]
    if (isRepository(source) && isRepository(inner))
      await repairCheckout(repository.at(source), inner, commit)
  }
}

/** Makes a checkout that holds nobody's work hold exactly a commit, and no other file but those that match `cacheGlobs`. */
export async function resetCheckout(
  repository: Git,
  directory: string,
  commit: string,
  cacheGlobs: string[] = [],
): Promise<void> {
  const git = repository.at(directory)
  // A crash may have left the checkout locked, or in the middle of an operation.
  const operation = isRegistered(directory)
    ? await getOperationInProgress(git).catch(() => 'unknown')
    : 'unknown'
  const isReset =
    (!operation || operation === 'merge') &&
    (await git.attempt(['update-ref', '--no-deref', 'HEAD', commit])).ok &&
    (await cleanCheckout(git, commit, cacheGlobs))
  if (isReset) await syncSubmodules(repository, git, cacheGlobs, resetCheckout)
  else await addCheckout(repository, directory, commit)
}

/** Resets the files of a checkout whose HEAD is at `commit`. False means that it has to be made anew. */
export async function cleanCheckout(git: Git, commit: string, cacheGlobs: string[] = []): Promise<boolean> {
  const [entries, attributeChanges] = await Promise.all([
    git.ask(['ls-files', '-z', '-v']),
    git.ask(['diff-index', '--name-only', commit, '--', ':(top,glob)**/.gitattributes']),
  ])
  const hidesEdits = entries === undefined || /(^|\0)[a-zS] /.test(entries)
  // Git would not apply changed line endings or filters to a file that its index has as up to date.
  if (hidesEdits || (attributeChanges !== '' && !(await git.attempt(['read-tree', '--empty'])).ok))
    return false
  const excludes = cacheGlobs.map((glob) => `--exclude=/${glob}`)
  return (
    (await git.attempt(['reset', '--quiet', '--hard'])).ok &&
    (await git.attempt(['clean', '--quiet', '-ffdx', ...excludes])).ok
  )
}

/**
 * Each submodule that the developer has checked out is filled from their copy, by `reset`. That needs no
 * network, and a commit made in one worktree's submodule is there for all the others.
 */
export async function syncSubmodules(
  repository: Git,
  git: Git,
  cacheGlobs: string[],
  reset: typeof resetCheckout,
): Promise<void> {
  for (const { path, commit } of await submodules(git)) {
    const source = repository.at(join(repository.directory, path))
    const inner = join(git.directory, path)
    if (!isRepository(source.directory)) {
      // `git clean` does not enter a submodule that an earlier setup filled.
      if (existsSync(inner))
        for (const name of await listDirectory(inner)) await removePath(join(inner, name))
      continue
    }
    if (!(await commitOf(source, commit))) {
      throw new Refusal(
        `The submodule ${path} lacks commit ${commit.slice(0, 12)}. Run \`git fetch\` in ${source.directory}.`,
      )
    }
    const innerGlobs = cacheGlobs.flatMap((glob) =>
      glob.startsWith(`${path}/`) ? glob.slice(path.length + 1) : [],
    )
    await reset(source, inner, commit, innerGlobs)
  }
}

/** Fills the submodules that a merge added, and moves those that it changed. One with edits is left alone. */
export async function followSubmodules(repository: Git, git: Git): Promise<void> {
  for (const { path, commit } of await submodules(git)) {
    const [source, inner] = [join(repository.directory, path), join(git.directory, path)]
    if (isRepository(inner)) await git.at(inner).attempt(['checkout', '--quiet', '--detach', commit])
    else if (isRepository(source) && (await readdir(inner)).length === 0)
      await addCheckout(repository.at(source), inner, commit)
  }
}

/** Removes git's record of a worktree whose directory is gone, and those of its submodules. */
export async function unregisterCheckout(repository: Git, directory: string): Promise<void> {
  // Not `worktree prune`, which would also forget the developer's worktrees on a disk that is not mounted.
  await serialize(() => repository.attempt(['worktree', 'remove', '--force', '--force', directory]))
  if (!isRepository(repository.directory)) return
  for (const { path } of await submodules(repository)) {
    const source = join(repository.directory, path)
    if (isRepository(source)) await unregisterCheckout(repository.at(source), join(directory, path))
  }
}

/** The caller has saved whatever `directory` held. */
export async function removeCheckout(repository: Git, directory: string): Promise<void> {
  await removePath(directory)
  await unregisterCheckout(repository, directory)
}

/** The submodules of a checkout with changes that no commit holds. */
export async function editedSubmodules(git: Git, untracked: 'no' | 'normal'): Promise<string[]> {
  const edited: string[] = []
  for (const { path } of await submodules(git)) {
    const inner = git.at(join(git.directory, path))
    if (!isRepository(inner.directory)) continue
    if (await inner.run(['status', '--porcelain', `--untracked-files=${untracked}`])) edited.push(path)
  }
  return edited
}

/** Gives the commit of each submodule a ref in the developer's copy, so that it outlives the checkout. */
export async function keepSubmoduleCommits(repository: Git, git: Git): Promise<void> {
  for (const { path } of await submodules(git)) {
    const [source, inner] = [git.at(join(repository.directory, path)), git.at(join(git.directory, path))]
    const head =
      isRepository(source.directory) && isRepository(inner.directory) && (await commitOf(inner, 'HEAD'))
    if (!head) continue
    await source.run(['update-ref', `refs/flock/kept/${head}`, head])
    await keepSubmoduleCommits(source, inner)
  }
}
