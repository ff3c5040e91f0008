import { mkdir } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import type { Pane } from '../../api/panes.ts'
import { messageOf } from '../../api/refusal.ts'
import { resetClone } from '../../git/clone.ts'
import { copyInto } from '../../git/copied.ts'
import type { Git } from '../../git/git.ts'
import { isWithin } from '../../store/folders.ts'
import type { Kernel } from '../kernel.ts'
import { describeFailure, type Chore, type Chores, type Outcome } from './chores.ts'
import { workFolder, type RunBranches } from './run-branches.ts'

/** Test suites use several cores each, and each place costs a checkout on disk. */
export const MAX_CHECKS = Math.min(4, Math.max(2, Math.floor(availableParallelism() / 2)))

export type Trial = Omit<Chore, 'purpose' | 'root'> & {
  commit: string
  /** The branch that its checkout is on: the run's by default. */
  branch?: string
}

/** Runs a trial's command in its prepared checkout. `runCommand` takes variables to add. */
export type Executor = (git: Git, runCommand: (env?: Chore['env']) => Promise<Outcome>) => Promise<Outcome>

/** The outcome of a check that `error` kept from running. */
export function createErrorOutcome(error: unknown): Outcome {
  const output = `The check could not be run: ${messageOf(error)}`
  return { passed: false, pane: null, exit_code: null, timed_out: false, output }
}

/** Runs a command on exactly one commit. Its checkout is reused, and keeps nothing but the run's `cache`. */
export class CheckRunner {
  readonly #kernel: Kernel
  readonly #branches: RunBranches
  readonly #chores: Chores
  readonly #limit = pLimit(MAX_CHECKS)
  /** The folders of the checks that are under way. */
  readonly #busy = new Set<string>()

  constructor(kernel: Kernel, branches: RunBranches, chores: Chores) {
    this.#kernel = kernel
    this.#branches = branches
    this.#chores = chores
  }

  async run(trial: Trial, execute: Executor = (_, runCommand) => runCommand()): Promise<Outcome> {
    // Outside the limit, since a repository may stay missing.
    await this.#kernel.setbacks.outlast(async () => this.#branches.getGit(trial.run), trial.signal)
    return this.#limit(async () => {
      trial.signal?.throwIfAborted()
      const root = this.#vacancy(trial)
      this.#busy.add(root)
      try {
        return await this.#kernel.setbacks.outlast(() => this.#runIn(root, trial, execute), trial.signal)
      } catch (error) {
        trial.signal?.throwIfAborted()
        this.#kernel.closing.throwIfAborted()
        return createErrorOutcome(error)
      } finally {
        this.#busy.delete(root)
      }
    })
  }

  /** Takes up a check that an earlier host started. Undefined means that it must be run again. */
  async resume(pane: Pane, trial: Trial): Promise<Outcome | undefined> {
    this.#busy.add(pane.cwd)
    return this.#limit(() => this.#chores.outcome(pane, trial)).finally(() => this.#busy.delete(pane.cwd))
  }

  #vacancy({ run }: Trial): string {
    for (let place = 1; ; place++) {
      const root = this.#branches.scratch(run, `check-${place}`)
      if (![...this.#busy].some((folder) => isWithin(root, folder))) return root
    }
  }

  async #runIn(root: string, trial: Trial, execute: Executor): Promise<Outcome> {
    const { run } = trial
    const repository = this.#branches.getGit(run)
    await this.#chores.clear(root)
    await resetClone(repository, root, {
      commit: trial.commit,
      branch: trial.branch ?? run.branch,
      cacheGlobs: run.cache,
    })
    await mkdir(workFolder(run, root), { recursive: true })
    await copyInto(repository.at(root), run.copied)
    // Every time, since the tree may have changed what it depends on.
    if (run.setup) {
      const setup = await this.#chores.run({
        ...trial,
        purpose: 'setup',
        command: run.setup,
        root,
        timeout_ms: undefined,
      })
      // The cause goes last, since a claim keeps only the end of the output.
      const cause = describeFailure(`The check did not run: the setup \`${run.setup}\``, {
        ...setup,
        output: '',
      })
      if (!setup.passed) return { ...setup, output: `${setup.output}\n${cause}`.trim() }
    }
    return execute(repository.at(root), (env) =>
      this.#chores.run({ ...trial, env: { ...trial.env, ...env }, purpose: 'check', root }),
    )
  }
}
