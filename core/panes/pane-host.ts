import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Pane, TerminalTheme } from '../api/panes.ts'
import { Refusal } from '../api/refusal.ts'
import { PaneTable } from '../recording/pane-table.ts'
import type { RecordingReader } from '../recording/reader.ts'
import type { RecordingWriter, SavedPane } from '../recording/writer.ts'
import { Screen, SCROLLBACK_ROWS } from '../terminal/screen.ts'
import type { Environment } from './environment.ts'
import { LivePane } from './live-pane.ts'
import { PaneRows, stateOf } from './pane-rows.ts'
import { continueTree, endTrees, processTrees, stopTrees } from './process-tree.ts'
import { NO_PANE_STARTS, type Activity, type Observed, type PaneSpec } from './protocol.ts'
import { DEFAULT_THEME } from './responder.ts'
import { Rounds } from './rounds.ts'
import { newMark } from './system.ts'
import { Typing } from './typing.ts'
import { Viewers, type Snapshot } from './viewers.ts'

/** Runs every pane of a data folder, and keeps their rows. */
export class PaneHost {
  readonly rows: PaneRows
  /** A program has started, and none of its output has been parsed yet. */
  readonly started = new Emitter<LivePane>()
  readonly changed = new Emitter<SavedPane>()
  readonly activity = new Emitter<Activity>()
  readonly observed = new Emitter<Observed>()
  readonly #recordings: RecordingWriter
  readonly #past: RecordingReader
  readonly #clock: Clock
  readonly #rounds: Rounds
  readonly #spared: () => number[]
  readonly #live = new Map<string, LivePane>()
  readonly #viewers = new Map<string, Viewers>()
  /** The processes that each pause stopped. */
  readonly #paused = new Map<string, number[]>()
  #pausing: Promise<unknown> = Promise.resolve()
  readonly #typing = new Typing()
  #theme = DEFAULT_THEME
  #stopping = false

  /** `spared` gives Flock's own processes, which belong to no pane even if one started them. */
  constructor(recordings: RecordingWriter, past: RecordingReader, clock: Clock, spared: () => number[]) {
    this.#recordings = recordings
    this.#past = past
    this.#clock = clock
    this.#rounds = new Rounds(clock)
    this.#spared = spared
    this.rows = new PaneRows(new PaneTable(() => recordings.database, recordings.retryAfterRepair))
    recordings.listHeldPanes = () => this.rows.listHeld()
    this.rows.load()
  }

  /** Settles the panes that an earlier pane host took with it, and ends what is left of them. */
  async recover(): Promise<void> {
    const lost = this.rows.live()
    for (const { id, closed } of lost) this.#update(id, { exited_at: Date.now(), interrupted: !closed })
    await this.#end(lost.map(({ id }) => id))
  }

  live(id: string): LivePane {
    const pane = this.#live.get(id)
    if (!pane) throw new Refusal(`The pane "${this.rows.require(id).name}" has exited.`)
    return pane
  }

  /** No one has typed in this live pane just now, or looks at it. */
  unattended(id: string): boolean {
    return this.#live.get(id)?.unattended ?? false
  }

  viewers(id: string): Viewers {
    const remove = () => void this.#viewers.delete(id)
    return this.#viewers.getOrInsertComputed(id, () => new Viewers(() => this.#snapshot(id), remove))
  }

  start({ env, exact_name, ...spec }: PaneSpec): string {
    const earlier = spec.key === undefined ? undefined : this.rows.byKey(spec.key)
    if (earlier) return earlier.id
    const id = this.rows.newId(spec.name)
    this.#launch({ ...spec, id, name: this.rows.nameFor(id, spec.name, exact_name) }, env)
    return id
  }

