import type { Socket } from 'node:net'
import { userInfo } from 'node:os'
import { Emitter } from '../../api/emitter.ts'
import type { AccountVariables } from '../../api/log-line.ts'
import {
  byStart,
  isChore,
  runOf,
  type Pane,
  type PaneRole,
  type Purpose,
  type Size,
} from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { applyAccountVariables } from '../../panes/account-variables.ts'
import {
  inheritedEnvironment,
  paneEnvironment,
  withoutLeaks,
  type Environment,
} from '../../panes/environment.ts'
import { getPaneEnvironmentKey } from '../../panes/environment-store.ts'
import { checkCommand, programName } from '../../panes/executable.ts'
import { PaneRows, RECENT_EXITED } from '../../panes/pane-rows.ts'
import { ownership } from '../../panes/process-tree.ts'
import type { Activity, Observed } from '../../panes/protocol.ts'
import { isStillPeer, peerPid, processInfo, setOwnMark } from '../../panes/system.ts'
import { PaneTable, readNothingIfDamaged } from '../../recording/pane-table.ts'
import { RecordingReader } from '../../recording/reader.ts'
import type { Launch } from '../../store/daemon.ts'
import { realFolder } from '../../store/folders.ts'
import { WINDOWS } from '../../store/platform.ts'
import { defaultShell } from '../../windows/programs.ts'
import { OPERATOR, type Caller } from '../caller.ts'
import type { Kernel } from '../kernel.ts'
import { writeFlkShim } from './flk-shim.ts'
import { PaneHostLink } from './pane-host-link.ts'

const DEFAULT_SIZE: Size = { cols: 120, rows: 36 }

export interface PaneStart {
  /** An empty one starts the `agent`, or else the user's shell. */
  command: string[]
  cwd: string
  purpose: Purpose
  /** One that a live pane has is given a number, or refused if `exact_name` is set. */
  name?: string
  exact_name?: boolean
  /** With a key that has been used, nothing starts and that pane is returned, live or past. */
  key?: string
  /** A caller's whole environment, to inherit in place of the host's. */
  environment?: Environment
  /** Variables to add, as they are. */
  env?: Environment
  /** Replaces the inherited variables that select an agent's account. */
  account?: AccountVariables
  size?: Size
  agent?: string
  roles?: PaneRole[]
  task?: string
  run?: string
  workspace?: string
  started_by?: string
  unrecorded?: boolean
}

