import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Gap } from '../api/recordings.ts'
import { LOOK_MS, NewContent, SETTLE_MS, type Look } from '../terminal/new-content.ts'
import type { Screen } from '../terminal/screen.ts'
import { encodedLength, restate, type RecordedEvent } from './events.ts'
import { encodeLines } from './lines.ts'

/** The most that a seek has to replay. Less would spend more of a flood on keyframes. */
export const CHUNK_BYTES = 512 * 1024
/** A program that never ends its escape sequence gets a keyframe all the same. */
export const MAX_CHUNK_BYTES = 8 * CHUNK_BYTES
/** Output that trickles is compressed after this many writes to disk, however little it is. */
const MAX_TAILS = 1000

/** What a recorder has gathered since the last write to disk. */
export interface Batch {
  events: RecordedEvent[]
  /** Null after a flood, whose lines the index gets by replay. */
  lines: string | null
  /** The chunk ends here, and the next batch starts with a keyframe. */
  seal: boolean
  gaps: Gap[]
}

/** The recorder's view of the writer. */
export interface Sink {
  /** There is something to collect, within the second or at once. */
  due(when: 'soon' | 'now'): void
  closed(): void
}

/** Records one run of one pane, and reports its new content. */
export class Recorder {
  /** New content, at most every `LOOK_MS` outside a flood, whether or not it is being recorded. */
  readonly found = new Emitter<Look>()
  readonly #screen: Screen
  readonly #clock: Clock
  readonly #sink: Sink
  readonly #content: NewContent
  #batch: Batch = { events: [], lines: '', seal: false, gaps: [] }
  #chunk = { bytes: 0, tails: 0, flooded: false }
  #gap: Gap | undefined
  #enabled = true
  /** The screen lags behind the output. */
  #behind = false
  /** The gap ends as soon as the screen has caught up. */
  #resuming = false
  /** Never runs backwards, even if the clock does. */
  #at: number
  #lookedAt = -Infinity
  #nextLook: { cancel(): void; settling: boolean } | undefined

