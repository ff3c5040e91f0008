import { isSettled, listFailedChecks, type Check, type Claim } from '../../api/claims.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import { waitForLanding } from '../protocol/decisions.ts'
import { createErrorOutcome, type CheckRunner, type Trial } from './check-runner.ts'
import type { Outcome } from './chores.ts'
import type { HandEdits } from './hand-edits.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import { listOrigins } from './work.ts'

type Stage = 'claim' | 'base'

export function latestCheck(
  claim: Claim,
  stage: Check['stage'],
  command = claim.gate.check,
): Check | undefined {
  return claim.checks.findLast(
    (check) => check.version === claim.version && check.stage === stage && check.command === command,
  )
}

export function reportOf({ passed, ...outcome }: Outcome) {
  return { ...outcome, state: passed ? ('passed' as const) : ('failed' as const) }
}

/** Ends a check's objection, so that whatever ran it runs it again. */
export function restartCheck(claims: Claims, { id, version }: Claim, { stage, command }: Check): void {
  claims.reportCheck(id, version, { stage, command, state: 'running' })
}

/** A claim's own check is due until it has a result. The one on its base is due only once it is asked for. */
function isDue(claim: Claim, stage: Stage): boolean {
  const check = latestCheck(claim, stage)
  return (
    claim.gate.check !== undefined &&
    !isSettled(claim) &&
    (check ? check.state === 'running' : stage === 'claim')
  )
}

/** Sees to it that the current version of every claim gets its check. */
export class Checker {
  readonly #kernel: Kernel
  readonly #branches: RunBranches
  readonly #runner: CheckRunner
  readonly #claims: Claims
  readonly #panes: Panes
  readonly #environments: TaskEnvironments
  readonly #handEdits: HandEdits
  /** By claim and stage. */
  readonly #jobs = new Map<string, { version: number; stop: AbortController; done: Promise<void> }>()

  constructor(
    kernel: Kernel,
    parts: {
      branches: RunBranches
      runner: CheckRunner
      claims: Claims
      panes: Panes
      environments: TaskEnvironments
      handEdits: HandEdits
    },
  ) {
    this.#kernel = kernel
    this.#branches = parts.branches
    this.#runner = parts.runner
    this.#claims = parts.claims
    this.#panes = parts.panes
    this.#environments = parts.environments
    this.#handEdits = parts.handEdits
    this.#claims.changed.on(({ id }) => this.#reconcile(id))
    for (const { id } of this.#claims.current()) this.#reconcile(id)
    kernel.router.serve({
      'check.rerun': ({ claim }) => this.#again(claim, 'claim'),
      'check.on_base': ({ claim }) => this.#again(claim, 'base'),
    })
  }

  async #again(id: string, stage: Stage): Promise<Check> {
    const { run, task_id } = this.#claims.require(id)
    await this.#environments.requireRun(run)
    // Whoever has just fixed a file means the check to see it.
    await this.#handEdits.claimEdits(task_id)
    const claim = this.#claims.require(id)
    const { check: command } = claim.gate
    if (isSettled(claim)) throw new Refusal(`Claim ${claim.id} is ${claim.state} already.`)
    const [failed] = listFailedChecks(claim)
    if (command === undefined && failed && stage === 'claim') return this.#repeatLanding(claim, failed)
    if (command === undefined) throw new Refusal(`Claim ${claim.id} has no check.`)
    if (!isDue(claim, stage))
      this.#claims.reportCheck(claim.id, claim.version, { stage, command, state: 'running' })
    this.#reconcile(claim.id)
    await this.#jobs.get(`${claim.id} ${stage}`)?.done
    const check = latestCheck(this.#claims.require(id), stage)
    if (check?.version !== claim.version || check.state === 'running') {
      throw new Refusal(`Claim ${claim.id} changed before its check ended.`)
    }
    return check
  }

  /** A claim with no check of its own can still fail a hook, or another claim's check, as it lands. */
  async #repeatLanding(claim: Claim, failed: Check): Promise<Check> {
    restartCheck(this.#claims, claim, failed)
    const current = await waitForLanding(this.#claims, claim.id, this.#kernel.closing)
    const check = latestCheck(current, failed.stage, failed.command)
    if (check && check.state !== 'running') return check
    throw new Refusal(`That check runs again when ${claim.id} lands. ${current.why}`)
  }

  #reconcile(id: string): void {
    const claim = this.#claims.require(id)
    if (!this.#branches.ledger.state.runs.has(claim.run)) return
    for (const stage of ['claim', 'base'] as const) {
      const key = `${id} ${stage}`
      const due = isDue(claim, stage)
      const job = this.#jobs.get(key)
      if (due && job?.version === claim.version) continue
      job?.stop.abort()
      this.#jobs.delete(key)
      if (!due) continue
      const stop = new AbortController()
      const done = this.#check(claim, stage, stop.signal)
      this.#jobs.set(key, { version: claim.version, stop, done })
      this.#kernel.background(`The check of ${id}`, () => done)
    }
  }

  /** The base of a claim that resolves an update has conflict markers, so the run's side of it is checked. */
  async #getBaseCommit(claim: Claim, signal: AbortSignal): Promise<string> {
    const run = this.#branches.require(claim.run)
    const listing = () => listOrigins(this.#branches.getPlumbing(run), claim)
    return (await this.#kernel.setbacks.outlast(listing, signal))[0] ?? claim.base
  }

  /** Reports a result whatever fails, since a check with none would stay `running`. */
  async #check(claim: Claim, stage: Stage, signal: AbortSignal): Promise<void> {
    const { check: command = '' } = claim.gate
    const tree = stage === 'claim' ? claim.digest : null
    const report = (result: Partial<Check> & Pick<Check, 'state'>) => {
      if (!signal.aborted)
        this.#claims.reportCheck(claim.id, claim.version, { stage, command, tree, ...result })
    }
    const started: Trial['started'] = (pane) => report({ state: 'running', pane: pane.id })
    const outcome = await this.#runTrial(claim, stage, { command, signal, started }).catch(
      (error: unknown) => {
        // The next host runs it again.
        this.#kernel.closing.throwIfAborted()
        return createErrorOutcome(error)
      },
    )
    report(reportOf(outcome))
  }

  async #runTrial(
    claim: Claim,
    stage: Stage,
    options: Pick<Trial, 'command' | 'started'> & { signal: AbortSignal },
  ): Promise<Outcome> {
    const { signal } = options
    const trial: Trial = {
      ...options,
      run: this.#branches.require(claim.run),
      commit: stage === 'claim' ? claim.commit : await this.#getBaseCommit(claim, signal),
      subject: stage === 'claim' ? claim.id : `the base of ${claim.id}`,
      ...(await this.#environments.get(claim.task_id, signal)),
      timeout_ms: claim.gate.check_timeout_ms,
    }
    const earlier = latestCheck(claim, stage)?.pane
    const pane = earlier ? this.#panes.get(earlier) : undefined
    const resumed =
      pane?.purpose === 'check' && !pane.closed ? await this.#runner.resume(pane, trial) : undefined
    return resumed ?? this.#runner.run(trial)
  }
}
