import { constants } from 'node:fs'
import { copyFile, cp } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { Refusal } from '../api/refusal.ts'
import { makeParentDirectory, removePath } from './file-system.ts'
import type { Git } from './git.ts'
import { encodePaths, escapeGlob } from './paths.ts'
import { isRepository } from './submodules.ts'

/** Untracked files of the developer's checkout that every other checkout is given, and that no claim holds. */
export interface Copied {
  from: string
  pathspecs: string[]
}

/** A pattern of the flock file's `key`, from the top of the repository. `prefix` leads from there to the workspace. */
export function resolvePattern(key: 'copy' | 'cache', prefix: string, pattern: string): string {
  const path = posix.join(escapeGlob(prefix), pattern)
  if (posix.isAbsolute(pattern) || /^\.\/?$|^\.\.(\/|$)/.test(path) || pattern.includes('\0')) {
    throw new Refusal(
      `Flock cannot ${key} "${pattern}": give a relative path to files inside the repository.`,
    )
  }
  return path
}

export function copyPathspec(prefix: string, pattern: string): string {
  return `:(top,glob)${resolvePattern('copy', prefix, pattern)}`
}

async function listSources(git: Git, { from, pathspecs }: Copied): Promise<string[]> {
  // A bare repository has no files to copy.
  if (!isRepository(from)) return []
  return git.at(from).fields(['ls-files', '-z', '--others', '--', ...pathspecs])
}

/** Never copies over a file that the checkout tracks. */
export async function copyInto(git: Git, copied: Copied): Promise<void> {
  if (copied.pathspecs.length === 0) return
  const tracked = new Set(await git.fields(['ls-files', '-z', '--', ...copied.pathspecs]))
  const mode = constants.COPYFILE_FICLONE
  for (const path of (await listSources(git, copied)).filter((name) => !tracked.has(name))) {
    const [source, destination] = [join(copied.from, path), join(git.directory, path)]
    await removePath(destination)
    await makeParentDirectory(destination)
    // `cp` takes only UTF-8 names.
    await (path.isWellFormed()
      ? cp(source, destination, { recursive: true, verbatimSymlinks: true, mode })
      : copyFile(encodePaths(source), encodePaths(destination), mode))
  }
}

export async function copiedAmong(git: Git, copied: Copied, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return []
  const sources = new Set(await listSources(git, copied))
  return paths.filter((path) => sources.has(path))
}

/** Whether a commit in `heads` but not in `base` added a copied file, which its history would then leak. */
export async function committedCopies(
  git: Git,
  copied: Copied,
  heads: string[],
  base: string,
): Promise<boolean> {
  if (copied.pathspecs.length === 0) return false
  const commits = await git.run(['rev-list', ...heads, `^${base}`])
  const added = await git.fields(
    [
      'diff-tree',
      '--stdin',
      '-r',
      '-m',
      '-z',
      '--no-commit-id',
      '--name-only',
      '--diff-filter=A',
      '--',
      ...copied.pathspecs,
    ],
    { input: `${commits}\n` },
  )
  return (await copiedAmong(git, copied, added)).length > 0
}
