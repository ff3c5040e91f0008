// What a merge or a pull request would bring that no claim holds, and what it would leave out.
import { count } from '../../api/count.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Git } from '../../git/git.ts'
import { commitOf, mergeBase, treeOf } from '../../git/repository.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Checkouts } from './checkouts.ts'
import type { RunBranch } from './ledger.ts'
import type { RunBranches } from './run-branches.ts'

/** A warning for each worktree that was edited after its claim landed, and has no newer claim. */
export async function describeUnclaimedEdits(
  { branches, checkouts, claims }: { branches: RunBranches; checkouts: Checkouts; claims: Claims },
  run: RunBranch,
): Promise<string[]> {
  const warnings: string[] = []
  for (const task of new Set(run.steps.flatMap(({ claim }) => claim?.task ?? []))) {
    const root = checkouts.rootOf(task)
    if (!root || claims.ofTask(task)?.state !== 'committed' || !(await checkouts.holdsTask(task))) continue
    // The worktree may be removed while it is read.
    const work = await checkouts.read(task, root).catch(() => undefined)
    const mergedTree = branches.ledger.state.worktrees.get(task)?.merged_tree
    if (!work || !checkouts.rootOf(task) || work.tree === mergedTree) continue
    if (work.tree !== (await treeOf(branches.getGit(run), work.base)))
      warnings.push(
        `${task} has edits that no claim holds, and they are left out. \`flk propose\` in ${root} claims them.`,
      )
  }
  return warnings
}

/** Describes the commits that a run took from its base or in an update, and that no revision of `excluded` has. */
export async function describeInheritedCommits(git: Git, run: RunBranch, tip: string, excluded: string[]) {
  const upstreams = await Promise.all(run.upstreams.map(({ commit }) => mergeBase(git, tip, commit)))
  const revisions = [run.start, ...upstreams.flatMap((commit) => commit ?? []), '--not', ...excluded]
  const options = ['--no-commit-header', '--format=%h %s', '--full-history']
  // The path leaves out the empty commit from which a run in a new repository starts.
  const output = await git.run(['rev-list', ...options, ...revisions, '--', ':/'])
  if (!output) return undefined
  const commits = output.split('\n')
  return `${count(commits.length, 'commit')} that no claim made, such as ${commits[0]}`
}

/** Describes those that are no longer on the branch that they came from, nor in `present`, as after an amend. */
export async function describeDroppedCommits(git: Git, run: RunBranch, tip: string, present: string[]) {
  const sources = [...new Set([run.base, ...run.upstreams.map(({ name }) => name)])]
  const sourceCommits = await Promise.all(sources.map((name) => commitOf(git, name)))
  const commits = await describeInheritedCommits(git, run, tip, [
    ...present,
    ...sourceCommits.flatMap((commit) => commit ?? []),
  ])
  return commits && `This would bring back ${commits}, which ${sources.join(' or ')} no longer has.`
}

export async function assertNoDroppedCommits(git: Git, run: RunBranch, tip: string, present: string[]) {
  const dropped = await describeDroppedCommits(git, run, tip, present)
  if (dropped) throw new Refusal(`${dropped} Nothing has changed. To take those too, add --include-dropped.`)
}
