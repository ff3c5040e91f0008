import { messageOf } from '../../api/refusal.ts'
import { listCommits, treeOf } from '../../git/repository.ts'
import type { Claims } from '../protocol/claims.ts'
import type { CheckRunner } from './check-runner.ts'
import { describeFailure } from './chores.ts'
import { listStepsUpTo, type RunBranch } from './ledger.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'

const MAX_CACHED_PASSES = 1000

/** The check of a claim that has landed on `run`. Two with the same `key` give the same verdict. */
interface LandedCheck {
  run: RunBranch
  task: string
  command: string
  timeout_ms?: number
  key: string
}

export interface CheckRequest {
  /** The commit of the run's branch in the merge. */
  tip: string
  /** The commit of the other branch in the merge. */
  other?: string
  /** The commands of the checks that the developer has dismissed. */
  dismissed?: string[]
  subject: string
  signal?: AbortSignal
}

export interface CheckFailure {
  command: string
  /** Starts with "the check", and ends with its output. */
  description: string
}

/** Checks a tree that joins a run with another branch, before either of them moves to it. */
export class TreeChecks {
  readonly #branches: RunBranches
  readonly #runner: CheckRunner
  readonly #claims: Claims
  readonly #environments: TaskEnvironments
  /** So that a merge after an update, or after a refusal for another cause, does not check the same tree again. */
  readonly #passes = new Set<string>()

  constructor(branches: RunBranches, runner: CheckRunner, claims: Claims, environments: TaskEnvironments) {
    this.#branches = branches
    this.#runner = runner
    this.#claims = claims
    this.#environments = environments
  }

  /** The checks of all that has landed on `run` up to `tip`, then those of other runs that `other` has taken since it began. */
  async list(run: RunBranch, tip: string, other?: string): Promise<LandedCheck[]> {
    const newer = new Set(other ? await listCommits(this.#branches.getPlumbing(run), other, run.start) : [])
    const otherRuns = [...this.#branches.ledger.state.runs.values()].filter(
      (candidate) => candidate !== run && candidate.common === run.common,
    )
    const checks = new Map<string, LandedCheck>()
    for (const owner of [run, ...otherRuns]) {
      for (const { commit, claim } of owner === run ? listStepsUpTo(run, tip) : owner.steps) {
        if (!claim?.check || (owner !== run && !newer.has(commit))) continue
        const key = this.#getKey(owner, claim.task, claim.check.command)
        checks.getOrInsert(key, { ...claim.check, run: owner, task: claim.task, key })
      }
    }
    return [...checks.values()]
  }

  /** The first check that `commit` fails. */
  async findFailure(
    run: RunBranch,
    commit: string,
    request: CheckRequest,
  ): Promise<CheckFailure | undefined> {
    const tree = await treeOf(this.#branches.getPlumbing(run), commit)
    for (const check of await this.list(run, request.tip, request.other)) {
      const { command } = check
      if (request.dismissed?.includes(command)) continue
      const passKey = `${run.run} ${tree} ${check.key}`
      if (this.#passes.has(passKey) || this.#heldAtLanding(run, check, tree)) continue
      const subject = `the check \`${command}\`${check.run === run ? '' : ` of run ${check.run.run}`}`
      // Two runs from one shell have the same values.
      const environment = await this.#environments.requireRun(run.run)
      const hold = await this.#environments
        .requireRun(check.run.run, environment)
        .then(() => undefined, messageOf)
      if (hold) return { command, description: `${subject} could not run. ${hold}` }
      const outcome = await this.#run(check, commit, request)
      if (outcome.passed) {
        if (this.#passes.size >= MAX_CACHED_PASSES) this.#passes.clear()
        this.#passes.add(passKey)
        continue
      }
      // Another run's check counts only where this merge is what breaks it.
      if (check.run === run || (request.other && (await this.#run(check, request.other, request)).passed))
        return { command, description: describeFailure(subject, outcome) }
    }
    return undefined
  }

  async #run(
    { run, task, command, timeout_ms }: LandedCheck,
    commit: string,
    { subject, signal }: CheckRequest,
  ) {
    const variables = await this.#environments.get(task, signal)
    return this.#runner.run({ ...variables, run, command, timeout_ms, commit, subject, signal })
  }

  /** Whether the run's last claim passed this check on this very tree, or the developer dismissed its failure. */
  #heldAtLanding(run: RunBranch, { command, key }: LandedCheck, tree: string): boolean {
    const landed = run.steps.at(-1)?.claim
    const claim = landed && this.#claims.get(landed.id)
    if (!claim) return false
    const isSameCheck = key === this.#getKey(run, claim.task_id, command)
    return claim.checks.some(
      (check) =>
        check.version === claim.version &&
        check.tree === tree &&
        check.command === command &&
        (check.dismissed || (check.state === 'passed' && isSameCheck)),
    )
  }

  #getKey({ prefix, setup }: RunBranch, task: string, command: string): string {
    return JSON.stringify([prefix, setup, command, this.#environments.fingerprint(task)])
  }
}
