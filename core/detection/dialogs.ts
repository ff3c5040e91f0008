import type { Dialog } from '../api/agent-status.ts'
import type { Menu } from './menu.ts'
import type { Report } from './reports.ts'
import { extractTimers, haveOnlyTicked, type Timer } from './timers.ts'

/** A dialog that changes sooner than this was still being drawn, and is no new question. */
const DRAWN_MS = 500

function kindOf(
  { question, options }: Pick<Dialog, 'question' | 'options'>,
  report?: Report,
): Dialog['kind'] {
  if (options.some((option) => /^(Yes, I trust|Trust)\b/.test(option))) return 'trust'
  if (report?.kind) return report.kind
  if (/^(Yes,|Allow|Confirm)/.test(options[0] ?? '') || question.startsWith('Do you want to'))
    return 'permission'
  if (/\b(log ?in|sign in|authenticat|API key)/i.test(question)) return 'auth'
  return options.length > 0 ? 'question' : 'other'
}

/** Names the dialogs of a pane. The id changes with any word of one but its timers, and `asked_at` with the question. */
export class Dialogs {
  #open: { dialog: Dialog; words: string; timers: Timer[] } | undefined
  /** The timers of the open dialog when they were first seen, which bound how far they can have ticked. */
  #initial = { timers: [] as Timer[], at: 0 }
  #count = 0

  see(menu: Menu | undefined, report: Report | undefined, now: number): Dialog {
    const question = menu?.question || report?.message || 'It waits for an answer in its pane.'
    const { detail = '', options = [], truncated = false } = menu ?? {}
    // Nothing may be approved from a partial view, so a truncated dialog is answered in its pane.
    const shown = { question, detail, options: truncated ? [] : options, truncated }
    const parts = [detail || question, ...options, String(truncated)].map(extractTimers)
    const timers = parts.flatMap((part) => part.timers)
    // A resize wraps the same words anew.
    const words = parts.map(({ text }) => text.replace(/[\s—]/g, '')).join('\n')
    const open = this.#open
    const isSameDialog =
      open?.words === words && haveOnlyTicked(this.#initial.timers, timers, now - this.#initial.at)
    if (!isSameDialog || timers.length !== this.#initial.timers.length) this.#initial = { timers, at: now }
    if (isSameDialog) {
      if (JSON.stringify(timers) !== JSON.stringify(open.timers))
        this.#open = { words, timers, dialog: { ...open.dialog, ...shown } }
      return (this.#open ?? open).dialog
    }
    const before = open?.dialog
    const undrawn = before && ((before.options.length === 0 && !before.truncated) || options.length === 0)
    const resized = before && before.truncated !== truncated
    const same =
      before && (undrawn || resized || before.question === question || now - before.asked_at < DRAWN_MS)
    const asked_at = same ? before.asked_at : now
    const id = `${Math.round(asked_at).toString(36)}.${++this.#count}`
    this.#open = {
      words,
      timers,
      dialog: { ...shown, id, asked_at, kind: kindOf({ question, options }, report) },
    }
    return this.#open.dialog
  }

  /** The next dialog is a new one, even in the same words. */
  forget(): void {
    this.#open = undefined
  }
}
