import { Screen, unwrap, type ScreenRow } from '../../terminal/screen.ts'
import type { RecordedEvent } from '../events.ts'
import { MASK } from './plain-text.ts'
import type { Range } from './text-lines.ts'

// A program that echoes typing draws each character by itself, between other things. Such a secret is whole
// only on the screen, and perhaps only for a moment. So the recording is played, and looked at after each write.

/** A run of text, an escape sequence, or any other single byte. Output is Latin-1 here, a character to a byte. */
const PIECE = /([ -~\x80-\xff]+)|\x1b\[[0-?]*[ -/]*[@-~]|[^]/y
/** How much is played between two looks, which cannot scroll further than the scrollback reaches. */
const SLICE_BYTES = 512
/** The ends of a row that can be no part of a secret: margins and the borders of a box. */
const BLANK = /[\s\u2500-\u259f]/g
const COLOURS = 2 ** 24
/** How much of a run before a secret is kept, to tell the secret from equal text elsewhere in that run. */
const CONTEXT_LENGTH = 16

const rgb = (value: number) => `2;${(value >> 16) & 255};${(value >> 8) & 255};${value & 255}`

/** Plays events, and hands the rows to `look` after each, and before any are wiped or scroll out of reach. */
class Watcher {
  #screen: Screen | undefined
  #scrolled = 0
  #unseenBytes = 0
  readonly #look: (rows: ScreenRow[], screen: Screen) => void

  constructor(look: (rows: ScreenRow[], screen: Screen) => void) {
    this.#look = look
  }

  play(event: RecordedEvent, feed: (screen: Screen) => Iterable<number>): void {
    if (event.type === 'resize') return this.#screen?.resize(event.size)
    if (event.type !== 'output') {
      this.#screen = new Screen(event.size)
      this.#screen.clearing.on(() => this.#lookNow())
      this.#scrolled = 0
    }
    for (const bytes of this.#screen ? feed(this.#screen) : []) {
      if ((this.#unseenBytes += bytes) >= SLICE_BYTES) this.#lookNow()
    }
    if (this.#unseenBytes > 0) this.#lookNow()
  }

  #lookNow(): void {
    const screen = this.#screen as Screen
    // A few rows more than have scrolled off, for a secret that began in them.
    this.#look(screen.rows(Math.max(0, screen.scrolled - this.#scrolled) + 4), screen)
    this.#scrolled = screen.scrolled
    this.#unseenBytes = 0
  }
}

/** Gathers the text that was on screen and was then painted over, which no transcript holds. */
export class Glimpses {
  readonly #watcher = new Watcher((rows, screen) => this.#compare(rows, screen))
  readonly #found = new Set<string>()
  #before: ScreenRow[] = []

  add(events: RecordedEvent[]): string {
    for (const event of events) {
      this.#watcher.play(event, function* (screen) {
        for (let start = 0; start < event.data.length; start += SLICE_BYTES) {
          screen.write(event.data.subarray(start, start + SLICE_BYTES))
          yield SLICE_BYTES
        }
      })
    }
    const text = [...this.#found].join('\n\n')
    this.#found.clear()
    return text
  }

  #compare(rows: ScreenRow[], { size }: Screen): void {
    const before = this.#before
    const shown = new Set(rows.map(({ text }) => text))
    const offset = rows.length - before.length
    const gone = before.map(({ text }, index) => {
      if (shown.has(text)) return false
      return !rows[index + offset]?.text.replace(BLANK, '').startsWith(text.replace(BLANK, ''))
    })
    for (let end = before.length; end > 0; end--) {
      if (!gone[end - 1]) continue
      let start = end - 1
      // With the rows above it that may hold the start of the same word.
      const runsOn = (row?: ScreenRow) => (row?.text.replace(BLANK, '').length ?? 0) > size.cols / 2
      while (start > 0 && (gone[start - 1] || before[start]?.wrapped || runsOn(before[start - 1]))) start--
      this.#found.add(unwrap(before.slice(start, end)).join('\n'))
      end = start + 1
    }
    this.#before = rows.slice(-size.rows)
  }
}

/** The two ways of finding secrets on a screen. */
export interface SecretLocator {
  /** Flags the characters of known secrets in a text with no blanks, if it has any. */
  locateKnown(text: string): Uint8Array | undefined
  /** The assigned values and logins in the lines of a screen of `width` columns. */
  findRanges(text: string, width: number): Range[]
}

/** Flags the secrets among the non-blank characters of `rows`, if there are any. */
function locateOnScreen(rows: ScreenRow[], width: number, locator: SecretLocator): Uint8Array | undefined {
  const text = rows.map((row) => (row.wrapped ? row.text : `\n${row.text}`)).join('')
  const compact = text.replace(BLANK, '')
  let isSecret = locator.locateKnown(compact)
  let [offset, index] = [0, 0]
  const advanceTo = (end: number) => {
    index += text.slice(offset, end).replace(BLANK, '').length
    offset = end
    return index
  }
  for (const { start, end } of locator.findRanges(text, width).sort((a, b) => a.start - b.start)) {
    if (end <= offset) continue
    isSecret ??= new Uint8Array(compact.length)
    isSecret.fill(1, advanceTo(Math.max(start, offset)), advanceTo(end))
  }
  return isSecret
}

const toLatin1 = (text: string) => Buffer.from(text).toString('latin1')

/**
 * Finds the bytes that drew each secret on the screen. Every run of text is played in colours that spell out
 * where it came from, and the terminal carries those along however its cells are then moved.
 */
export class Tracer {
  readonly #watcher = new Watcher((rows, screen) => this.#trace(rows, screen))
  readonly #locator: SecretLocator
  /** By the number of an event, and by where a run starts in it: the parts to mask, each as context, NUL, text. */
  readonly #parts = new Map<number, Map<number, Set<string>>>()
  #count = 0

  constructor(locator: SecretLocator) {
    this.#locator = locator
  }

  add(events: RecordedEvent[]): void {
    for (const event of events) {
      const number = this.#count
      this.#watcher.play(event, function* (screen) {
        const output = Buffer.from(event.data).toString('latin1')
        for (let start = 0, length = 0; start < output.length; start += length) {
          PIECE.lastIndex = start
          const [piece, run] = PIECE.exec(output) as RegExpExecArray
          const traced = run && screen.atSafeCut
          if (traced) screen.write(`\x1b[38;${rgb(number % COLOURS)};48;${rgb(start)}m`)
          length = run && !traced ? 1 : Math.min(piece.length, SLICE_BYTES)
          screen.write(event.data.subarray(start, start + length))
          yield length
        }
      })
      this.#count++
    }
  }

  /** Takes the events that were added, in the same order. `original` is the data before any masking. */
  mask(number: number, original: Uint8Array, target: Uint8Array): void {
    for (const [start, parts] of this.#parts.get(number) ?? []) {
      const text = Buffer.from(original.subarray(start, start + SLICE_BYTES)).toString('latin1')
      const [run = ''] = /^[ -~\x80-\xff]*/.exec(text) ?? []
      for (const entry of parts) {
        const [context = '', part = ''] = entry.split('\0')
        const skipped = run.includes(context + part) ? context : ''
        // Editing may have brought together characters that were apart in the run.
        for (const needle of run.includes(part) ? [skipped + part] : part) {
          for (let at = run.indexOf(needle); at >= 0; at = run.indexOf(needle, at + 1))
            target.fill(MASK, start + at + skipped.length, start + at + needle.length)
        }
      }
    }
  }

  #trace(rows: ScreenRow[], { buffer, size }: Screen): void {
    const secret = locateOnScreen(rows, size.cols, this.#locator)
    if (!secret) return
    const cell = buffer.getNullCell()
    let rowEnd = 0
    /** The colours of the last cell, and the text so far of the cells that share them. */
    let run = { fg: -1, bg: -1, text: '' }
    rows.forEach((row, y) => {
      let index = rowEnd
      const hasSecret = secret.subarray(index, (rowEnd += row.text.replace(BLANK, '').length)).includes(1)
      if (!row.wrapped) run = { fg: -1, bg: -1, text: '' }
      if (!hasSecret && !rows[y + 1]?.wrapped) return
      const line = buffer.getLine(buffer.baseY + size.rows - rows.length + y)
      const parts: { fg: number; bg: number; context: string; text: string }[] = []
      for (let x = 0, joins = false; x < size.cols && line?.getCell(x, cell); x++) {
        const drawn = cell.getChars()
        if (drawn === '') continue
        const chars = drawn.replace(BLANK, '')
        const [fg, bg, last] = [cell.getFgColor(), cell.getBgColor(), parts.at(-1)]
        if (run.fg !== fg || run.bg !== bg) [run, joins] = [{ fg, bg, text: '' }, false]
        const isSecret = chars !== '' && secret[index] === 1
        if (isSecret && joins && last) last.text += chars
        else if (isSecret) parts.push({ fg, bg, context: run.text.slice(-CONTEXT_LENGTH), text: chars })
        joins = isSecret
        run.text += drawn
        index += chars.length
      }
      for (const { fg, bg, context, text } of parts) {
        const number = this.#count - ((this.#count - fg) % COLOURS)
        this.#parts
          .getOrInsert(number, new Map())
          .getOrInsert(bg, new Set())
          .add(toLatin1(`${context}\0${text}`))
      }
    })
  }
}
