import type { AgentState } from '../api/agent-status.ts'
import type { Reading } from './reading.ts'
import type { Report } from './reports.ts'

/** Long enough for a second look, so that half a repaint decides nothing. */
const REPAINT_MS = 100
/** The same for a dialog, which has to be in Needs you within a quarter of a second. */
const DIALOG_MS = 50
/** A report comes before the dialog or the error that it is about has been drawn. */
const DRAWING_MS = 200
/** Between two steps of a turn an agent can look idle for a moment. */
const LULL_MS = 600
/** The screen is blank or torn while an agent clears it or is resized. */
const BLANK_MS = 1500

/** What one look says. It becomes the pane's state once it has held for `settle_ms`. */
export interface Verdict {
  state: AgentState
  settle_ms: number
  because: string
}

/**
 * The program's own report first, then the rules for its title and screen.
 * `maySignalTurn` says that a report or the title may still mark the start of the first turn.
 */
export function judge(
  report: Report | undefined,
  reading: Reading | undefined,
  maySignalTurn = false,
): Verdict {
  // An agent that waits for its quota may call that work, or a question.
  if (reading?.held) return { state: 'failed', settle_ms: DRAWING_MS, because: sees(reading.held) }
  const reported = `The program reports ${report?.state} (${report?.via}).`
  if (report?.state === 'working') return { state: 'working', settle_ms: 0, because: reported }
  if (report?.state === 'blocked') {
    return { state: 'blocked', settle_ms: reading?.blocked ? DIALOG_MS : DRAWING_MS, because: reported }
  }
  // Not every menu is reported, and any of them would take a prompt's Enter for an answer.
  if (reading?.blocked) return { state: 'blocked', settle_ms: DIALOG_MS, because: sees(reading.blocked) }
  // An agent that holds its first prompt back until it has started calls that idle. With no other signal,
  // a `working` rule is the only evidence of its first turn.
  if (reading?.starting && (report || maySignalTurn || !reading.working))
    return { state: 'unknown', settle_ms: REPAINT_MS, because: sees(reading.starting) }
  if (report) return { state: 'idle', settle_ms: DRAWING_MS, because: reported }
  if (reading?.working) return { state: 'working', settle_ms: 0, because: sees(reading.working) }
  if (reading?.input) {
    return { state: 'idle', settle_ms: LULL_MS, because: 'Flock sees the input box, and no sign of work.' }
  }
  const because = reading ? 'No rule matches the screen.' : 'It is no known agent, and reports nothing.'
  return { state: 'unknown', settle_ms: BLANK_MS, because }
}

export function sees(rule: { sees: string }): string {
  return `Flock sees ${rule.sees}.`
}
