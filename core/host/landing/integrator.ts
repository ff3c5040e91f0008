import { isSettled, listFailedChecks, type Claim } from '../../api/claims.ts'
import { HOOK_CHECKS, isHookCheck } from '../../api/hook-checks.ts'
import { listed } from '../../api/listed.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { branchState } from '../../git/branch.ts'
import { readCommit, SigningError } from '../../git/commit.ts'
import { changedPaths } from '../../git/diff.ts'
import { contains, treeOf } from '../../git/repository.ts'
import type { Kernel } from '../kernel.ts'
import type { Claims } from '../protocol/claims.ts'
import type { RunEnvironments } from '../runs/run-environments.ts'
import type { CheckRunner } from './check-runner.ts'
import { latestCheck, reportOf, restartCheck } from './checker.ts'
import type { Outcome } from './chores.ts'
import { HookFailure, type CommitOptions, type Committer } from './committer.ts'
import type { HandEdits } from './hand-edits.ts'
import { checksToRepeat, type OwedCheck } from './owed-checks.ts'
import type { Ledger, RunBranch, Step } from './ledger.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import { markersLeft, messageFor } from './work.ts'
import { describeWorktreeMerge, type WorktreeMerger } from './worktree-merger.ts'

/** Git tells nobody when a branch is no longer checked out, so a held landing looks again. */
const HELD_RETRY_MS = 2000
/** After an error that is no passing setback. */
const FAILED_RETRY_MS = 30_000
/** Each try may open a passphrase dialog. */
const SIGNING_RETRY_MS = 10 * 60_000

interface IntegratorParts {
  branches: RunBranches
  committer: Committer
  handEdits: HandEdits
  worktreeMerger: WorktreeMerger
  runner: CheckRunner
  claims: Claims
  environments: TaskEnvironments
  runEnvironments: RunEnvironments
}

/** Lands each claim whose gate holds on its run's branch, one at a time. */
export class Integrator {
  readonly #kernel: Kernel
  readonly #parts: IntegratorParts
  readonly #claims: Claims
  readonly #ledger: Ledger
  /** The claims that are queued or landing, each with the version that is being checked. */
  readonly #landing = new Map<string, { version?: number; stop?: AbortController }>()
  readonly #retries = new Map<string, () => void>()

  constructor(kernel: Kernel, parts: IntegratorParts) {
    this.#kernel = kernel
    this.#parts = parts
    this.#claims = parts.claims
    this.#ledger = parts.branches.ledger
    for (const run of this.#ledger.state.runs.values()) this.#recover(run)
    this.#claims.changed.on(({ id }) => this.#reconcile(id))
    this.#ledger.on((event) => {
      if (event.type === 'landing.worded') this.#retryHooks(this.#claims.require(event.claim))
      if (event.type === 'branch.relocated' && event.move) this.#retryDeferred(event.run)
    })
    parts.runEnvironments.onChange(
      (run) => parts.runEnvironments.isAvailable(run) && this.#retryDeferred(run),
    )
    for (const { id } of this.#claims.current()) this.#reconcile(id)
  }

  /** The ref says on which side of the swap the last host died. This runs before any message is handled. */
  #recover(run: RunBranch): void {
    const { intent } = run
    if (!intent) return
    const committed = intent.claim && this.#claims.get(intent.claim.id)?.state === 'committed'
    if (!committed && !this.#hasReached(run, intent))
      return void this.#ledger.record({ type: 'branch.abandoned', run: run.run })
    if (!committed) this.#commit(run, intent)
    this.#ledger.record({ type: 'branch.advanced', run: run.run })
  }

  #hasReached(run: RunBranch, { commit }: Step): boolean {
    try {
      return branchState(this.#parts.branches.getPlumbing(run), run.branch).commit === commit
    } catch {
      // The repository is gone, which must not keep the host from starting.
      return false
    }
  }

  #retryDeferred(run: string): void {
    for (const [id, cancel] of this.#retries.entries().toArray()) {
      if (this.#claims.require(id).run !== run) continue
      cancel()
      this.#retries.delete(id)
      this.#reconcile(id)
    }
  }

  /** A hook may have refused the message alone. */
  #retryHooks(claim: Claim): void {
    for (const check of listFailedChecks(claim).filter(isHookCheck)) restartCheck(this.#claims, claim, check)
  }

