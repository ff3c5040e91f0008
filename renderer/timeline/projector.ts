import type { Terminal } from '@xterm/xterm'
import type { Hit, HitScreen, Reel } from '../../core/api/recordings.ts'
import { restoreExactState } from '../../core/terminal/exact-state.ts'
import { decodeRestatement } from '../../core/terminal/restatement.ts'
import { call } from '../host/connection.ts'

/** A full reset leaves the cursor hidden if it was, and newline mode on. As bytes, it ends a cut character. */
const RESET = new TextEncoder().encode('\x1bc\x1b[?25h\x1b[20l')
/** Mouse reports would keep text from being selected, and a frame that a seek cuts short would never show. */
const UNWANTED_MODES = new Set<unknown>([9, 1000, 1002, 1003, 2026])

type Frame = Reel['events'][number] & { data: Uint8Array }

const restates = ({ type }: Frame) => type === 'keyframe' || type === 'reset'

function framesOf(reel: Reel): Frame[] {
  const text = atob(reel.data)
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index))
  let offset = 0
  return reel.events.map((event) => ({ ...event, data: bytes.subarray(offset, (offset += event.bytes)) }))
}

/** Shows a pane's recording in a terminal, which has no way to the pane itself. */
export class Projector {
  readonly #pane: string
  readonly #terminal: Terminal
  readonly #shown: (recorded: boolean) => void
  readonly #hit: Hit | undefined
  #reel = { frames: [] as Frame[], from: Infinity, until: -Infinity }
  /** How many frames of the reel the terminal has been given. */
  #played = 0
  #wanted: number | undefined
  #busy = false
  #closed = false

  /** At the moment of `hit`, it shows the screen that holds the hit, with the match selected. */
  constructor(pane: string, terminal: Terminal, hit: Hit | undefined, shown: (recorded: boolean) => void) {
    this.#hit = hit
    this.#pane = pane
    this.#terminal = terminal
    this.#shown = shown
    terminal.parser.registerCsiHandler({ prefix: '?', final: 'h' }, (modes) =>
      modes.every((mode) => UNWANTED_MODES.has(mode)),
    )
  }

  /** Of the moments asked for while it is busy, only the last is shown. */
  async show(moment: number): Promise<void> {
    this.#wanted = moment
    if (this.#busy) return
    this.#busy = true
    try {
      for (let at; (at = this.#wanted) !== undefined && !this.#closed;) {
        this.#wanted = undefined
        const hitScreen = at === this.#hit?.at ? await call('replay.hit', this.#hit) : null
        if (this.#closed) return
        this.#terminal.clearSelection()
        await (hitScreen ? this.#showHit(hitScreen) : this.#play(at))
        if (!this.#closed) this.#shown(hitScreen !== null || this.#played > 0)
      }
    } finally {
      this.#busy = false
    }
  }

  readonly nextOutput = (after: number): number => {
    const { frames, from, until } = this.#reel
    if (after < from || after >= until) return after
    return frames.find(({ at }) => at > after)?.at ?? until
  }

  close(): void {
    this.#closed = true
  }

  async #showHit({ size, paint, row, column, cell_count }: HitScreen): Promise<void> {
    const terminal = this.#terminal
    // The next seek cannot go on from this screen.
    this.#played = 0
    terminal.resize(size.cols, size.rows)
    await this.#write([RESET, new TextEncoder().encode(paint)])
    if (this.#closed) return
    const bufferRow = terminal.buffer.active.baseY + row
    if (row < 0) terminal.scrollToLine(Math.max(0, bufferRow - Math.floor(size.rows / 2)))
    terminal.select(column, bufferRow, cell_count)
  }

  async #play(at: number): Promise<void> {
    if (at < this.#reel.from || at >= this.#reel.until) {
      const reel = await call('replay.reel', { pane: this.#pane, at })
      const frames = framesOf(reel)
      this.#reel = { frames, from: Math.min(at, frames[0]?.at ?? at), until: reel.until }
      this.#played = 0
    }
    const due = this.#reel.frames.slice(0, this.#reel.frames.findLastIndex((frame) => frame.at <= at) + 1)
    const keyframe = Math.max(0, due.findLastIndex(restates))
    const start = this.#played > keyframe && this.#played <= due.length ? this.#played : keyframe
    this.#played = due.length

    const frames = due.slice(start)
    const [first] = frames
    if (!first || this.#closed) return
    // A resize is always followed by a keyframe, so only the first frame can be other than output.
    if (restates(first)) this.#restore(first)
    await this.#write(frames.filter(({ type }) => type === 'output').map(({ data }) => data))
  }

  /** Does not wait, so that the output after it is parsed in the same turn and no earlier screen shows. */
  #restore({ size, data }: Frame): void {
    const terminal = this.#terminal
    const { paint, state, unfinished } = decodeRestatement(data)
    if (size) terminal.resize(size.cols, size.rows)
    terminal.write(RESET)
    terminal.write(paint, () => {
      if (state) restoreExactState(terminal, state)
      terminal.refresh(0, terminal.rows - 1)
    })
    terminal.write(unfinished)
  }

  /** One write for all of it, so that no half-drawn screen is ever painted. */
  async #write(run: Uint8Array[]): Promise<void> {
    const bytes = new Uint8Array(run.reduce((sum, part) => sum + part.length, 0))
    run.reduce((offset, part) => (bytes.set(part, offset), offset + part.length), 0)
    await new Promise<void>((resolve) => this.#terminal.write(bytes, resolve))
  }
}
