import type { AgentState, AgentStatus, Explanation, TurnHint } from '../api/agent-status.ts'
import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Screen } from '../terminal/screen.ts'
import { Dialogs } from './dialogs.ts'
import { failureOf, UNKNOWN_CAUSE } from './failure.ts'
import { captureFrame } from './frame.ts'
import type { Manifest } from './manifest.ts'
import type { Menu } from './menu.ts'
import { hearNotices } from './notices.ts'
import { readFrame, titleSaysWorking, type Reading } from './reading.ts'
import { Reports, type Report } from './reports.ts'
import { Turns } from './turns.ts'
import { judge, sees, type Verdict } from './verdict.ts'

/** However fast output comes, the screen is read no more often than this. */
const LOOK_MS = 100
/** A `starting` rule may also fit a sparse screen that a user has chosen, so it counts only this long, or until work. */
const START_UP_MS = 60_000

/** What the latest look saw, settled or not. Keys are sent on the strength of this alone. */
export interface Sight {
  /** It agrees with the status. */
  settled: boolean
  takes_input: boolean
  /** Undefined where Flock has no rule for the input box. */
  draft?: string
  menu?: Menu
  /** The option of that menu which only closes it. */
  dismiss?: string
}

export interface DetectorOptions {
  /** Asked at each look: the agent in the foreground, if there is one. */
  agent(): Manifest | undefined
  /** Asked at each look: the process group in the foreground. */
  job?(): number
  /** Gives the screen any output that is still held back. */
  flush?(): void
}

function sameStatus(a: AgentStatus, b: AgentStatus): boolean {
  for (const key in a) {
    const [one, other] = [a[key as keyof AgentStatus], b[key as keyof AgentStatus]]
    if (one !== other && JSON.stringify(one) !== JSON.stringify(other)) return false
  }
  return true
}

/** The status of one pane, as a function of its output and the clock. It runs no timer while both rest. */
export class Detector {
  readonly changed = new Emitter<AgentStatus>()
  readonly looked = new Emitter()
  status: AgentStatus
  closed = false
  sight: Sight = { settled: false, takes_input: false }
  readonly #screen: Screen
  readonly #clock: Clock
  readonly #options: DetectorOptions
  readonly #reports = new Reports()
  readonly #dialogs = new Dialogs()
  readonly #turns = new Turns()
  #agent: Manifest | undefined
  #startedBy: number
  /** `screen.scrolled` when the agent started. */
  #initialScroll = 0
  #reading: Reading | undefined
  #verdict = judge(undefined, undefined)
  /** How long that verdict has held. */
  #since: number
  /** Work was signalled since the last look, and may be over already. */
  #worked = false
  /** Some report came since the last look, so it may be from the job that has the pane now. */
  #reported = false
  #probed = false
  #hasRested = false
  #published = false
  #job: number | undefined
  #notice: AgentStatus['notice']
  #timer: { at: number; cancel(): void } | undefined

