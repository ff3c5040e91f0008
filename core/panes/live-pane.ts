import type { AgentStatus } from '../api/agent-status.ts'
import { untilNext, type Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Pane, Size, TerminalTheme } from '../api/panes.ts'
import { Refusal } from '../api/refusal.ts'
import type { Recorder } from '../recording/recorder.ts'
import { FreshWords } from '../terminal/fresh-words.ts'
import { Screen, SCROLLBACK_ROWS } from '../terminal/screen.ts'
import { DepositLines } from './deposit-lines.ts'
import { missedReset, ModeOwner } from './mode-owner.ts'
import { SIGNAL_TIMEOUT_MS } from './process-tree.ts'
import { Intake } from './intake.ts'
import { FULL_READ_BYTES, Pty, type Launch } from './pty.ts'
import { answerQueries, QUERY, schemeReport } from './responder.ts'
import type { Rounds } from './rounds.ts'
import { SystemPty } from './system-pty.ts'
import { commandLine, currentFolder } from './system.ts'
import type { Typing } from './typing.ts'
import type { Snapshot, Viewed, Viewers } from './viewers.ts'

/**
 * Parsing in batches costs a fraction of parsing each read. Viewers get output at once all the same.
 * With the wait for the clock's next beat, a batch lasts about 100 ms.
 */
const BATCH_MS = 80
/** How often the screen of an unattended agent is brought up to date, while it says nothing new. */
const SPINNING_MS = 1000
/** In a flood, parsing this much at a time keeps another pane's echo waiting for about a millisecond. */
const BATCH_BYTES = 16 * 1024
/** While the developer types in another pane, a flood gets this much in a turn. */
const YIELD_BYTES = 32 * 1024
/** After input, whoever gave it waits for what follows. */
const ATTENDED_MS = 2000
const REPORT = '\x1b]7501;'
/** The start of a character, or else of an escape sequence, at the end of some output. */
const UNFINISHED = [/[\xc2-\xf4][\x80-\xbf]{0,2}$/, /\x1b[^\x1b]*$/]

/** What a live pane needs of the pane host. */
export interface Surroundings {
  clock: Clock
  rounds: Rounds
  record(screen: Screen): Recorder
  viewers: Viewers
  theme(): TerminalTheme
  row(): Pane
  /** Stores a change to the pane's row, and tells the host. */
  update(change: Partial<Pane>): void
  typing: Typing
  activity(amount: number): void
  observed(observation: unknown): void
}

/** A running program, with the screen that it paints and the recording of it. */
export class LivePane implements Viewed {
  readonly id: string
  readonly screen: Screen
  readonly recorder: Recorder
  /** The screen has taken in new output. It is heard at most once in `BATCH_MS`. */
  readonly screenChanged = new Emitter()
  /** Gives the exit code, after the last output has been parsed. */
  readonly exited = new Emitter<number>()
  lastKeyAt = -Infinity
  lastEnterAt = -Infinity
  readonly #around: Surroundings
  readonly #pty: Pty
  readonly #intake: Intake
  readonly #words = new FreshWords()
  readonly #deposits: DepositLines
  readonly #modeOwner: ModeOwner
  /** Why the program has to wait. */
  readonly #holds = new Set<'viewer' | 'typing'>()
  #isRowFrozen = false
  #inputAt = -Infinity
  #batchBytes = 0
  #unparsed = ''
  #unfinished = ''
  #batch: { soon: boolean; cancel(): void } | undefined

