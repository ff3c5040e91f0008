import { Emitter } from '../../api/emitter.ts'
import { listed } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import { readLoginEnvironment, withoutLeaks, type Environment } from '../../panes/environment.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import {
  createRecord,
  findMatchingValues,
  pickVariables,
  replaceExpiredPaths,
  restoreSession,
  type EnvironmentRecord,
} from './environment-record.ts'
import { classifyVariable, isAccountVariable } from './environment-variables.ts'
import { ValueDigests } from './value-digests.ts'

/** Why a run's environment cannot be rebuilt. */
export interface Hold {
  /** The missing variables or, with no `record`, those of the host that may or may not be the run's. */
  names: string[]
  since: number
  /** Absent for a run of Flock 0.1.0, which stored only PATH. */
  record?: EnvironmentRecord
  /** The part of the environment that is known. */
  partial: Environment
}

export interface ResumeOptions {
  /** The environment of the developer's shell. */
  env?: Environment
  /** Take the missing variables from `env`, whatever their values. */
  adopt_env?: boolean
  /** Go on without the variables that are still missing. */
  drop_env?: boolean
}

export const getEnvironmentKey = (run: string) => `run_environment/${run}`

export function describeHold(run: string, { names, record }: Hold): string {
  const resume = `Run \`flk runs resume ${run}\` in the shell that the run was started from`
  return record
    ? `Flock restarted and no longer has ${listed(names)} from the run's environment. ${resume}. ` +
        "Add `--adopt-env` to take that shell's new values, or `--drop-env` to go on without."
    : `An earlier version of Flock stored only the run's PATH, so whether it had ${listed(names)} is unknown. ` +
        `${resume}. Add \`--drop-env\` to go on without.`
}

/**
 * The environment of the shell that started each run. It may hold secrets, so it is whole only in the memory
 * of the host and the pane host. Once both have ended, it is rebuilt from an `EnvironmentRecord`, and the run
 * is held while a value cannot be found.
 */
export class RunEnvironments {
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #digests = new ValueDigests()
  readonly #changed = new Emitter<string>()
  readonly #refused = new Emitter<string>()
  readonly #complete = new Map<string, Environment>()
  readonly #holds = new Map<string, Hold>()
  readonly #loading = new Map<string, Promise<void>>()
  readonly #waiters = new Set<{ run: string }>()
  #loginEnvironment: Promise<Environment> | undefined
  /** Gives the id of a run that was held or released, or whose work began or ceased to wait. */
  readonly onChange = this.#changed.on
  /** Gives the id of a held run each time that `require` refuses. */
  readonly onRefusal = this.#refused.on