  constructor(screen: Screen, clock: Clock, options: DetectorOptions) {
    this.#screen = screen
    this.#clock = clock
    this.#options = options
    this.#agent = options.agent()
    this.#startedBy = clock.now() + START_UP_MS
    this.#since = clock.now()
    const unread = { state: 'unknown', takes_input: false, draft: false, background: false } as const
    this.status = { ...unread, agent: this.#agent?.name, since: clock.now() }
    this.#listen()
  }

  get turnsBegun(): number {
    return this.#turns.begun
  }

  /** Says that the screen may have changed. */
  touch(): void {
    this.#lookAt(this.#clock.now() + LOOK_MS)
  }

  /** Says that a turn is under way, though none of its work was seen. */
  beginTurn(): void {
    this.#turns.work(this.#clock.now())
  }

  hint(hint: TurnHint): void {
    this.#turns.hint(hint, this.#clock.now())
    this.touch()
  }

  /** Reads the screen at once, with all output so far. */
  look(): Sight {
    if (!this.closed) this.#options.flush?.()
    return this.read()
  }

  /** Reads a screen that has just been brought up to date. */
  read(): Sight {
    if (this.closed) return this.sight
    this.#cancelLook()
    const now = this.#clock.now()
    this.#follow(this.#options.agent(), now)
    const rules = this.#agent?.detect
    const report = this.#report
    if (this.status.state === 'working') this.#startedBy = 0
    const reading =
      rules &&
      readFrame(
        rules,
        captureFrame(this.#screen, rules.side_panel, this.#initialScroll),
        now < this.#startedBy,
      )
    this.#reading = reading
    if (reading?.starting) this.#lookAt(this.#startedBy)
    // A title beside an agent that has rested with no report may be a leftover of its shell.
    const maySignalTurn = this.#probed || (this.#screen.title !== '' && !this.#hasRested)
    const verdict = judge(report, reading, maySignalTurn)
    // Work that came and went between two looks is shown all the same.
    const glimpsed = this.#worked && verdict.state !== 'blocked' && verdict.state !== 'working'
    const holds = verdict.state === this.#verdict.state && !this.#worked
    if (this.#worked) this.#dialogs.forget()
    this.#verdict = verdict
    this.#since = holds ? Math.min(now, this.#since) : now
    this.#worked = false

    const settles_at = this.#since + verdict.settle_ms
    const settled = now >= settles_at
    const state = settled ? this.#settle(verdict, now) : glimpsed ? 'working' : this.status.state
    if (!settled) this.#lookAt(settles_at)
    const open = rules?.input ? reading?.input !== undefined : rules !== undefined && report !== undefined
    const resting = verdict.state === 'idle' || (verdict.state === 'failed' && !reading?.working)
    this.sight = {
      settled,
      takes_input: settled && resting && open && !reading?.blocked,
      dismiss: reading?.held?.dismiss,
      draft: reading?.input?.draft,
      menu: verdict.state === 'working' ? undefined : reading?.blocked?.menu,
    }
    this.#publish(state, settled, now)
    this.looked.emit()
    return this.sight
  }

  explain(): Explanation {
    this.look()
    const { held, blocked, working, background, input } = this.#reading ?? {}
    const { last, because } = this.#turns
    const evidence = [
      this.#verdict.because,
      ...[held, blocked, working, background].map((rule) => rule && sees(rule)),
      input && `The input box ${input.draft ? 'holds a draft' : 'is empty'}.`,
      this.#agent && `The rules are those for ${this.#agent.label}.`,
      because &&
        `Turn ${last?.count} ${last?.outcome === 'interrupted' ? 'was ' : ''}${last?.outcome}: ${because}.`,
    ]
    return {
      state: this.status.state,
      status: this.status,
      evidence: [...new Set(evidence)].filter((line): line is string => !!line),
    }
  }

  /** The program has exited. */
  close(): void {
    this.#cancelLook()
    this.closed = true
    this.sight = { settled: false, takes_input: false }
    this.looked.emit()
  }

  #cancelLook(): void {
    this.#timer?.cancel()
    this.#timer = undefined
  }

  /** An agent's progress bar and its shell's marks say nothing of its turns. */
  get #report(): Report | undefined {
    if (!this.#agent) return this.#reports.any
    const { status } = this.#reports
    return status && this.#agent.detect.reports_background?.test(status.message) ? undefined : status
  }

  #lookAt(at: number): void {
    if (this.#timer && this.#timer.at <= at) return
    this.#cancelLook()
    this.#timer = { at, cancel: this.#clock.after(at - this.#clock.now(), () => this.look()) }
  }

  #listen(): void {
    const screen = this.#screen
    const reported = (hear: () => void) => {
      const first = this.#agent && !this.#reports.status
      hear()
      this.#reported = true
      const report = this.#report
      // What looked like work before an agent first says that it is idle was its start-up.
      if (first && report?.state === 'idle') this.#turns.abandon(false, this.#clock.now())
      if (report?.state === 'working') this.#work()
      else if (report) this.#turns.report(report)
    }
    screen.onOsc(7501, (data) => {
      this.#probed ||= data === '?'
      reported(() => this.#reports.hearStatus(data))
    })
    screen.onOsc(133, (data) => reported(() => this.#reports.hearMark(data)))
    screen.onOsc(
      9,
      (data) => data.startsWith('4;') && reported(() => this.#reports.hearProgress(data.slice(2))),
    )
    const now = () => this.#clock.now()
    hearNotices(screen, now, (text) => {
      if (!this.#agent) this.#notice = { count: (this.#notice?.count ?? 0) + 1, text, at: now() }
    })
    screen.titled.on((title) => {
      if (this.#agent && !this.#report && titleSaysWorking(this.#agent.detect, title)) this.#work()
    })
  }

  #work(): void {
    this.#turns.work(this.#clock.now())
    this.#worked = true
  }

  #follow(agent: Manifest | undefined, now: number): void {
    const job = agent && this.#agent ? this.#job : this.#options.job?.()
    // A program that was killed has left its last report standing.
    if (job !== this.#job && !this.#agent && !this.#reported) this.#reports.forgetProgram(agent !== undefined)
    this.#job = job
    this.#reported = false
    if (agent?.name !== this.#agent?.name) {
      this.#turns.abandon(this.#agent !== undefined, now)
      if (this.#agent) this.#reports.forgetProgram(true)
      this.#worked = false
      this.#startedBy = now + START_UP_MS
      this.#initialScroll = this.#screen.scrolled
      this.#hasRested = false
      // Nothing that was true of the last program holds for this one, so there is nothing to wait out.
      this.#verdict = judge(undefined, undefined)
      this.#since = -Infinity
    }
    this.#agent = agent
  }

  #settle({ state }: Verdict, now: number): AgentState {
    if (state === 'working') this.#turns.work(now)
    if (this.#reading?.held) this.#turns.hold(this.#reading.held, now)
    if (state !== 'idle') return state
    this.#hasRested = true
    const from_dialog = this.status.state === 'blocked' && this.#agent !== undefined
    const reports_done = this.#agent?.detect.reports_done ?? false
    const yet_to_report = this.#probed && !this.#reports.status
    this.#turns.rest({ reading: this.#reading, from_dialog, reports_done, yet_to_report }, now)
    const report = this.#report
    if (report?.state === 'error' && report.via !== 'OSC 133') {
      this.#turns.failure ??= failureOf(report.message || UNKNOWN_CAUSE, now)
    }
    return this.#turns.failure ? 'failed' : 'idle'
  }

  #publish(state: AgentState, settled: boolean, now: number): void {
    const before = this.status
    const asks = state === 'blocked' || (state === 'failed' && this.sight.menu)
    const dialogNow = () => (asks ? this.#dialogs.see(this.sight.menu, this.#report, now) : undefined)
    const status: AgentStatus = {
      agent: this.#agent?.name,
      state,
      since: state === before.state ? before.since : now,
      takes_input: this.sight.takes_input,
      draft: this.sight.draft === undefined && !settled ? before.draft : Boolean(this.sight.draft),
      background: this.#reading?.background !== undefined || this.#reports.background,
      dialog: !settled && state === before.state ? before.dialog : dialogNow(),
      failure: state === 'failed' ? (this.#turns.failure ?? before.failure) : undefined,
      turn: this.#turns.last,
      notice: this.#notice,
    }
    if (!status.dialog) this.#dialogs.forget()
    if (this.#published && sameStatus(status, before)) return
    this.#published = true
    this.status = status
    this.changed.emit(status)
  }
}
