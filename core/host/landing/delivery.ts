import { isSettled, type Claim } from '../../api/claims.ts'
import type { Landing } from '../../api/landing.ts'
import { Refusal } from '../../api/refusal.ts'
import { commitInPlace } from '../../git/advance.ts'
import { readCommit } from '../../git/commit.ts'
import type { Git } from '../../git/git.ts'
import { getOperationInProgress } from '../../git/merge.ts'
import { commitOf, contains, currentBranch } from '../../git/repository.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Checkouts } from './checkouts.ts'
import type { Committer } from './committer.ts'
import { assertNoDroppedCommits, describeUnclaimedEdits } from './delivery-warnings.ts'
import { listStepsUpTo, type RunBranch } from './ledger.ts'
import { describeRun, openPullRequest } from './pull-request.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import { messageFor } from './work.ts'

interface Dependencies {
  branches: RunBranches
  checkouts: Checkouts
  claims: Claims
  committer: Committer
  environments: TaskEnvironments
  panes: Panes
}

/** Pushes a run, or commits a claim in the developer's checkout, when they ask. */
export class Delivery {
  readonly #branches: RunBranches
  readonly #claims: Claims
  readonly #committer: Committer

  constructor(kernel: Kernel, dependencies: Dependencies) {
    const { branches, claims, committer, environments, panes } = dependencies
    this.#committer = committer
    this.#branches = branches
    this.#claims = claims
    const { ledger } = branches
    kernel.views.touched.on((name) => name === 'claims' && kernel.views.touch('landings'))
    kernel.views.provide('landings', () => claims.inView().map((claim) => this.#row(claim)))
    kernel.router.serve({
      'branch.pull_request': async ({ run: id, env, include_dropped, ...options }) => {
        const run = branches.named(id)
        const git = branches.getPlumbing(run)
        const { tip } = run
        // What a remote has is published already.
        if (!include_dropped) await assertNoDroppedCommits(git, run, tip, ['--remotes'])
        const description = describeRun(requireLandedClaims(claims, run, tip), (claim) =>
          messageFor(ledger.state, claim),
        )
        const { url, remote } = await openPullRequest(
          { ...run, tip },
          {
            ...description,
            ...options,
            title: options.title ?? description.title,
            env: env ?? (await panes.environment()),
          },
        )
        if (url !== run.pull_request) ledger.record({ type: 'branch.published', run: run.run, url, remote })
        const warnings = await environments.requireRun(run.run, env).then(
          () => describeUnclaimedEdits(dependencies, run),
          () => [],
        )
        return { url, ...(warnings.length > 0 && { warnings }) }
      },
      'landing.commit_here': async ({ claim, message }) => {
        await environments.requireRun(claims.require(claim).run)
        return this.#commitHere(claims.require(claim), message)
      },
      'landing.check_commit_here': async ({ claim }) => {
        await environments.requireRun(claims.require(claim).run)
        await this.#planCommitHere(claims.require(claim))
      },
      'landing.set_message': ({ claim: id, message }) => {
        const claim = claims.require(id)
        if (isSettled(claim) && !this.#row(claim).can_commit_here)
          throw new Refusal(`Claim ${claim.id} is ${claim.state} already, so its message stays.`)
        ledger.record({ type: 'landing.worded', claim: claim.id, message })
      },
    })
  }

  #row(claim: Claim): Landing {
    const { state } = this.#branches.ledger
    const can_commit_here =
      state.steps.get(claim.id)?.claim?.uncommitted_here === true && !state.committedHere.has(claim.id)
    return { id: claim.id, message: messageFor(state, claim), can_commit_here }
  }

  /** Refuses a claim that cannot be committed in its checkout now. Changes nothing. */
  async #planCommitHere(claim: Claim) {
    const { ledger } = this.#branches
    const landed = ledger.state.steps.get(claim.id)?.claim
    if (!landed)
      throw new Refusal(
        `Claim ${claim.id} is ${claim.state}. Only a claim that has landed can be committed here.`,
      )
    const run = this.#branches.require(claim.run)
    if (!this.#row(claim).can_commit_here) {
      throw new Refusal(
        `Claim ${claim.id} has no uncommitted work in a checkout of yours. Use \`flk merge ${run.run}\`.`,
      )
    }
    const git = this.#branches.getGit(run).at(landed.folder)
    await assertNoOperation(git)
    const [head, branch] = await Promise.all([commitOf(git, 'HEAD'), currentBranch(git)])
    const work = await readCommit(git, landed.work)
    // From an older commit, such as another branch's, this would also bring commits that the claim does not show.
    if (
      head &&
      !work.parents.includes(head) &&
      head !== landed.work &&
      !(await this.#isClaimedHead(git, claim, head))
    ) {
      throw new Refusal(
        `HEAD has moved in ${landed.folder} since claim ${claim.id} was made. Use \`flk merge ${run.run}\`.`,
      )
    }
    requireLandedClaims(this.#claims, run)
    return { run, git, landed, work, head, branch }
  }

  async #commitHere(claim: Claim, givenMessage?: string) {
    const { ledger } = this.#branches
    const { run, git, landed, work, head, branch } = await this.#planCommitHere(claim)
    const storedMessage = messageFor(ledger.state, claim)
    const message = givenMessage ?? storedMessage
    const isReworded = landed.is_reworded || message !== storedMessage
    const options = { task: claim.task_id, subject: claim.id }
    const commit = isReworded
      ? await this.#committer.commit(run, { ...work, message }, 'commit', options)
      : landed.work
    requireLandedClaims(this.#claims, run)
    const ref = branch ? `refs/heads/${branch}` : 'HEAD'
    await commitInPlace(git, { ref, from: head, to: commit, reason: 'flock: commit' })
    ledger.record({ type: 'landing.committed_here', claim: claim.id })
    if (landed.work === run.tip) {
      ledger.record({ type: 'branch.merged', run: run.run, tip: run.tip, into: branch, commit })
      this.#branches.show(run, { mergedTip: run.tip })
    }
    return { commit }
  }

  /** A task's later claim has its earlier one as parent, while HEAD is still where the task's claims were made. */
  async #isClaimedHead(git: Git, claim: Claim, head: string): Promise<boolean> {
    const claimant = this.#branches.ledger.state.claimants.get(claim.task_id)
    return claimant?.claimed.heads[0] === head && contains(git, claim.commit, head)
  }
}

/** The claims that have landed on a run, up to `tip`. Refuses if there are none, or if one is in doubt. */
export function requireLandedClaims(claims: Claims, branch: RunBranch, tip = branch.tip): Claim[] {
  const { run } = branch
  const landed = listStepsUpTo(branch, tip).flatMap(({ claim }) => (claim ? [claims.require(claim.id)] : []))
  if (landed.length === 0) throw new Refusal(`Nothing has landed on run ${run} yet. See \`flk claim list\`.`)
  for (const { id } of landed) {
    const why = claims.holds(id)
    if (why) throw new Refusal(`Run ${run} is held by claim ${id}: ${why}`)
  }
  return landed
}

export async function assertNoOperation(git: Git): Promise<void> {
  const operation = await getOperationInProgress(git)
  if (operation)
    throw new Refusal(`A ${operation} is under way in ${git.directory}. Finish or abort it first.`)
}