  #commit({ branch }: RunBranch, { claim, commit }: Step): void {
    if (claim) this.#claims.commit(claim.id, { digest: claim.digest, commit, branch })
  }

  #reconcile(id: string): void {
    const claim = this.#claims.require(id)
    const run = this.#ledger.state.runs.get(claim.run)
    const landing = this.#landing.get(id)
    if (landing && (isSettled(claim) || landing.version !== claim.version)) landing.stop?.abort()
    if (!run || landing || !this.#claims.mayCommit(id)) return
    if (this.#retries.has(id) && claim.landing?.state === 'held') return
    this.#retries.get(id)?.()
    this.#retries.delete(id)
    this.#landing.set(id, {})
    this.#kernel.background(`Landing ${id}`, async () => {
      await this.#parts.branches
        .serially(run, () => this.#attempt(run, id))
        .finally(() => this.#landing.delete(id))
      this.#reconcile(id)
    })
  }

  async #attempt(run: RunBranch, id: string): Promise<void> {
    const claim = this.#claims.require(id)
    const stop = new AbortController()
    this.#landing.set(id, { version: claim.version, stop })
    try {
      if (this.#claims.mayCommit(id) && !this.#holds(run, claim)) await this.#land(run, claim, stop.signal)
    } catch (error) {
      this.#kernel.closing.throwIfAborted()
      if (stop.signal.aborted) return
      if (error instanceof HookFailure) return this.#reportHookFailure(claim, error)
      if (!(error instanceof Refusal)) console.error(`Landing ${id} failed:`, error)
      const { backlog, setbacks } = this.#kernel
      const passing = backlog.stall || setbacks.passes(error)
      const failedRetryMs = error instanceof SigningError ? SIGNING_RETRY_MS : FAILED_RETRY_MS
      this.#defer(claim, messageOf(error), passing ? HELD_RETRY_MS : failedRetryMs)
    }
  }

  #holds(run: RunBranch, claim: Claim): boolean {
    const obstacle = this.#parts.branches.obstacle(run)
    this.#parts.branches.show(run, { held: obstacle })
    if (obstacle) this.#defer(claim, obstacle, HELD_RETRY_MS)
    else this.#claims.defer(claim.id, null)
    return obstacle !== undefined
  }

  #defer({ id }: Claim, why: string, ms: number): void {
    this.#claims.defer(id, why)
    const retry = () => {
      this.#retries.delete(id)
      this.#reconcile(id)
    }
    this.#retries.set(id, this.#kernel.clock.after(ms, retry))
  }

  async #land(run: RunBranch, claim: Claim, signal: AbortSignal): Promise<void> {
    const { branches, committer, environments } = this.#parts
    const git = branches.getGit(run)
    const { id, version, digest, task_id: task } = claim
    await environments.requireRun(run.run)
    if (!(await this.#isUnedited(claim))) return
    const claimant = this.#ledger.state.claimants.get(task)
    const markers = await markersLeft(git, claim, claimant)
    if (markers) return this.#claims.object(id, version, markers, 'conflict_markers')

    const message = messageFor(this.#ledger.state, claim)
    const options = this.#getCommitOptions(claim, signal)
    const work = await committer.commitSnapshot(run, claim.commit, message, options)
    this.#reportHooksPassed(claim, HOOK_CHECKS.commit)
    // Message linters know git's own form of a merge's subject.
    const mergeMessage = `Merge ${claim.task} into ${run.branch}\n\n${message.split('\n')[0]}`
    const merged = await committer.commitMerge(run, [run.tip, work], mergeMessage, options)
    if ('conflicts' in merged) {
      const advice = await this.#handBack(run, claim)
      const objection = `This conflicts with work that has landed, in ${listed(merged.conflicts)}. ${advice}`
      return this.#claims.object(id, version, objection)
    }
    this.#reportHooksPassed(claim, HOOK_CHECKS.merge)

    const { commit } = merged
    const tree = await treeOf(git, commit)
    const { check: command, check_timeout_ms: timeout_ms } = claim.gate
    const own = command === undefined ? undefined : { command, timeout_ms }
    // Since the task began, not since this version's base: merging the branch must not shed the checks that it failed.
    const began = claimant?.landed ?? this.#ledger.state.worktrees.get(task)?.start ?? run.start
    // A claim that resolves an update changes what every landed claim was checked on.
    const isUpdate = !(await contains(git, run.tip, claim.base))
    const owed = await checksToRepeat(
      git,
      run,
      isUpdate ? run.start : began,
      environments,
      own && { ...own, task, done: tree === digest },
    )
    for (const check of owed) {
      if (!(await this.#passes(run, claim, check, { commit, tree, signal }))) return
    }

    const folder = claimant?.root ?? run.root
    const uncommitted_here =
      !this.#ledger.state.worktrees.has(task) && !(await readCommit(git, claim.commit)).parents.includes(work)
    const step = {
      commit,
      files: await changedPaths(git, run.tip, commit),
      claim: { id, digest, task, work, folder, uncommitted_here, check: own },
    }
    const ranChecks = this.#claims.require(id).checks.some(({ stage }) => stage === 'landing')
    if (ranChecks && !(await this.#isUnedited(claim))) return
    // From here to the end nothing yields, so no freeze or vote can come between the gate and the swap.
    const now = this.#claims.require(id)
    if (
      now.version !== version ||
      messageFor(this.#ledger.state, now) !== message ||
      !this.#claims.mayCommit(id, digest)
    )
      return
    if (!this.#holds(run, now)) branches.advance(run, step, () => this.#commit(run, step))
  }

  /** If the claim's worktree was edited, the claim gets a new version, and this one does not land. */
  async #isUnedited({ id, task_id, version }: Claim): Promise<boolean> {
    await this.#parts.handEdits.claimEdits(task_id)
    return this.#claims.require(id).version === version
  }

  #getCommitOptions(claim: Claim, signal: AbortSignal): CommitOptions {
    return {
      task: claim.task_id,
      subject: claim.id,
      signal,
      isDismissed: ({ command, tree }) => {
        const earlier = latestCheck(claim, 'landing', command)
        return earlier?.tree === tree && earlier.dismissed
      },
      onStart: (check, pane) =>
        this.#claims.reportCheck(claim.id, claim.version, {
          ...check,
          stage: 'landing',
          state: 'running',
          pane,
        }),
    }
  }

  #reportHooksPassed({ id, version }: Claim, command: string): void {
    const { state, tree, pane } = latestCheck(this.#claims.require(id), 'landing', command) ?? {}
    if (state === 'running')
      this.#claims.reportCheck(id, version, { stage: 'landing', command, tree, pane, state: 'passed' })
  }

  #reportHookFailure({ id, version }: Claim, { check, outcome }: HookFailure): void {
    const advice = `If a hook refuses the message, commit with another, or run \`flk reword ${id} MESSAGE\`.`
    const output = `${outcome.output}\n\n${advice}`.trim()
    this.#claims.reportCheck(id, version, { ...check, stage: 'landing', ...reportOf({ ...outcome, output }) })
  }

  async #passes(
    run: RunBranch,
    claim: Claim,
    { command, variants }: OwedCheck,
    { commit, tree, signal }: { commit: string; tree: string; signal: AbortSignal },
  ): Promise<boolean> {
    const earlier = latestCheck(claim, 'landing', command)
    if (earlier?.tree === tree && (earlier.state === 'passed' || earlier.dismissed)) return true
    const about = { stage: 'landing' as const, command, tree }
    const started = ({ id }: { id: string }) =>
      this.#claims.reportCheck(claim.id, claim.version, { ...about, state: 'running', pane: id })
    let outcome: Outcome | undefined
    for (const variant of variants) {
      if (outcome?.passed === false) break
      outcome = await this.#parts.runner.run({
        ...variant,
        run,
        command,
        commit,
        subject: `${claim.id} merged`,
        signal,
        started,
      })
    }
    if (!outcome) return true
    if (!outcome.passed)
      outcome.output += `\n\nThis ran on the claim merged with work that has landed. ${await this.#handBack(run, claim)}`
    this.#claims.reportCheck(claim.id, claim.version, { ...about, ...reportOf(outcome) })
    return outcome.passed
  }

  /** Puts the landed work where the author can see what clashes, and says what they will find. */
  async #handBack(run: RunBranch, claim: Claim): Promise<string> {
    const request = { commit: run.tip, name: run.branch, message: messageFor(this.#ledger.state, claim) }
    return describeWorktreeMerge(run.branch, await this.#parts.worktreeMerger.merge(claim.task_id, request))
  }
}
