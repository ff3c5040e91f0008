import { HOOK_CHECKS } from '../../api/hook-checks.ts'
import type { MergeOptions, MergePreview, MergeTarget } from '../../api/landing.ts'
import { listed } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import { shellWord } from '../../api/shell-word.ts'
import { fastForward, planCheckout } from '../../git/advance.ts'
import { detachHead, isBeingRebased } from '../../git/branch.ts'
import type { Git } from '../../git/git.ts'
import { withRefLock } from '../../git/ref-lock.ts'
import { emptyTree, mergeBase } from '../../git/repository.ts'
import type { Kernel } from '../kernel.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Checkouts } from './checkouts.ts'
import { HookFailure, type Committer } from './committer.ts'
import {
  assertNoDroppedCommits,
  describeDroppedCommits,
  describeInheritedCommits,
  describeUnclaimedEdits,
} from './delivery-warnings.ts'
import { assertNoOperation, requireLandedClaims } from './delivery.ts'
import { buildDiff } from './diffs.ts'
import { listStepsUpTo, type RunBranch } from './ledger.ts'
import { assertTargetUnchanged, chooseTargetBranch, listTargetBranches, readTarget } from './merge-target.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import type { CheckRequest, TreeChecks } from './tree-checks.ts'
import type { TreeMerger } from './tree-merger.ts'
import { Turns } from './turns.ts'

interface Dependencies {
  branches: RunBranches
  checkouts: Checkouts
  claims: Claims
  committer: Committer
  environments: TaskEnvironments
  treeChecks: TreeChecks
  trees: TreeMerger
}

interface MergeRequest extends MergeOptions {
  include_dropped?: boolean
  into?: string
  /** As previewed. */
  tip?: string
  target?: MergeTarget
}

/** Merges a run into a branch of the developer's: away from any checkout, then checked, then by compare-and-swap. */
export class Merges {
  readonly #kernel: Kernel
  readonly #dependencies: Dependencies
  /** By repository and target branch. */
  readonly #turns = new Turns()
  /** By run, the target of a preview that a later command may act on. */
  readonly #pinnedTargets = new Map<string, MergeTarget>()

