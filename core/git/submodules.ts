import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Git } from './git.ts'
import { toFilePath, toPathspec } from './paths.ts'

export interface Gitlink {
  path: string
  commit: string
}

export function isRepository(folder: string): boolean {
  return existsSync(toFilePath(folder, '.git'))
}

/** The paths that a checkout's .gitmodules declares. */
export async function declaredSubmodules(git: Git): Promise<string[]> {
  if (!existsSync(join(git.directory, '.gitmodules'))) return []
  const entries = await git.ask([
    'config',
    '-z',
    '--file',
    '.gitmodules',
    '--get-regexp',
    '^submodule\\..*\\.path$',
  ])
  return (entries ?? '')
    .split('\0')
    .slice(0, -1)
    .map((entry) => entry.slice(entry.indexOf('\n') + 1))
}

/** The declared submodules, each with the commit that the index records. */
export async function submodules(git: Git): Promise<Gitlink[]> {
  const paths = await declaredSubmodules(git)
  if (paths.length === 0) return []
  const entries = await git.fields(['ls-files', '-z', '--stage', '--', ...paths.map(toPathspec)])
  return entries.flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) 0\t(.*)$/s.exec(entry) ?? []
    return commit && path ? [{ path, commit }] : []
  })
}
