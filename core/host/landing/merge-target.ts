import type { MergeTarget } from '../../api/landing.ts'
import { Refusal } from '../../api/refusal.ts'
import { didYouMean } from '../../api/suggestion.ts'
import { branchState } from '../../git/branch.ts'
import type { Git } from '../../git/git.ts'
import { currentBranch } from '../../git/repository.ts'
import { listCheckoutDirectories } from '../../store/checkout-directories.ts'
import { isWithin, realPath } from '../../store/folders.ts'
import type { Home } from '../../store/home.ts'
import type { LedgerState, RunBranch } from './ledger.ts'
import { upstreamOf } from './remotes.ts'

/** The local branches that Flock did not make, with the checked-out one even before its first commit. */
export async function listTargetBranches(git: Git, { runs, worktrees }: LedgerState, run: RunBranch) {
  const names = await git.run([
    'for-each-ref',
    '--sort=-committerdate',
    '--format=%(refname:lstrip=2)',
    'refs/heads',
  ])
  const flockBranches = new Set(
    [...runs.values(), ...worktrees.values()].flatMap(({ run: id, branch }) =>
      runs.get(id)?.common === run.common ? [branch] : [],
    ),
  )
  const all = new Set([...names.split('\n'), (await currentBranch(git)) ?? ''])
  return [...all].filter((name) => name && !flockBranches.has(name))
}

/** The branch `into` or, without it, the local branch that stands for the run's base, if there is one. */
export async function chooseTargetBranch(git: Git, run: RunBranch, branches: string[], into?: string) {
  if (into === undefined) {
    const upstream = await upstreamOf(git, run.base)
    const name = upstream.tracking ? upstream.branch : run.base.replace(/^(refs\/)?heads\//, '')
    return branches.find((branch) => branch === name)
  }
  if (branches.includes(into)) return into
  throw new Refusal(`"${into}" is no local branch of yours in ${git.directory}.${didYouMean(into, branches)}`)
}

/** `flockCheckout` is a checkout of Flock's in which a task or a check has switched to the branch. */
export async function readTarget(git: Git, home: Home, branch: string) {
  const { commit = null, checkedOutIn } = branchState(git, branch)
  const isUnborn = !commit && (await currentBranch(git)) === branch
  const directory = isUnborn ? git.directory : checkedOutIn && realPath(checkedOutIn)
  const isFlocks = (['worktrees', 'checkouts'] as const)
    .flatMap((kind) => listCheckoutDirectories(home, kind))
    .some((parent) => directory && isWithin(parent, directory))
  const target: MergeTarget = { branch, commit, checkout: (!isFlocks && directory) || null }
  return { target, flockCheckout: isFlocks ? directory : undefined }
}

export function assertTargetUnchanged(expected: MergeTarget, actual: MergeTarget, since: string): void {
  const change =
    actual.branch !== expected.branch || actual.checkout !== expected.checkout
      ? 'The checked-out branch was switched'
      : actual.commit !== expected.commit && `${actual.branch} has moved`
  if (change) throw new Refusal(`${change} since ${since}. Nothing was merged. Look at it again.`)
}
