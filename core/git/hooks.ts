// Runs the hooks that can refuse a commit, by a real `git commit` in a clone that holds nobody's work.
import { cp, mkdir, writeFile } from 'node:fs/promises'
import { dirname, join, normalize, relative } from 'node:path'
import { shellWord } from '../api/shell-word.ts'
import { mayExecute } from '../panes/executable.ts'
import { isWithin } from '../store/folders.ts'
import { getFallbackIdentity, normalizeMessage, type Commit } from './commit.ts'
import { removePath } from './file-system.ts'
import type { Git } from './git.ts'
import { getMainCheckout, gitPath } from './repository.ts'

const MAX_REWRITE_PATCH_BYTES = 4000

/** Git runs `pre-merge-commit` in place of `pre-commit` for a merge without conflicts. */
export type CommitKind = 'commit' | 'merge'

export interface Hooks {
  /** The developer's hooks directory. */
  directory: string
  /** That directory from the top of their checkout, if it lies inside. */
  relativePath?: string
  /** The names of the scripts in it, by the name under which `git commit` is to run each. */
  scripts: Record<string, string>
}

export const HOOK_COMMAND =
  'git -c core.hooksPath="$FLOCK_HOOKS" -c gc.auto=0 -c maintenance.auto=false -c rerere.enabled=false ' +
  'commit --quiet --allow-empty --no-gpg-sign --cleanup=whitespace --file "$FLOCK_HOOKS/message"'

/**
 * Undefined if there are none. They are those of the developer's checkout: `core.hooksPath` is often a directory that
 * only an install makes.
 */
export async function findHooks(repository: Git, kind: CommitKind): Promise<Hooks | undefined> {
  const [location, configuredEvents] = await Promise.all([
    repository.run(['rev-parse', '--path-format=absolute', '--git-common-dir', '--git-path', 'hooks'], {
      withoutOverrides: true,
    }),
    // Recent versions of git also run hooks that the config declares.
    repository.ask(['config', '--get-regexp', '^hook\\..*\\.event$', 'commit']),
  ])
  const [common = '', directory = ''] = location.split('\n').map(normalize)
  const scripts = Object.entries({
    'pre-commit': kind === 'merge' ? 'pre-merge-commit' : 'pre-commit',
    'prepare-commit-msg': 'prepare-commit-msg',
    'commit-msg': 'commit-msg',
  }).filter(([, script]) => mayExecute(join(directory, script)))
  if (scripts.length === 0 && !configuredEvents) return undefined
  const top = [repository.directory, getMainCheckout(common)].find((root) => isWithin(root, directory))
  return { directory, relativePath: top && relative(top, directory), scripts: Object.fromEntries(scripts) }
}

/**
 * A hook may find the project from its own path, and would then check or rewrite the developer's files. So one that
 * lies in their checkout runs from a copy at the same depth in this one.
 */
async function copyHooks(git: Git, { directory, relativePath, scripts }: Hooks): Promise<string> {
  if (!relativePath || Object.keys(scripts).length === 0) return directory
  const copy = join(git.directory, `${relativePath}.flock`)
  await removePath(copy)
  await cp(directory, copy, { recursive: true, verbatimSymlinks: true })
  await writeFile(join(copy, '.gitignore'), '*\n')
  // A link to an untracked script has no target here.
  for (const script of Object.values(scripts).filter((name) => !mayExecute(join(copy, name)))) {
    await removePath(join(copy, script))
    await cp(join(directory, script), join(copy, script), { dereference: true })
  }
  return copy
}

/**
 * Stages `commit` in a checkout whose HEAD has its tree, and gives the variables for `HOOK_COMMAND`. That runs only
 * `hooks`: `post-commit` must not act on a commit that may never land.
 */
export async function stageForHooks(git: Git, commit: Commit, hooks: Hooks): Promise<Record<string, string>> {
  const [parent = '', ...mergedParents] = commit.parents
  // Setup may have edited tracked files, which would look like a hook's rewrite.
  await git.run(['reset', '--quiet', '--hard'])
  await git.run(['update-ref', 'HEAD', parent])
  const mergeHeadFile = await gitPath(git, 'MERGE_HEAD')
  if (mergedParents.length > 0) await writeFile(mergeHeadFile, `${mergedParents.join('\n')}\n`)
  const directory = join(dirname(mergeHeadFile), 'flock-hooks')
  await removePath(directory)
  await mkdir(directory)
  await writeFile(join(directory, 'message'), normalizeMessage(commit.message))
  const scriptDirectory = await copyHooks(git, hooks)
  for (const [name, scriptName] of Object.entries(hooks.scripts)) {
    const file = join(scriptDirectory, scriptName)
    const script = `#!/bin/sh\nexec ${shellWord(file.replaceAll('\\', '/'))} "$@"\n`
    await writeFile(join(directory, name), script, { mode: 0o755 })
  }
  return { ...(await getFallbackIdentity(git)), FLOCK_HOOKS: directory }
}

/** The start of a patch of what the hooks changed, staged or not. It is empty if the checkout still holds `tree`. */
export async function readHookRewrites(git: Git, tree: string): Promise<string> {
  const options = { maxBytes: MAX_REWRITE_PATCH_BYTES }
  await git.attempt(['update-index', '-q', '--refresh'])
  const patch =
    (await git.run(['diff-index', '--patch', tree, '--'], options)) ||
    (await git.run(['diff-index', '--cached', '--patch', tree, '--'], options))
  return patch.slice(0, MAX_REWRITE_PATCH_BYTES)
}