  constructor(kernel: Kernel, dependencies: Dependencies) {
    this.#kernel = kernel
    this.#dependencies = dependencies
    const { branches, environments } = dependencies
    kernel.router.serve({
      'diff.run': async ({ run: id, into, pin, env }) => {
        const run = branches.named(id)
        // Only reading worktrees and a true merge need the run's environment.
        const hasEnvironment = await environments.requireRun(run.run, env).then(
          () => true,
          () => false,
        )
        const preview = await this.#preview(run, into)
        if (hasEnvironment) preview.warnings.push(...(await describeUnclaimedEdits(dependencies, run)))
        if (pin && preview.target) this.#pinnedTargets.set(run.run, preview.target)
        return preview
      },
      'branch.merge': async ({ run: id, env, ...request }, { signal }) => {
        const run = branches.named(id)
        await environments.requireRun(run.run, env)
        const previewed = request.target ?? this.#pinnedTargets.get(run.run)
        this.#pinnedTargets.delete(run.run)
        const into = request.into ?? request.target?.branch
        branches.show(run, { merging: true, merge_failure: undefined })
        return this.#merge(run, { ...request, into, target: previewed }, signal).finally(() =>
          branches.show(run, { merging: false }),
        )
      },
    })
  }

  async #preview(run: RunBranch, into?: string): Promise<MergePreview> {
    const { branches, treeChecks, trees } = this.#dependencies
    const { tip } = run
    const git = branches.getPlumbing(run)
    const targetBranches = await listTargetBranches(git, branches.ledger.state, run)
    const branch = await chooseTargetBranch(git, run, targetBranches, into)
    const target = branch ? (await readTarget(git, this.#kernel.home, branch)).target : null
    const head = target?.commit ?? undefined
    const merged = head ? await trees.merge(run, head, tip) : undefined
    const conflicts = merged && 'conflicts' in merged ? merged.conflicts : []
    const result = merged && ('tree' in merged ? merged.tree : 'commit' in merged ? merged.commit : undefined)
    const from = (result ? head : head && (await mergeBase(git, head, tip))) ?? run.start
    const checks = [...new Set((await treeChecks.list(run, tip, head)).map(({ command }) => command))]
    const dropped = head && (await describeDroppedCommits(git, run, tip, [head]))
    const inherited = head && !dropped && (await describeInheritedCommits(git, run, tip, [head]))
    return {
      ...(await buildDiff(git, run, from, result ?? tip, checks)),
      tip,
      target,
      branches: targetBranches,
      conflicts,
      checks,
      dropped: dropped || undefined,
      warnings: inherited ? [`This also brings ${inherited}.`] : [],
    }
  }

  async #merge(run: RunBranch, request: MergeRequest, signal: AbortSignal) {
    const { branches, claims } = this.#dependencies
    const { tip = run.tip, into } = request
    requireLandedClaims(claims, run)
    if (tip !== run.tip)
      throw new Refusal(`More has landed on run ${run.run} since the preview. Look at it again.`)
    const git = branches.getGit(run)
    const branch = await chooseTargetBranch(
      git,
      run,
      await listTargetBranches(git, branches.ledger.state, run),
      into,
    )
    if (!branch) {
      throw new Refusal(
        `Run ${run.run} started from ${run.base}, which is no local branch of yours. Name the target with --into BRANCH.`,
      )
    }
    return this.#turns.take(`${run.common}\0${branch}`, async () => {
      const { target } = await readTarget(git, this.#kernel.home, branch)
      if (request.target) assertTargetUnchanged(request.target, target, 'the preview')
      const commit = await this.#commitMerge(run, tip, target, request, signal)
      const already = commit === target.commit
      if (!already) {
        if (target.commit && !request.include_dropped)
          await assertNoDroppedCommits(git, run, tip, [target.commit])
        await this.#check(run, tip, target, commit, { dismissed: request.dismiss, signal })
        await this.#moveTarget(run, target, commit, signal)
      }
      this.#record(run, tip, target)
      return { commit, into: branch, already }
    })
  }

  async #commitMerge(
    run: RunBranch,
    tip: string,
    target: MergeTarget,
    { dismiss, message = `Merge branch '${run.branch}'` }: MergeOptions,
    signal: AbortSignal,
  ): Promise<string> {
    if (!target.commit) return tip
    const merged = await this.#dependencies.committer
      .commitMerge(run, [target.commit, tip], message, {
        subject: `${run.run} merged`,
        branch: target.branch,
        signal,
        isDismissed: ({ command }) => dismiss.includes(command),
      })
      .catch((error: unknown) => {
        if (!(error instanceof HookFailure)) throw error
        throw this.#reportFailure(run, tip, target, error.message, error.check.command)
      })
    if ('commit' in merged) return merged.commit
    const reason = `Run ${run.run} conflicts with ${target.branch} in ${listed(merged.conflicts)}.`
    throw this.#reportFailure(run, tip, target, reason)
  }

  async #check(
    run: RunBranch,
    tip: string,
    target: MergeTarget,
    commit: string,
    options: Pick<CheckRequest, 'dismissed' | 'signal'>,
  ) {
    const { branches, treeChecks } = this.#dependencies
    const git = branches.getGit(run)
    // Checks take minutes, so what would refuse the merge after them refuses it now.
    await assertMovable(git, run, target)
    if (target.checkout)
      await planCheckout(git.at(target.checkout), target.commit ?? (await emptyTree(git)), commit)
    const request = { tip, other: target.commit ?? undefined, subject: `${run.run} merged`, ...options }
    const failure = await treeChecks.findFailure(run, commit, request)
    if (failure)
      throw this.#reportFailure(
        run,
        tip,
        target,
        `Merged with ${target.branch}, ${failure.description}`,
        failure.command,
      )
  }

  /** `check` is the command of the check that failed, unless this is a conflict. */
  #reportFailure(
    run: RunBranch,
    tip: string,
    { branch }: MergeTarget,
    reason: string,
    check?: string,
  ): Refusal {
    this.#dependencies.branches.show(run, { merge_failure: { tip, into: branch, reason, check } })
    const update = `flk update ${run.run}${branch === run.base ? '' : ` --from ${branch}`}`
    const advice = [
      check === HOOK_CHECKS.merge
        ? '--message gives the merge commit another message.'
        : `\`${update}\` sends this to an agent of the run.`,
      ...(check ? [`To merge all the same, add --dismiss ${shellWord(check)}.`] : []),
    ]
    return new Refusal(`${reason}\nNothing has changed. ${advice.join(' ')}`)
  }

  async #moveTarget(
    run: RunBranch,
    expected: MergeTarget,
    commit: string,
    signal: AbortSignal,
  ): Promise<void> {
    const { branches, claims } = this.#dependencies
    const git = branches.getGit(run)
    const { target, flockCheckout } = await readTarget(git, this.#kernel.home, expected.branch)
    assertTargetUnchanged(expected, target, 'the merge began')
    await assertMovable(git, run, target)
    const update = {
      ref: `refs/heads/${target.branch}`,
      from: target.commit ?? undefined,
      to: commit,
      reason: `flock: merge ${run.branch}`,
    }
    const assertAllowed = () => {
      signal.throwIfAborted()
      requireLandedClaims(claims, run)
    }
    if (target.checkout) return fastForward(git.at(target.checkout), update, assertAllowed)
    await withRefLock(git, update, async () => {
      assertAllowed()
      // Its files would otherwise read as a revert of the merge.
      if (flockCheckout) await detachHead(git.at(flockCheckout))
    })
  }

  #record(run: RunBranch, tip: string, { branch, checkout }: MergeTarget): void {
    const { branches } = this.#dependencies
    branches.ledger.record({ type: 'branch.merged', run: run.run, tip, into: branch })
    branches.show(run, { mergedTip: tip })
    for (const { claim } of listStepsUpTo(run, tip)) {
      if (claim?.uncommitted_here && claim.folder === checkout)
        branches.ledger.record({ type: 'landing.committed_here', claim: claim.id })
    }
  }
}

async function assertMovable(git: Git, run: RunBranch, { branch, checkout }: MergeTarget): Promise<void> {
  if (isBeingRebased(run.common, branch))
    throw new Refusal(`A rebase of ${branch} is under way. Finish or abort it first.`)
  if (checkout) await assertNoOperation(git.at(checkout))
}
