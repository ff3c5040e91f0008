import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { getFallbackIdentity } from './commit.ts'
import { GitError, type Git } from './git.ts'
import { joinWithNul, toPathspec } from './paths.ts'
import { commitOf } from './repository.ts'

const DEFAULT_MARKER_SIZE = 7

export type Merged = { tree: string } | { conflicts: string[] }

/**
 * Merges a commit into a checkout and commits nothing. Conflicts stay in its files, between markers. The caller
 * decides whether the histories may be unrelated.
 */
export async function mergeInto(git: Git, commit: string): Promise<Merged> {
  const { ok, stdout, stderr } = await git.attempt(
    ['merge', '--no-ff', '--no-commit', '--no-squash', '--allow-unrelated-histories', commit],
    { env: await getFallbackIdentity(git) },
  )
  if (ok) return { tree: await git.run(['write-tree']) }
  const conflicts = await unmergedFiles(git)
  if (conflicts.length === 0) throw new GitError(`git merge failed in ${git.directory}: ${stderr || stdout}`)
  return { conflicts }
}

export async function unmergedFiles(git: Git): Promise<string[]> {
  const entries = await git.fields(['ls-files', '-z', '--unmerged'])
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))]
}

/**
 * The files in which `to` has conflict markers that none of `origins` has. A row of equals signs alone also underlines
 * headings, so it counts only in the files that had `conflicted`.
 */
export async function filesWithMarkers(
  git: Git,
  origins: string[],
  to: string,
  conflicted: string[],
): Promise<string[]> {
  const pathSets = await Promise.all(origins.map((from) => findAddedMarkers(git, from, to, conflicted)))
  return pathSets.length === 0 ? [] : [...pathSets.reduce((common, paths) => common.intersection(paths))]
}

/** Not `diff --check`, which skips a file that attributes hide from diffs, as lock files often are. */
async function findAddedMarkers(git: Git, from: string, to: string, conflicted: string[]) {
  const diff = ['diff-tree', '-r', '--text', from, to]
  const candidates = await git.fields([...diff, '-z', '-M', '--name-only', '-G^(<{7}|>{7})'])
  const markedPaths = new Set<string>()
  for (const path of new Set([...candidates, ...conflicted])) {
    const [, , attribute] = await git.fields(['check-attr', '-z', '--stdin', 'conflict-marker-size'], {
      input: joinWithNul([path]),
    })
    const patch = await git.run([...diff, '--unified=1', '--', toPathspec(path)])
    const lines = patch.split(/\r?\n/).filter((line) => /^[ +]/.test(line))
    if (addsMarker(lines, Number(attribute) || DEFAULT_MARKER_SIZE, conflicted.includes(path)))
      markedPaths.add(path)
  }
  return markedPaths
}

/** `lines` are the added and context lines of a patch. */
function addsMarker(lines: string[], size: number, hadConflict: boolean): boolean {
  const boundary = new RegExp(`^\\+(<{${size}}|>{${size}})(\\s|$)`)
  const separator = `+${'='.repeat(size)}`
  // Under a line of its own length, it is a heading's underline.
  const isSeparator = (line: string, index: number) =>
    line === separator && lines[index - 1]?.length !== line.length
  return lines.some((line, index) => boundary.test(line) || (hadConflict && isSeparator(line, index)))
}

const OPERATION_FILES = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  sequencer: 'cherry-pick',
  MERGE_HEAD: 'merge',
} as const
/** These are no files in a reftable repository. */
const OPERATION_REFS = { CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' } as const

export type Operation = 'rebase' | 'cherry-pick' | 'revert' | 'merge'

/** The operation that someone has begun in a checkout and not ended. */
export async function getOperationInProgress(git: Git): Promise<Operation | undefined> {
  const [gitDirectory, ...commits] = await Promise.all([
    git.run(['rev-parse', '--absolute-git-dir']),
    ...Object.keys(OPERATION_REFS).map((name) => commitOf(git, name)),
  ])
  const byFile = Object.entries(OPERATION_FILES).find(([name]) =>
    existsSync(resolve(gitDirectory, name)),
  )?.[1]
  // A rebase picks commits too.
  return byFile === 'rebase' ? byFile : (Object.values(OPERATION_REFS)[commits.findIndex(Boolean)] ?? byFile)
}