  constructor(id: string, launch: Launch, around: Surroundings) {
    this.id = id
    this.#around = around
    this.#pty = new SystemPty(
      launch,
      (bytes) => this.#hear(bytes),
      (code) => this.#exit(code),
    )
    this.#intake = new Intake(this.#pty, around.rounds, around.clock, {
      receive: (bytes) => this.#receive(bytes),
      visited: (bytes) => this.#visited(bytes),
    })
    this.screen = new Screen(launch.size)
    this.#modeOwner = new ModeOwner(this.#pty)
    this.#deposits = new DepositLines(around.observed)
    this.recorder = around.record(this.screen)
    this.recorder.found.on(({ amount }) => amount > 0 && around.activity(amount))
    answerQueries(this.screen, around.theme, (text) => this.answer(text))
  }

  get pid(): number {
    return this.#pty.pid
  }

  /** An agent that no one watches or types to. Any other program's output keeps its exact times. */
  get unattended(): boolean {
    const { agent, state } = this.row.status ?? {}
    const awaited = Math.abs(this.#around.clock.now() - this.#inputAt) < ATTENDED_MS
    return agent !== undefined && state !== 'unknown' && !awaited && !this.#around.viewers.any
  }

  get row(): Pane {
    return this.#around.row()
  }

  /** The leader of the job that has the terminal. */
  foreground(): { pid: number; command: string[] } {
    const pid = this.#pty.foreground
    return { pid, command: commandLine(pid) }
  }

  /** The process group that has the terminal. */
  get job(): number {
    return this.#pty.foreground
  }

  setStatus(status: AgentStatus): void {
    if (this.#isRowFrozen) return
    if (status.state !== this.row.status?.state) this.#words.forget()
    this.#around.update({ status })
  }

  /** Keeps the row as it is before Flock ends the processes, so that their exit is not taken for the developer's. */
  freezeRow(): void {
    if (this.#isRowFrozen) return
    this.parse()
    this.#endBatch()
    this.#isRowFrozen = true
    const { agent, status } = this.row
    if (agent ?? status?.agent) this.#around.update({ last_screen_at: this.recorder.markTime() })
  }

  /** Writes on Flock's own account, which does not count as a keystroke. */
  write(text: string): void {
    this.input(Buffer.from(text), false)
  }

  /** Answers a terminal query. */
  answer(text: string): void {
    this.#intake.hurry()
    this.#pty.answer(text)
  }

  input(bytes: Buffer, byHand: boolean): void {
    this.#inputAt = this.#around.clock.now()
    this.#words.forget()
    this.#intake.hurry()
    this.#pty.write(bytes)
    const text = bytes.toString()
    this.recorder.typed(text)
    if (!byHand) return
    this.lastKeyAt = Date.now()
    if (text.endsWith('\r')) this.lastEnterAt = this.lastKeyAt
    this.#around.typing.typedIn(this.id)
    this.holdOutput(false, 'typing')
    if (!/[\r\n]/.test(text)) return
    // A command may work hard and print nothing, and the host should measure it all the same.
    this.#around.activity(0)
    this.parse()
    if (!this.screen.alternate) this.#deposits.forget()
  }

  resize(size: Size): void {
    if (size.cols === this.screen.size.cols && size.rows === this.screen.size.rows) return
    this.parse()
    this.screen.resize(size)
    this.#pty.resize(size)
    this.#around.viewers.resized(size)
    this.#around.update({ size })
  }

  holdOutput(held: boolean, why: 'viewer' | 'typing' = 'viewer'): void {
    if (held) this.#intake.hurry()
    if (held) this.#holds.add(why)
    else if (!this.#holds.delete(why)) return
    this.#pty.holdOutput(this.#holds.size > 0)
  }

  /** Closes the terminal, which reaches another user's process too, and waits for the program to exit. */
  hangUp(): Promise<void> {
    this.#pty.close()
    return new Promise((resolve, reject) => {
      const outlived = () => reject(new Refusal(`Process ${this.pid} of "${this.row.name}" cannot be ended.`))
      const timer = setTimeout(outlived, SIGNAL_TIMEOUT_MS)
      this.exited.on(() => resolve(clearTimeout(timer)))
    })
  }

  themeChanged(): void {
    this.parse()
    if (this.screen.modes.colorSchemeUpdates) this.answer(schemeReport(this.#around.theme()))
  }

  snapshot(): Snapshot {
    this.#intake.hurry()
    this.parse()
    return { ...this.screen.size, data: this.screen.keyframe(SCROLLBACK_ROWS), unfinished: this.#unfinished }
  }

  /** Brings the screen up to date with all output so far. Call it before a look that must be fresh. */
  parse(): void {
    if (this.#intake.fetch()) this.#openBatch()
    this.#parse()
  }

  #parse(): void {
    const text = this.#unparsed
    if (!text) return
    this.#unparsed = ''
    this.screen.write(Buffer.from(text, 'latin1'))
    this.recorder.parsed()
    this.#deposits.write(text)
    const tail = this.screen.atSafeCut ? '' : (this.#unfinished + text).slice(-4096)
    this.#unfinished = UNFINISHED.map((pattern) => pattern.exec(tail)?.[0]).find(Boolean) ?? ''
  }

  /** Hands the recording all output so far, with its new lines. */
  flush(): void {
    this.parse()
    this.recorder.catchUp()
  }

  #hear(bytes: string): void {
    // Reading on saves a flood most of its turns of the event loop, which keys need to be short.
    if (bytes.length >= FULL_READ_BYTES && !this.#around.typing.isElsewhere(this.id))
      bytes += this.#pty.drain(2 * BATCH_BYTES)
    this.#receive(bytes)
    const { unattended } = this
    this.#openBatch(this.#batch?.soon || !unattended || this.#matters(bytes))
    this.#intake.heard(bytes.length, unattended && this.#holds.size === 0)
  }

  #visited(bytes: string): void {
    if (this.#matters(bytes)) this.#endBatch()
    else this.#openBatch(false)
  }

  /** Whether output may be more than a spinner or a blink. A dialog comes with new words or with a report. */
  #matters(bytes: string): boolean {
    return this.#words.saysMore(bytes) || bytes.includes(REPORT)
  }

  #openBatch(soon = true): void {
    if (this.#batch && (this.#batch.soon || !soon)) return
    const { clock } = this.#around
    this.#batch?.cancel()
    const ms = soon ? BATCH_MS : untilNext(clock, SPINNING_MS)
    this.#batch = { soon, cancel: clock.after(ms, () => this.#endBatch()) }
  }

  #receive(bytes: string): void {
    if (this.#modeOwner.died()) {
      this.#intake.hurry()
      this.#parse()
      bytes += this.#pty.drain()
      bytes = missedReset(this.screen.modes, bytes) + bytes
    }
    this.#modeOwner.see(bytes)
    this.#around.viewers.output(bytes)
    this.recorder.output(Buffer.from(bytes, 'latin1'))
    this.#unparsed += bytes
    if (this.#unparsed.length >= BATCH_BYTES || QUERY.test(bytes)) this.#parse()
    this.#batchBytes += bytes.length
    if (this.#batchBytes < YIELD_BYTES || !this.#around.typing.isElsewhere(this.id)) return
    this.#parse()
    this.holdOutput(true, 'typing')
    this.#around.typing.awaitTurn(this.id, () => {
      this.#batchBytes = 0
      this.holdOutput(false, 'typing')
    })
  }

  #endBatch(): void {
    this.#batch?.cancel()
    this.#batch = undefined
    this.#batchBytes = 0
    this.#parse()
    this.#deposits.look(() => this.screen.text())
    this.screenChanged.emit()
    this.#trackShellDirectory()
  }

  /** A crash or a power cut gives no warning, so the directory is stored after each batch that follows a `cd`. */
  #trackShellDirectory(): void {
    const { purpose, cwd, shell_cwd = cwd } = this.row
    const directory = purpose === 'shell' && !this.#isRowFrozen && currentFolder(this.pid)
    if (directory && directory !== shell_cwd) this.#around.update({ shell_cwd: directory })
  }

  #exit(code: number): void {
    this.#intake.hurry()
    this.#endBatch()
    this.recorder.close()
    this.exited.emit(code)
    this.screen.dispose()
  }
}
