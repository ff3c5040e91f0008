import { LONG_COMMAND_MS, type Failure, type Turn, type TurnHint } from '../api/agent-status.ts'
import { failureOf, UNKNOWN_CAUSE } from './failure.ts'
import type { Reading } from './reading.ts'
import type { Report } from './reports.ts'

/** A hook is a process of its own, so its word can arrive this long after the turn that it announces. */
const LATE_HOOK_MS = 5000

/** On a busy machine an agent can come to rest this long before it draws its error. */
const LATE_ERROR_MS = 10_000

/** A failure hook that arrives later than this after the end of a turn is not about that turn. */
const LATE_FAILURE_HOOK_MS = 60_000

const HOOK_FAILED = "the agent's hook reported a failure"
const NO_SIGN = 'the work stopped with no sign of trouble'

interface OpenTurn {
  began_at: number
  /** The last line of the conversation before it. */
  line_before: string | undefined
  announced: boolean
  /** The first report after its work. A later one may only say that the result has been seen. */
  report?: Report
  hinted?: Turn['outcome']
}

export interface TurnEnd {
  reading: Reading | undefined
  /** It went from a dialog to rest with no work in between. */
  from_dialog: boolean
  reports_done: boolean
  /** It has asked whether it may report, and has not done so yet. */
  yet_to_report: boolean
}

/** Counts turns, and judges how each ended. */
export class Turns {
  last: Turn | undefined
  /** Why the last turn failed, until the next begins. */
  failure: Failure | undefined
  /** The evidence for the outcome of the last turn. */
  because = ''
  #open: OpenTurn | undefined
  /** A hook has announced a turn of which nothing has been seen yet. */
  #awaited = false
  #lastWasAnnounced = true
  /** The last turn failed before its hook said so, which is expected until this time. */
  #failureHookDueBy = -Infinity
  #restingLine: string | undefined
  /** The cause of the last failure, if it was taken from the screen. */
  #shownCause: string | undefined
  /** The program in the pane has not yet been at rest. */
  #starting = true

  /** How many turns have begun. The one that is open will end with this count. */
  get begun(): number {
    return (this.last?.count ?? 0) + Number(this.#open !== undefined)
  }

  work(now: number): void {
    this.#open ??= { began_at: now, line_before: this.#restingLine, announced: this.#awaited }
    this.#open.report = undefined
    this.#awaited = false
    this.failure = undefined
  }

  report(report: Report): void {
    if (this.#open && report.state !== 'working' && report.state !== 'blocked') this.#open.report ??= report
  }

  /** Hooks add a turn that was too short to be seen, and its outcome. A failure overrides the screen. */
  hint(hint: TurnHint, now: number): void {
    if (hint === 'failed' && now <= this.#failureHookDueBy) {
      // It is about the last turn, though a retry may have begun since.
      this.#failureHookDueBy = -Infinity
    } else if (hint !== 'started') {
      if (this.#awaited) this.work(now)
      if (!this.#open) return hint === 'failed' ? this.#failLastTurn(now) : undefined
      if (hint === 'failed' || (this.#open.hinted ?? 'finished') === 'finished') this.#open.hinted = hint
    } else if (this.#open) {
      Object.assign(this.#open, { announced: true, hinted: undefined })
    } else {
      this.#awaited = this.#lastWasAnnounced || now - (this.last?.ended_at ?? 0) > LATE_HOOK_MS
      this.#lastWasAnnounced = true
    }
  }

  /** The hook of a turn can arrive after the screen has shown its end. */
  #failLastTurn(now: number): void {
    if (!this.last || this.last.outcome === 'failed' || now - this.last.ended_at > LATE_FAILURE_HOOK_MS)
      return
    this.last = { ...this.last, outcome: 'failed' }
    this.because = HOOK_FAILED
    this.#shownCause = UNKNOWN_CAUSE
    this.failure = failureOf(this.#shownCause, now)
  }

  /** The pane has come to rest, which ends the turn if one is open. */
  rest(end: TurnEnd, now: number): void {
    const open = this.#open
    const starting = this.#starting
    this.#open = undefined
    this.#starting = false
    this.#restingLine = end.reading?.lastLine()
    this.failure &&= { ...this.failure, resumes: undefined }
    if (!open) this.#readCauseAgain(end, now)
    // Every shell command is a turn of sorts.
    if (!open || (open.report?.via === 'OSC 133' && now - open.began_at < LONG_COMMAND_MS)) return
    const [outcome, because] = outcomeOf(open, end)
    // Given a prompt as an argument, an agent may spin, and rest, before it has reported or begun anything.
    if (because === NO_SIGN && end.yet_to_report && starting && !open.announced) return
    this.#close(outcome, because, now)
    this.#lastWasAnnounced = open.announced
    this.#failureHookDueBy = outcome === 'failed' && open.hinted !== 'failed' ? now + LATE_HOOK_MS : -Infinity
    if (outcome !== 'failed') return
    const reportedCause = open.report?.state === 'error' ? open.report.message : ''
    const cause = reportedCause || end.reading?.ending()?.cause || UNKNOWN_CAUSE
    this.failure = failureOf(cause, now)
    this.#shownCause = reportedCause ? undefined : cause
  }

  #readCauseAgain({ reading }: TurnEnd, now: number): void {
    if (!this.failure || !this.#shownCause || now - (this.last?.ended_at ?? 0) > LATE_ERROR_MS) return
    const { outcome, cause } = reading?.ending() ?? {}
    if (outcome !== 'failed' || !cause || cause === this.#shownCause) return
    this.#shownCause = cause
    this.failure = failureOf(cause, now)
  }

  /** The agent cannot go on for now, which fails its turn. */
  hold({ sees, cause, resumes }: NonNullable<Reading['held']>, now: number): void {
    if (this.#open) this.#close('failed', `the screen showed ${sees}`, now)
    this.#open = undefined
    this.#shownCause = undefined
    // A countdown on screen must not move the reset with each tick.
    this.failure = { ...(this.failure?.resets_at ? this.failure : failureOf(cause, now)), resumes }
  }

  /** Another program has the pane now. An agent that left in the middle of a turn did not finish it. */
  abandon(counts: boolean, now: number): void {
    if (this.#open && counts) this.#close('interrupted', 'the agent exited during it', now)
    this.#open = this.failure = undefined
    this.#awaited = false
  }

  #close(outcome: Turn['outcome'], because: string, now: number): void {
    this.last = { count: (this.last?.count ?? 0) + 1, outcome, ended_at: now }
    this.because = because
  }
}

function outcomeOf({ report, hinted, line_before }: OpenTurn, end: TurnEnd): [Turn['outcome'], string] {
  const { reading } = end
  const ending = reading?.ending()
  const reported = `${report?.via} reported ${report?.state}`
  if (report?.state === 'error') return ['failed', reported]
  if (hinted === 'failed' && ending?.outcome !== 'failed') return ['failed', HOOK_FAILED]
  if (hinted === 'failed') return ['failed', `the screen showed ${ending?.sees}`]
  if (report?.state === 'done') return ['finished', reported]
  if (report && (end.reports_done || report.via === 'OSC 133')) return ['interrupted', reported]
  if (reading?.input?.draft && reading.lastLine() === line_before)
    return ['interrupted', 'its prompt went back to the input box']
  if (ending) return [ending.outcome, `the screen showed ${ending.sees}`]
  if (end.from_dialog) return ['interrupted', 'no work followed its dialog']
  if (hinted) return [hinted, "the agent's hook said so"]
  return ['finished', NO_SIGN]
}
