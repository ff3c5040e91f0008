import { LOOK_MS, NewContent } from '../terminal/new-content.ts'
import type { NewLine } from '../terminal/new-line.ts'
import { Screen, unwrap, type ScreenRow } from '../terminal/screen.ts'
import { outputOf, type RecordedEvent } from './events.ts'
import { encodeLines } from './lines.ts'

/** Output is replayed in slices that cannot scroll further than the scrollback reaches. */
const SLICE_BYTES = 512
export const REPLAY_SCROLLBACK = 2 * SLICE_BYTES
const LINE_FEED = 10
/** How far back to look for the line that a full-screen program has since added to. */
const GROWING_LINES = 100

/** The screen after these events, of which only those from the last keyframe on are played. */
export function screenAfter(events: RecordedEvent[]): Screen | undefined {
  const start = events.findLastIndex(({ type }) => type === 'keyframe' || type === 'reset')
  const first = events[start]
  if (!first || first.type === 'output') return undefined
  const screen = new Screen(first.size)
  screen.restore(first.data)
  for (const event of events.slice(start + 1)) {
    if (event.type === 'resize') screen.resize(event.size)
    else screen.write(event.data)
  }
  return screen
}

export function* sliceOutput(output: Uint8Array): Generator<Uint8Array> {
  for (let rest = output; rest.length > 0;) {
    // Whole lines are cheaper to compare than one that is half written.
    const end = (rest.length > SLICE_BYTES && rest.lastIndexOf(LINE_FEED, SLICE_BYTES) + 1) || SLICE_BYTES
    yield rest.subarray(0, end)
    rest = rest.subarray(end)
  }
}

/** Plays events straight through, stopping after each slice so that its rows can be read. */
class Player {
  readonly screen: Screen
  readonly content: NewContent
  at: number

  constructor(first: Exclude<RecordedEvent, { type: 'output' }>) {
    this.at = first.at
    this.screen = new Screen(first.size, REPLAY_SCROLLBACK)
    this.screen.write(outputOf(first))
    this.content = new NewContent(this.screen, () => this.at, Infinity)
  }

  *play(event: RecordedEvent): Generator<void> {
    this.at = event.at
    if (event.type === 'resize') this.screen.resize(event.size)
    if (event.type !== 'output') return
    for (const slice of sliceOutput(event.data)) {
      this.screen.write(slice)
      yield
    }
  }
}

/** The new lines of one chunk, found again by replaying it. */
export function replayLines(events: RecordedEvent[]): string {
  let player: Player | undefined
  let lines = ''
  let looked = { at: -Infinity, scrolled: 0 }
  const look = (last = false) => {
    if (!player) return
    lines += encodeLines(player.content.take(last).lines, player.at)
    looked = { at: player.at, scrolled: player.screen.scrolled }
  }
  for (const event of events) {
    if (event.type === 'reset' || (event.type === 'keyframe' && !player)) {
      look(true)
      player = new Player(event)
    }
    if (!player) continue
    if (event.at - looked.at >= LOOK_MS) look()
    for (const _ of player.play(event)) {
      // A line is dated by a time at which it was on screen, if it ever was.
      if (player.screen.scrolled - looked.scrolled >= player.screen.size.rows / 2) look()
    }
  }
  look(true)
  return lines
}

/**
 * Turns a recording into the text that a reader would have seen go by: every line of the normal screen,
 * and each new line of a full-screen program.
 */
export class Transcript {
  #player: Player | undefined
  #done: string[] = []
  /** Rows that have scrolled off, of which the last line may go on. */
  #rows: ScreenRow[] = []
  /** How many rows have been kept, counted as `Screen.scrolled` counts. */
  #scrolled = 0
  #fullScreen: string[] = []
  #lookedAt = -Infinity

  /** Gives the lines that these events have completed. */
  add(events: RecordedEvent[]): string[] {
    for (const event of events) {
      if (event.type === 'reset' || (event.type === 'keyframe' && !this.#player)) this.#begin(event)
      if (event.at - this.#lookedAt >= LOOK_MS) this.#look(false)
      for (const _ of this.#player?.play(event) ?? []) this.#keepScrolled()
    }
    const open = Math.max(
      0,
      this.#rows.findLastIndex((row) => !row.wrapped),
    )
    this.#finish(unwrap(this.#rows.splice(0, open)))
    return this.#done.splice(0)
  }

  /** Gives the rest, with what is on screen at the end. */
  end(): string[] {
    this.#keepScreen()
    return this.#done.splice(0)
  }

  #begin(event: Exclude<RecordedEvent, { type: 'output' }>): void {
    this.#keepScreen()
    const { screen, content } = (this.#player = new Player(event))
    this.#scrolled = screen.scrolled
    let cleared = ''
    screen.clearing.on((what) => {
      if (screen.alternate) return what === 'swap' && this.#keepScreen()
      if (what === 'scrollback') return this.#keepScrolled()
      if (what === 'swap') return (content.take(true), this.#keepScreen(screen.cursor.y))
      // A program may clear and paint the same screen many times over.
      if (screen.text() === cleared) this.#keepScrolled()
      else this.#keepScreen()
      cleared = screen.text()
      this.#scrolled = screen.scrolled
    })
    screen.resizing.on((when) => {
      if (when === 'before') this.#keepScrolled()
      else this.#scrolled = screen.scrolled
    })
  }

  #finish(lines: string[]): void {
    for (const line of lines) this.#done.push(line)
  }

  #keepScrolled(): void {
    const screen = this.#player?.screen
    if (!screen || screen.alternate || screen.scrolled <= this.#scrolled) return
    this.#rows.push(...screen.rows(screen.scrolled - this.#scrolled).slice(0, -screen.size.rows))
    this.#scrolled = screen.scrolled
  }

  /** Keeps the first so many rows of the normal screen, or what the alternate one has shown. */
  #keepScreen(count = Infinity): void {
    const screen = this.#player?.screen
    if (!screen) return
    this.#keepScrolled()
    this.#look(true)
    const rows = screen.alternate ? [] : screen.rows().slice(this.#scrolled - screen.scrolled, count)
    const used = rows.slice(0, rows.findLastIndex((row) => row.text.trim() !== '') + 1)
    this.#scrolled += used.length
    this.#finish(unwrap([...this.#rows.splice(0), ...used]))
    this.#finish(this.#fullScreen.splice(0))
  }

  #look(last: boolean): void {
    if (!this.#player?.screen.alternate) return
    this.#lookedAt = this.#player.at
    for (const line of this.#player.content.take(last).lines) this.#addFullScreen(line)
  }

  #addFullScreen({ text, from }: NewLine): void {
    const start = text.lastIndexOf('\n') + 1
    const known = text.slice(start, from)
    const recent = this.#fullScreen.slice(-GROWING_LINES)
    const grown = known ? recent.findLastIndex((line) => line.startsWith(known)) : -1
    if (grown < 0) this.#fullScreen.push(text.slice(start))
    else this.#fullScreen[this.#fullScreen.length - recent.length + grown] = text.slice(start)
  }
}