  constructor(screen: Screen, clock: Clock, sink: Sink, notBefore: number) {
    this.#screen = screen
    this.#clock = clock
    this.#sink = sink
    this.#at = notBefore
    this.#content = new NewContent(screen, () => clock.now())
    this.#add(restate(screen, this.#now(), 'reset'))
    screen.resizing.on((when) => {
      if (when === 'before' || this.#gap) return
      this.#add({ at: this.#now(), type: 'resize', size: screen.size, data: new Uint8Array() })
      // Reflow draws on scrollback, which no keyframe holds, so its result is written down.
      this.#add(restate(screen, this.#at, 'keyframe'))
    })
  }

  /** Takes output as it arrives. The bytes must not be changed afterwards. */
  output(data: Uint8Array): void {
    this.#behind = true
    const at = this.#now()
    if (!this.#gap) this.#add({ at, type: 'output', data })
  }

  /** The screen has parsed all output so far. Call it before resizing the screen, too. */
  parsed(): void {
    this.#behind = false
    if (this.#chunk.bytes >= CHUNK_BYTES || this.#chunk.tails >= MAX_TAILS) this.#seal()
    this.#restate()
    if (this.#nextLook?.settling === false) return
    const wait = Math.min(LOOK_MS, this.#lookedAt + LOOK_MS - this.#clock.now())
    if (wait > 0 || this.#screen.midFrame) this.#lookAfter(wait > 0 ? wait : LOOK_MS)
    else this.#look()
  }

  /** Readies all output so far for a search. The lines of a flood are found only once its chunk is sealed. */
  catchUp(): void {
    if (this.#nextLook) this.#look()
    if (this.#chunk.flooded && !this.#behind) this.#seal()
  }

  /** Returns a time that is at or after all output so far, and before all later output. */
  markTime(): number {
    const at = this.#now()
    this.#at = at + 1
    return at
  }

  /** Input is never recorded. It only tells echo from new content. */
  typed(input: string): void {
    this.#content.typed(input)
  }

  setEnabled(enabled: boolean): void {
    if (enabled === this.#enabled) return
    this.#enabled = enabled
    // Text from one side of the switch must not be filed on the other.
    this.#look(true)
    if (enabled) this.#resume()
    else this.#openGap('off', this.#now())
    this.#sink.due('soon')
  }

  /** Writes all that is left. The screen is not used again. */
  close(): void {
    this.#look(true)
    this.#endGap()
    this.#batch.seal = true
    this.#sink.closed()
  }

  /** For the writer: takes what has been gathered. */
  collect(): Batch {
    const batch = this.#batch
    this.#batch = { events: [], lines: '', seal: false, gaps: [] }
    this.#chunk.tails += batch.events.length > 0 ? 1 : 0
    return batch
  }

  /** For the writer: this batch did not reach the disk. */
  lost({ events, gaps }: Batch): void {
    this.#batch.gaps = gaps
    if (!events[0] || this.#gap) return
    // A try at resuming that failed leaves one gap, and not two.
    const last = gaps.at(-1)
    const unbroken = last?.cause === 'disk' && (last.ended_at ?? 0) >= events[0].at
    this.#openGap('disk', unbroken ? last.started_at : events[0].at)
  }

  /** For the writer: the start of the open chunk is lost, so the recording starts again from the screen. */
  restart(): void {
    if (this.#gap) return
    this.#batch = { events: [], lines: '', seal: false, gaps: this.#batch.gaps }
    this.#openGap('damage', this.#now())
    this.#resume()
  }

  /** For the writer: there is room on the disk. */
  regained(): void {
    if (this.#gap?.cause === 'disk' && this.#enabled) this.#resume()
  }

  #now(): number {
    return (this.#at = Math.max(this.#at, Math.round(this.#clock.now())))
  }

  #add(event: RecordedEvent): void {
    if (this.#batch.events.push(event) === 1) this.#sink.due('soon')
    this.#chunk.bytes += encodedLength(event)
  }

  #seal(): void {
    if (this.#gap || (!this.#screen.atSafeCut && this.#chunk.bytes < MAX_CHUNK_BYTES)) return
    this.#look()
    this.#batch.seal = true
    this.#sink.due('now')
    this.#chunk = { bytes: 0, tails: 0, flooded: false }
    if (!this.#gap) this.#add(restate(this.#screen, this.#at, 'keyframe'))
    // A keyframe of a huge screen must not fill the chunk by itself.
    this.#chunk.bytes = 0
  }

  #restate(): void {
    if (!this.#resuming || this.#behind || !this.#screen.atSafeCut) return
    this.#resuming = false
    this.#endGap()
    this.#add(restate(this.#screen, this.#at, 'reset'))
  }

  #openGap(cause: Gap['cause'], started_at: number): void {
    this.#resuming = false
    this.#endGap()
    this.#gap = { started_at, ended_at: null, cause }
    this.#batch.gaps.push(this.#gap)
  }

  #resume(): void {
    this.#resuming = true
    this.#restate()
  }

  #endGap(): void {
    if (!this.#gap) return
    this.#batch.gaps.push({ ...this.#gap, ended_at: this.#now() })
    this.#gap = undefined
  }

  #lookAfter(ms: number): void {
    this.#nextLook?.cancel()
    this.#nextLook = { cancel: this.#clock.after(ms, () => this.#look()), settling: ms === SETTLE_MS }
  }

  #look(last = false): void {
    this.#nextLook?.cancel()
    this.#nextLook = undefined
    this.#lookedAt = this.#clock.now()
    const look = this.#content.take(last)
    if (this.#content.unsettled) this.#lookAfter(SETTLE_MS)
    if (look.amount === 0 && look.lines.length === 0) return
    this.#chunk.flooded ||= look.flooded
    if (!this.#gap && this.#batch.lines !== null) {
      this.#batch.lines = look.flooded ? null : this.#batch.lines + encodeLines(look.lines, this.#at)
      this.#sink.due('soon')
    }
    this.found.emit(look)
  }
}
