import type { Git } from './git.ts'

/**
 * Replaces each of `heads` that descends from one of `withheld` with its nearest ancestors that do not. Commits that
 * `tip` contains are never withheld.
 */
export async function withoutCommits(git: Git, heads: string[], withheld: string[], tip: string) {
  if (withheld.length === 0 || heads.length === 0) return heads
  const lines = await git.run([
    'rev-list',
    '--parents',
    '--topo-order',
    '--reverse',
    ...heads,
    `^${tip}`,
    '--',
  ])
  const roots = new Set(withheld)
  const replacements = new Map<string, string[]>()
  const replace = (commits: string[]) => [...new Set(commits.flatMap((id) => replacements.get(id) ?? id))]
  for (const [commit = '', ...parents] of lines.split('\n').map((line) => line.split(' '))) {
    if (roots.has(commit) || parents.some((parent) => replacements.has(parent)))
      replacements.set(commit, replace(parents))
  }
  return replace(heads)
}
