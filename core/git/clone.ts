// A checkout with a git directory of its own, which borrows its objects from the developer's repository. Whatever a
// command does there to refs, config or hooks stays there, and is gone at the next reset.
import { existsSync } from 'node:fs'
import { copyFile, mkdir, writeFile } from 'node:fs/promises'
import { isAbsolute, join, resolve } from 'node:path'
import { cleanCheckout, linkGitCryptKeys, removeCheckout, syncSubmodules } from './checkout.ts'
import { getStats, listDirectory, makeParentDirectory, removePath } from './file-system.ts'
import { GitError, type Git } from './git.ts'

/** Files of the developer's git directory without which history or filters would differ. */
const COPIED_FILES = ['shallow', 'info/attributes']

export interface CloneState {
  commit: string
  /** The branch that HEAD is on. Without one, it is detached. */
  branch?: string
  /** Globs of the untracked files that stay. */
  cacheGlobs?: string[]
}

/** Makes `directory` hold what a fresh clone at `commit` would, and rewrites only the files that differ. */
export async function resetClone(repository: Git, directory: string, state: CloneState): Promise<void> {
  const git = repository.at(directory)
  // A file there belongs to a linked worktree.
  const isReusable = getStats(join(directory, '.git'))?.isDirectory() === true
  // A check may have done anything to the checkout.
  if (!isReusable || !(await resetFiles(repository, git, state).catch(() => false))) {
    await (existsSync(directory) && !isReusable
      ? removeCheckout(repository, directory)
      : removePath(directory))
    await writeGitDirectory(repository, git, state)
    await git.run(['reset', '--quiet', '--hard'])
  }
  await syncSubmodules(repository, git, state.cacheGlobs ?? [], (source, inner, commit, cacheGlobs) =>
    resetClone(source, inner, { commit, cacheGlobs }),
  )
}

async function resetFiles(repository: Git, git: Git, state: CloneState): Promise<boolean> {
  const gitDirectory = join(git.directory, '.git')
  // The index says which files are up to date.
  for (const name of await listDirectory(gitDirectory))
    if (name !== 'index') await removePath(join(gitDirectory, name))
  await writeGitDirectory(repository, git, state)
  if (!(await cleanCheckout(git, state.commit, state.cacheGlobs))) return false
  // `git clean` leaves a repository that was made in a tracked directory.
  const entries = await git.fields(['ls-tree', '-r', '-d', '-z', state.commit])
  for (const entry of entries.filter((line) => line.startsWith('040000'))) {
    const nested = join(git.directory, entry.slice(entry.indexOf('\t') + 1), '.git')
    if (getStats(nested)) await removePath(nested)
  }
  return true
}

async function writeGitDirectory(repository: Git, git: Git, { commit, branch }: CloneState): Promise<void> {
  const gitDirectory = join(git.directory, '.git')
  const [location, refs] = await Promise.all([
    repository.run([
      'rev-parse',
      '--path-format=absolute',
      '--git-common-dir',
      '--show-object-format',
      commit,
    ]),
    repository.bytes([
      'for-each-ref',
      '--format=%(objectname) %(refname)',
      'refs/heads',
      'refs/remotes',
      'refs/tags',
    ]),
  ])
  const [common = '', objectFormat = '', commitId] = location.split('\n')
  if (!commitId) throw new GitError(`${commit} is no commit in ${repository.directory}.`)
  const files = {
    HEAD: branch ? `ref: refs/heads/${branch}\n` : `${commitId}\n`,
    ...(branch && { [`refs/heads/${branch}`]: `${commitId}\n` }),
    'packed-refs': refs,
    'objects/info/alternates': `${common}/objects\n`,
    config: await buildConfig(repository, { common, objectFormat, gitDirectory }),
  }
  for (const name of ['refs', 'hooks', 'info']) await mkdir(join(gitDirectory, name), { recursive: true })
  for (const [name, content] of Object.entries(files)) {
    await makeParentDirectory(join(gitDirectory, name))
    await writeFile(join(gitDirectory, name), content)
  }
  for (const name of COPIED_FILES.filter((file) => existsSync(join(common, file))))
    await copyFile(join(common, name), join(gitDirectory, name))
  await linkGitCryptKeys(git, repository)
}

/**
 * The developer's config is included and not copied, since it may hold credentials. That goes for the files that
 * `includeIf` adds for their repository too.
 */
async function buildConfig(
  repository: Git,
  { common, objectFormat, gitDirectory }: Record<'common' | 'objectFormat' | 'gitDirectory', string>,
): Promise<string> {
  const listConfig = (...options: string[]) =>
    repository
      .fields(['config', ...options, '--list', '--show-origin', '-z'], { withoutOverrides: true })
      .catch(() => [])
  const [all, ...inherited] = await Promise.all([
    listConfig(),
    listConfig('--global', '--no-includes'),
    listConfig('--system', '--no-includes'),
  ])
  const listFiles = (fields: string[]) =>
    new Set(
      fields.flatMap((field, index) => (index % 2 === 0 && field.startsWith('file:') ? field.slice(5) : [])),
    )
  const included = [...listFiles(all).difference(listFiles(inherited.flat()))]
  const getValue = (key: string) =>
    all.findLast((field) => field.startsWith(`${key}\n`))?.slice(key.length + 1)
  const quote = (path: string) => JSON.stringify(path)
  const hooksPath = getValue('core.hookspath') ?? ''
  return [
    `[lfs]\nstorage = ${quote(`${common}/lfs`)}`,
    ...included.map((file) => `[include]\npath = ${quote(resolve(repository.directory, file))}`),
    '[core]\nrepositoryFormatVersion = 1\nbare = false\nsparseCheckout = false',
    // Or a setup that installs hooks would write to the developer's.
    ...(isAbsolute(hooksPath) || hooksPath.startsWith('~')
      ? [`hooksPath = ${quote(join(gitDirectory, 'hooks'))}`]
      : []),
    `[extensions]\nobjectFormat = ${objectFormat}\n`,
  ].join('\n')
}