/** The host's side of panes: a mirror of the pane host's rows, and the ways to act on them. */
export class Panes {
  readonly changed = new Emitter<Pane>()
  /** New content, at most four times a second for each pane, and never from a setup or a check. */
  readonly activity = new Emitter<Activity>()
  /** A line of output that holds `pheromone_deposits`, unchecked. Those from before anyone listened come first. */
  readonly observed = {
    on: (listener: (observed: Observed) => void) => {
      queueMicrotask(() => this.#unheard.splice(0).forEach(listener))
      return this.#observed.on(listener)
    },
  }
  readonly host: PaneHostLink
  readonly reader: RecordingReader
  /** Such a host must give whoever started it no way to sign in. */
  startedInPane = false
  /** Adds the agents' shims to what a pane runs. An empty command is that of its `agent`. */
  outfit = (start: { agent?: string; command: string[]; env: Environment }) => start
  readonly #bin: string
  readonly #kernel: Kernel
  readonly #rows: PaneRows
  readonly #inherited: Promise<Environment>
  readonly #observed = new Emitter<Observed>()
  readonly #unheard: Observed[] = []
  readonly #starting = new Set<Promise<unknown>>()
  #requireRunEnvironment: ((run: string) => Promise<Environment>) | undefined

  /** `open` must have resolved before anything else is called. */
  constructor(kernel: Kernel, launched?: Launch) {
    this.#kernel = kernel
    const fromDesktop =
      'electron' in process.versions && !process.env.ELECTRON_RUN_AS_NODE && !process.env.TERM
    this.#inherited = inheritedEnvironment(process.env, fromDesktop)
    this.#bin = writeFlkShim(kernel.home)
    this.reader = new RecordingReader(kernel.home)
    kernel.onClose(() => this.reader.close())
    this.#rows = new PaneRows(new PaneTable(() => this.reader.database, readNothingIfDamaged))
    this.host = new PaneHostLink(kernel, () => this.#rows.load(), launched)
    this.host.changed.on((panes) => this.#mirror(panes))
    this.host.observed.on((one) =>
      this.#observed.heard ? this.#observed.emit(one) : this.#unheard.push(one),
    )
    this.host.activity.on((all) => {
      for (const one of all) if (one.amount > 0 && !isChore(this.require(one.pane))) this.activity.emit(one)
    })
    kernel.views.provide('panes', () => {
      const open = this.recent()
      const over = open.filter((pane) => pane.state === 'exited' && !pane.interrupted)
      const dropped = new Set(over.slice(0, -RECENT_EXITED))
      return open.filter((pane) => !dropped.has(pane))
    })
  }

  /** Reaches the pane host and fills the mirror. */
  async open(): Promise<this> {
    await this.host.ready()
    // A command in a pane may have started this host, which from here on is no part of that pane.
    this.startedInPane = this.#ownerOf(process.pid, [this.host.pid]) !== undefined
    setOwnMark()
    return this
  }

  /** recordings.db has been replaced, and has rows that queries of the damaged one missed. */
  forgetQueries(): void {
    this.#rows.forgetQueries()
    this.#kernel.views.touch('panes')
  }

  get(idOrName: string): Pane | undefined {
    return this.#rows.get(idOrName)
  }

  require(idOrName: string): Pane {
    return this.#rows.require(idOrName)
  }

  byKey(key: string): Pane | undefined {
    return this.#rows.byKey(key)
  }

  byId(id: string): Pane | undefined {
    return this.#rows.byId(id)
  }

  /** The panes that are not closed, as far back as the window and Needs you look. */
  recent(): Pane[] {
    return this.#rows.recent()
  }

  /** Every pane that is not closed, but for chores. */
  list(): Pane[] {
    return this.#rows.recent(Infinity).filter((pane) => !isChore(pane))
  }

  since(moment: number): Pane[] {
    return this.#rows.since(moment)
  }

  ofRun(run: string): Pane[] {
    return this.#rows.ofRun(run)
  }

  /** A task's id is RUN/NAME. */
  ofTask(task: string): Pane[] {
    return this.ofRun(task.slice(0, task.indexOf('/'))).filter((pane) => pane.task === task)
  }

  live(): Pane[] {
    return this.#rows.live()
  }

  /** This reads the whole history. */
  all(): Pane[] {
    return this.#rows.all()
  }

  /** The environment for anything that the host starts outside a pane. */
  async environment(extra: Environment = {}): Promise<Environment> {
    return { ...(await this.#inherited), ...extra }
  }

  /** From here on, a pane of a run gets that run's environment, whoever starts, restarts or resumes it. */
  useRunEnvironments(requireRunEnvironment: (run: string) => Promise<Environment>): void {
    this.#requireRunEnvironment = requireRunEnvironment
  }

  /** The environment that the developer gave a live pane, or the pane that started it. No pane can choose it. */
  async getInheritedEnvironment(id: string): Promise<Environment> {
    const pane = this.require(id)
    if (pane.started_by) return this.getInheritedEnvironment(pane.started_by)
    return (
      (await this.#findRunEnvironment(runOf(pane))) ??
      (await this.host.findEnvironment(getPaneEnvironmentKey(pane.id))) ??
      this.environment()
    )
  }

  async start({ environment, env: extra, account, ...spec }: PaneStart): Promise<Pane> {
    const earlier = spec.key === undefined ? undefined : this.byKey(spec.key)
    if (earlier) return earlier
    const { command, cwd, env } = await this.prepare({ ...spec, environment, env: extra, account })
    const { id } = await this.#whileStarting(
      this.host.call('start', {
        ...spec,
        command,
        cwd,
        env,
        name: spec.name ?? spec.agent ?? programName(command[0] ?? ''),
        exact_name: spec.exact_name ?? false,
        size: spec.size ?? DEFAULT_SIZE,
        roles: spec.roles ?? (isChore(spec) ? [] : ['drafter']),
      }),
    )
    if (!spec.task && !spec.run) await this.#keepEnvironment(id, environment)
    return this.require(id)
  }

  /** Starts an exited pane again under its id. Outside a run, it inherits `again.environment` or the host's. */
  async restart(
    id: string,
    again: Partial<Pick<PaneStart, 'command' | 'cwd' | 'env' | 'environment' | 'account'>> = {},
  ): Promise<Pane> {
    const pane = this.require(id)
    if (pane.imported) throw new Refusal(`The pane "${pane.name}" was imported, so it has nothing to run.`)
    const environment = (await this.#findRunEnvironment(runOf(pane))) ?? again.environment
    const { command, cwd, env } = await this.prepare({
      ...pane,
      ...again,
      environment,
      command: again.command ?? pane.command,
      cwd: again.cwd ?? pane.cwd,
    })
    await this.#whileStarting(this.host.call('restart', { id: pane.id, command, cwd, env }))
    if (!runOf(pane)) await this.#keepEnvironment(pane.id, environment)
    return this.require(pane.id)
  }

  /** What a pane would run, and where and with what. Refuses what could not start. */
  async prepare(
    spec: Pick<PaneStart, 'agent' | 'command' | 'cwd' | 'environment' | 'env' | 'account' | 'task'>,
  ) {
    const cwd = realFolder(spec.cwd)
    const environment = (await this.#findRunEnvironment(spec.task?.split('/')[0])) ?? spec.environment
    const inherited = applyAccountVariables(
      environment ? withoutLeaks(environment) : await this.#inherited,
      spec.account,
    )
    const env = paneEnvironment(inherited, [this.#bin], { ...spec.env, FLOCK_HOME: this.#kernel.home.root })
    // Terminals on macOS start a login shell, and profiles there count on it.
    const shell = () => [
      env.SHELL || userInfo().shell || 'sh',
      ...(process.platform === 'darwin' ? ['-l'] : []),
    ]
    const command =
      spec.command.length > 0 || spec.agent ? spec.command : WINDOWS ? defaultShell(env) : shell()
    const fitted = this.outfit({ agent: spec.agent, command, env })
    checkCommand(fitted.command, cwd, fitted.env)
    return { command: fitted.command, cwd, env: fitted.env }
  }

  async write(id: string, text: string): Promise<void> {
    await this.host.call('write', { id: this.require(id).id, text })
  }

  async read(idOrName: string, { all = false } = {}): Promise<string> {
    const { id } = this.require(idOrName)
    if (!all) return this.host.call('screen', { id })
    await this.host.call('flush', { id })
    const history = await this.reader.history(id)
    // A pane that is not recorded still has its screen.
    return history || this.read(id)
  }

  async close(idOrName: string): Promise<Pane> {
    const { id } = this.require(idOrName)
    await this.host.call('close', { id })
    return this.require(id)
  }

  async pause(...panes: string[]): Promise<void> {
    await this.host.call('pause', { ids: panes.map((pane) => this.require(pane).id) })
  }

  async resume(...panes: string[]): Promise<void> {
    await this.host.call('resume', { ids: panes.map((pane) => this.require(pane).id) })
  }

  /** Resolves with a pane as soon as something is true of it. Rejects if `signal` aborts first. */
  until(idOrName: string, holds: (pane: Pane) => boolean, signal = this.#kernel.closing): Promise<Pane> {
    return new Promise((resolve, reject) => {
      const now = this.require(idOrName)
      if (holds(now)) return resolve(now)
      signal.throwIfAborted()
      const abort = () => (stop(), reject(signal.reason))
      const stop = this.changed.on((pane) => {
        if (pane.id !== now.id || !holds(pane)) return
        stop()
        signal.removeEventListener('abort', abort)
        resolve(pane)
      })
      signal.addEventListener('abort', abort, { once: true })
    })
  }

  exited(id: string, signal?: AbortSignal): Promise<Pane> {
    return this.until(id, ({ state }) => state === 'exited', signal)
  }

  /** Says who is at the other end of a socket, by what the system knows and not by what the caller says. */
  readonly placeCaller = async (socket: Socket): Promise<Caller> => {
    const pid = peerPid(socket)
    await Promise.allSettled(this.#starting)
    const pane = pid ? this.#ownerOf(pid, [process.pid, this.host.pid]) : undefined
    if (pane) return { kind: 'pane', pane }
    if (pid && isStillPeer(socket, pid)) return OPERATOR
    throw new Refusal('Flock cannot tell which process is calling.')
  }

  async #findRunEnvironment(run: string | null | undefined): Promise<Environment | undefined> {
    return run ? this.#requireRunEnvironment?.(run) : undefined
  }

  async #keepEnvironment(id: string, environment: Environment | undefined): Promise<void> {
    this.host.keepEnvironment(getPaneEnvironmentKey(id), environment ?? (await this.#inherited))
  }

  #ownerOf(pid: number, spared: number[]): string | undefined {
    return ownership(this.live(), spared, processInfo, (mark) => this.#rows.byMark(mark)?.id)(pid)
  }

  /** A pane's first act may be to call the host, before the host has heard that it exists. */
  #whileStarting<T>(start: Promise<T>): Promise<T> {
    this.#starting.add(start)
    return start.finally(() => this.#starting.delete(start))
  }

  #mirror(panes: Pane[]): void {
    // One pane may have changed several times.
    const latest = new Map<string, Pane>()
    const moved: Pane[] = []
    for (const pane of panes) {
      if ((latest.get(pane.id) ?? this.#rows.held(pane.id))?.state !== pane.state) moved.push(pane)
      latest.set(pane.id, pane)
    }
    for (const pane of [...latest.values()].sort(byStart)) this.#rows.put(pane)
    this.#kernel.views.touch('panes')
    for (const { id, name, state, exit_code, state_since } of moved) {
      this.#kernel.events.emit({ type: 'pane.state', at: state_since, pane: id, name, state, exit_code })
    }
    for (const pane of panes) this.changed.emit(pane)
  }
}