  async restart(id: string, command: string[], env: Environment, cwd?: string): Promise<void> {
    if (!this.#live.has(id)) await this.#end([id])
    const pane = this.rows.require(id)
    if (this.#live.has(id)) throw new Refusal(`The pane "${pane.name}" is still running.`)
    this.#launch(
      { ...pane, command, cwd: cwd ?? pane.cwd, name: this.rows.nameFor(id, pane.name, false) },
      env,
    )
  }

  rename(id: string, name: string): void {
    this.#update(id, { name: this.rows.nameFor(id, name, true) })
  }

  screenText(id: string): string {
    const pane = this.#live.get(id)
    pane?.parse()
    return pane ? pane.screen.text() : this.#lastScreen(id, (screen) => screen.text())
  }

  flush(id?: string): void {
    for (const pane of this.#live.values()) if (pane.id === (id ?? pane.id)) pane.flush()
    this.#recordings.flush()
  }

  setRecorded(id: string, recorded: boolean): void {
    const pane = this.live(id)
    pane.parse()
    pane.recorder.setEnabled(recorded)
    this.#update(id, { unrecorded: !recorded })
  }

  setTheme(theme: TerminalTheme): void {
    if (JSON.stringify(theme) === JSON.stringify(this.#theme)) return
    this.#theme = theme
    for (const pane of this.#live.values()) pane.themeChanged()
  }

  pause(ids: string[]): Promise<void> {
    return this.#inTurn(async () => {
      const running = () => ids.filter((id) => this.#live.has(id) && !this.#paused.has(id))
      const { stopped, stubborn } = await stopTrees(this.#look(running()))
      for (const id of running().filter((candidate) => !stubborn.has(candidate))) {
        this.#paused.set(id, stopped.get(id) ?? [])
        this.#update(id)
      }
      const causes = [...stubborn].map(
        ([id, pid]) =>
          `"${this.rows.require(id).name}" was left running, because process ${pid} cannot be stopped.`,
      )
      if (causes.length > 0) throw new Refusal(causes.join(' '))
    })
  }

  resume(ids: string[]): Promise<void> {
    return this.#inTurn(() => {
      for (const id of ids) {
        continueTree(this.#paused.get(id) ?? [])
        if (this.#paused.delete(id)) this.#update(id)
      }
    })
  }

  async close(id: string): Promise<void> {
    this.#update(id, { closed: true })
    await this.#end([id])
  }

  /** Ends every process of every pane. Those that were running can be restarted. */
  async stop(): Promise<void> {
    for (const pane of this.#live.values()) pane.freezeRow()
    this.#stopping = true
    await this.#end(this.rows.all().map(({ id }) => id))
  }

  save(pane: Pane, when: 'soon' | 'now' = 'now'): void {
    this.rows.put(pane)
    this.changed.emit({ pane, cursor: this.#recordings.savePane(pane, when) })
  }

  #launch(spec: Omit<PaneSpec, 'env' | 'exact_name'> & { id: string }, env: Environment): void {
    if (this.#stopping) throw new Refusal('Flock is stopping.')
    const { id, command, cwd, size } = spec
    const mark = newMark()
    const now = Date.now()
    const row: Pane = {
      ...spec,
      pid: 0,
      mark,
      state: 'unknown',
      state_since: now,
      status: undefined,
      shell_cwd: undefined,
      last_screen_at: undefined,
      started_at: now,
      exited_at: null,
      exit_code: null,
      interrupted: false,
      closed: false,
    }
    // A pane that the next pane host knew nothing of would keep its processes, and lose its id and its key.
    const failure = this.#recordings.reservePane(row)
    if (failure) throw new Refusal(`${NO_PANE_STARTS}, because ${failure}.`)
    const viewers = this.viewers(id)
    let pane: LivePane
    try {
      pane = new LivePane(
        id,
        { command, cwd, size, mark, env: { ...env, FLOCK_PANE: id } },
        {
          clock: this.#clock,
          rounds: this.#rounds,
          record: (screen) => this.#recordings.record(id, screen, { enabled: !spec.unrecorded }),
          viewers,
          theme: () => this.#theme,
          row: () => this.rows.require(id),
          update: (change) => this.#update(id, change),
          typing: this.#typing,
          activity: (amount) => this.activity.emit({ pane: id, amount }),
          observed: (observation) => this.observed.emit({ pane: id, observation }),
        },
      )
    } catch (error) {
      if (!viewers.any) this.#viewers.delete(id)
      this.save({ ...row, state: 'exited', exited_at: now, interrupted: true })
      throw error
    }
    this.#live.set(id, pane)
    this.save({ ...row, pid: pane.pid })
    this.started.emit(pane)
    pane.exited.on((code) => {
      this.#live.delete(id)
      this.#paused.delete(id)
      viewers.exited()
      const interrupted = this.#stopping && !pane.row.closed
      this.#update(id, { exited_at: Date.now(), exit_code: interrupted ? null : code, interrupted })
    })
    viewers.started(pane)
  }

  #update(id: string, change: Partial<Pane> = {}): void {
    // An agent's exit screen must not replace the status in which `stop` interrupted it.
    if (change.status && this.#stopping) return
    const before = this.rows.require(id)
    const pane = { ...before, ...change }
    const state = stateOf(pane, this.#paused.has(id))
    const after = state === before.state ? pane : { ...pane, state, state_since: Date.now() }
    // A status is what was read from the output, so it can wait for the disk as long as that does.
    if (change.status) this.save(after, 'soon')
    else if (JSON.stringify(after) !== JSON.stringify(before)) this.save(after)
  }

  /** A resume that overtook its pause would leave the pane stopped. */
  #inTurn(act: () => void | Promise<void>): Promise<void> {
    const done = this.#pausing.then(act)
    this.#pausing = done.catch(() => {})
    return done
  }

  /** It finds the processes of these runs of the panes, and not those of a restart meanwhile. */
  #look(ids: string[]) {
    const panes = ids.map((id) => this.rows.require(id))
    return () => processTrees(panes, this.#spared())
  }

  async #end(ids: string[]): Promise<void> {
    if (ids.length === 0) return
    const running = ids.flatMap((id) => this.#live.get(id) ?? [])
    await endTrees(this.#look(ids))
    await Promise.all(running.filter((pane) => this.#live.get(pane.id) === pane).map((pane) => pane.hangUp()))
  }

  #snapshot(id: string): Snapshot {
    return (
      this.#live.get(id)?.snapshot() ??
      this.#lastScreen(id, (screen) => ({
        ...screen.size,
        data: screen.keyframe(SCROLLBACK_ROWS),
        unfinished: '',
      }))
    )
  }

  #lastScreen<T>(id: string, read: (screen: Screen) => T): T {
    const { size, last_screen_at } = this.rows.require(id)
    const screen =
      this.#recordings.retryAfterRepair(() => this.#past.screen(id, last_screen_at)) ?? new Screen(size)
    const result = read(screen)
    screen.dispose()
    return result
  }
}
