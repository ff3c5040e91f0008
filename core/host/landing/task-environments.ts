import type { Environment } from '../../panes/environment.ts'
import type { Documents } from '../../store/documents.ts'
import type { RunEnvironments } from '../runs/run-environments.ts'
import type { Variables } from './chores.ts'
import { runOf } from './run-branches.ts'

/** What each task's setups and checks run with. A task's own `env` is stored, since its checks outlive it. */
export class TaskEnvironments {
  readonly #documents: Documents
  readonly #runs: RunEnvironments

  constructor(documents: Documents, runs: RunEnvironments) {
    this.#documents = documents
    this.#runs = runs
  }

  /** Waits while the task's run is held. */
  async get(task: string, signal?: AbortSignal): Promise<Variables> {
    return { env: this.#own(task), environment: await this.#runs.of(runOf(task), signal) }
  }

  /** Refuses while `run` is held, for a command that would otherwise wait in `get`. */
  requireRun(run: string, callerEnvironment?: Environment): Promise<Environment> {
    return this.#runs.require(run, callerEnvironment)
  }

  set(task: string, env: Environment | undefined): void {
    if (env) this.#documents.set(`task_env/${task}`, env)
  }

  /** Equal for two tasks whose checks would behave alike: what Flock itself gives each task is left out. */
  fingerprint(task: string): string {
    const entries = Object.entries(this.#own(task)).filter(([name]) => !/^(FLOCK_|PORT$)/.test(name))
    return JSON.stringify(entries.sort())
  }

  #own(task: string): Environment {
    return this.#documents.get(`task_env/${task}`) ?? {}
  }
}
