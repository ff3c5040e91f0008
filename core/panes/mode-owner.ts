import { RESET_INPUT_MODES } from '../api/terminal-stream.ts'
import type { Modes } from '../terminal/screen.ts'
import type { Pty } from './pty.ts'
import { signal } from './system.ts'

/** Turns on the alternate screen, mouse or focus reports, or the kitty keyboard. */
const SETS_MODE = /\x1b\[(?:\?(?=[\d;]*h)(?:[\d;]*;)?(?:1049|100[0234])|>\d+u)/
const LEAVE_ALTERNATE = '\x1b[?1049l'

/** Follows which job of a pane's shell turned on the modes that would ruin the shell if they outlived it. */
export class ModeOwner {
  readonly #pty: Pty
  #job: number | undefined

  constructor(pty: Pty) {
    this.#pty = pty
  }

  see(output: string): void {
    if (!SETS_MODE.test(output)) return
    const job = this.#pty.foreground
    this.#job = job === this.#pty.pid ? undefined : job
  }

  /** True once, when that job has ended. The shell prints its prompt only after that. */
  died(): boolean {
    if (!this.#job || this.#pty.foreground === this.#job || signal(this.#job, 0)) return false
    this.#job = undefined
    return true
  }
}

/** What the dead job failed to print. `unread` is its last output, and whatever the shell has added. */
export function missedReset(modes: Modes, unread: string): string {
  if (modes.alternateScreen) {
    return unread.includes(LEAVE_ALTERNATE) ? '' : RESET_INPUT_MODES + LEAVE_ALTERNATE + RESET_INPUT_MODES
  }
  return modes.mouseTrackingMode !== 'none' || modes.sendFocusMode || modes.keyboardFlags
    ? RESET_INPUT_MODES
    : ''
}