  constructor(kernel: Kernel, panes: Panes) {
    this.#kernel = kernel
    this.#panes = panes
    panes.useRunEnvironments((run) => this.require(run))
    panes.host.connected.on(() => {
      for (const [run, env] of this.#complete) panes.host.keepEnvironment(getEnvironmentKey(run), env)
    })
  }

  /** With no `environment`, as from the window, the run keeps the one that this host has now. */
  async set(run: string, environment: Environment | undefined): Promise<void> {
    const env = environment ? withoutLeaks(environment) : await this.#panes.environment()
    this.#complete.set(run, env)
    this.#kernel.documents.set(getEnvironmentKey(run), await createRecord(env, this.#digests))
    this.#release(run, env)
  }

  /** Undoes `set` for a run that could not start. */
  delete(run: string): void {
    this.#complete.delete(run)
    this.#kernel.documents.delete(getEnvironmentKey(run))
  }

  /** Gives a run that has not started an environment for the duration of `work`, and stores nothing. */
  async provideDuring<T>(run: string, env: Environment | undefined, work: () => Promise<T>): Promise<T> {
    this.#complete.set(run, env ? withoutLeaks(env) : await this.#panes.environment())
    try {
      return await work()
    } finally {
      this.#complete.delete(run)
    }
  }

  /** Waits while the run is held. */
  async of(run: string, signal?: AbortSignal): Promise<Environment> {
    await this.load(run)
    return this.#complete.get(run) ?? this.#waitForRelease(run, signal)
  }

  /** Refuses while the run is held. Values in `callerEnvironment` that are the run's own end the hold. */
  async require(run: string, callerEnvironment?: Environment): Promise<Environment> {
    await this.load(run)
    if (callerEnvironment) await this.#supply(run, withoutLeaks(callerEnvironment))
    const hold = this.#holds.get(run)
    if (!hold) return this.of(run)
    this.#refused.emit(run)
    throw new Refusal(`Run ${run} is held. ${describeHold(run, hold)}`)
  }

  /** Ends a hold as the developer asks, or refuses with what is still missing. */
  async resume(run: string, { env: given, adopt_env, drop_env }: ResumeOptions): Promise<void> {
    const env = withoutLeaks(given ?? {})
    await this.load(run)
    await this.#supply(run, env)
    const hold = this.#holds.get(run)
    if (!hold) return
    const { names, record, partial } = hold
    if (!record) {
      // No digest says which shell is the run's, so the developer's choice of shell does.
      if (given && (adopt_env || !drop_env)) await this.set(run, { ...env, ...this.#getLegacyPath(run) })
      else if (drop_env) await this.set(run, partial)
    } else {
      const adopted = adopt_env ? pickVariables(env, (name) => names.includes(name)) : {}
      const absent = names.filter((name) => !(name in adopted))
      if (absent.length === 0 || drop_env) await this.set(run, { ...partial, ...adopted })
      else if (adopt_env)
        throw new Refusal(
          `Run ${run} is held, and this shell lacks ${listed(absent)}. Add \`--drop-env\` to go on without.`,
        )
    }
    await this.require(run)
  }

  /** Resolves once the run either has its environment or is held. */
  async load(run: string): Promise<void> {
    if (this.#complete.has(run) || this.#holds.has(run)) return
    const loading = this.#loading.get(run) ?? this.#restore(run).finally(() => this.#loading.delete(run))
    this.#loading.set(run, loading)
    await loading
  }

  isAvailable(run: string): boolean {
    return this.#complete.has(run)
  }

  getHolds(): ReadonlyMap<string, Hold> {
    return this.#holds
  }

  hasWaitingWork(run: string): boolean {
    return this.#waiters.values().some((waiter) => waiter.run === run)
  }

  async #restore(run: string): Promise<void> {
    const key = getEnvironmentKey(run)
    const record = this.#kernel.documents.get<EnvironmentRecord>(key)
    const hostEnvironment = await this.#panes.environment()
    if (!record) return this.#restoreLegacy(run, hostEnvironment)
    const kept = await this.#panes.host.findEnvironment(key)
    if (kept) return this.#release(run, replaceExpiredPaths(kept, record, hostEnvironment))

    const partial = { ...record.values, ...restoreSession(record, hostEnvironment) }
    const listMissing = () => Object.keys(record.digests).filter((name) => !(name in partial))
    for (const readCandidate of [async () => hostEnvironment, () => this.#readLogin(hostEnvironment)]) {
      const found = await findMatchingValues(record, listMissing(), await readCandidate(), this.#digests)
      Object.assign(partial, found)
      if (listMissing().length === 0) return this.#release(run, partial)
    }
    this.#hold(run, { names: listMissing(), record, partial })
  }

  /**
   * Flock 0.1.0 promised a run only its PATH after a restart. Any private variable of this host could be
   * either one that the run needs or another project's, which only the developer can tell.
   */
  async #restoreLegacy(run: string, hostEnvironment: Environment): Promise<void> {
    const isShared = (name: string, value: string) =>
      name === 'PATH' || isAccountVariable(name) || classifyVariable(name, value) === 'session'
    const partial = { ...pickVariables(hostEnvironment, isShared), ...this.#getLegacyPath(run) }
    const doubtful = pickVariables(hostEnvironment, (...entry) => classifyVariable(...entry) === 'private')
    const names = Object.keys(doubtful)
    if (names.length === 0) await this.set(run, partial)
    else this.#hold(run, { names, partial })
  }

  #getLegacyPath(run: string): Environment {
    const PATH = this.#kernel.documents.get<string>(`run_path/${run}`)
    return PATH ? { PATH } : {}
  }

  /** What the user's profile sets, which a host that a hook or another project's shell started may lack. */
  #readLogin(hostEnvironment: Environment): Promise<Environment> {
    const account = pickVariables(hostEnvironment, (name) => name === 'PATH' || isAccountVariable(name))
    return (this.#loginEnvironment ??= readLoginEnvironment(account).then((env) => withoutLeaks(env ?? {})))
  }

  async #supply(run: string, candidate: Environment): Promise<void> {
    const before = this.#holds.get(run)
    if (!before?.record) return
    const found = await findMatchingValues(before.record, before.names, candidate, this.#digests)
    // Another call may have changed the hold meanwhile.
    const hold = this.#holds.get(run)
    if (!hold || Object.keys(found).length === 0) return
    const partial = { ...hold.partial, ...found, ...restoreSession(before.record, candidate) }
    const names = hold.names.filter((name) => !(name in found))
    if (names.length === 0) this.#release(run, partial)
    else this.#hold(run, { names, record: before.record, partial })
  }

  #hold(run: string, hold: Omit<Hold, 'since'>): void {
    const since = this.#holds.get(run)?.since ?? this.#kernel.clock.now()
    this.#holds.set(run, { ...hold, names: hold.names.toSorted(), since })
    this.#changed.emit(run)
  }

  #release(run: string, env: Environment): void {
    this.#complete.set(run, env)
    this.#holds.delete(run)
    this.#panes.host.keepEnvironment(getEnvironmentKey(run), env)
    this.#changed.emit(run)
  }

  async #waitForRelease(run: string, signal?: AbortSignal): Promise<Environment> {
    signal?.throwIfAborted()
    const { promise, resolve, reject } = Promise.withResolvers<Environment>()
    const abort = () => reject(signal?.reason)
    const unsubscribe = this.#changed.on(() => {
      const env = this.#complete.get(run)
      if (env) resolve(env)
    })
    const waiter = { run }
    signal?.addEventListener('abort', abort)
    this.#waiters.add(waiter)
    this.#changed.emit(run)
    try {
      return await promise
    } finally {
      unsubscribe()
      signal?.removeEventListener('abort', abort)
      this.#waiters.delete(waiter)
      this.#changed.emit(run)
    }
  }
}
