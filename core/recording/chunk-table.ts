import type { Database } from '../store/database.ts'
import { compress, encodeEvents, type RecordedEvent } from './events.ts'
import type { Batch } from './recorder.ts'

/** More text than this is a log. Keeping it beside the output would store it twice, so it is replayed. */
const MAX_KEPT_LINE_CHARS = 64 * 1024

/** A part of a pane's open chunk, not yet compressed. */
export interface Tail {
  started_at: number
  ended_at: number
  output_bytes: number
  lines: string | null
  events: Buffer
}

/** A row of `chunks`, but for its id and its pane. */
export type PackedChunk = Omit<Tail, 'lines'> & { stored_bytes: number; lines: Buffer | null }

function toTail(events: RecordedEvent[], lines: string | null): Tail {
  return {
    started_at: events[0]?.at ?? 0,
    ended_at: events.at(-1)?.at ?? 0,
    output_bytes: events.reduce((sum, { type, data }) => sum + (type === 'output' ? data.length : 0), 0),
    lines,
    events: encodeEvents(events),
  }
}

function compressTail(tail: Tail): PackedChunk {
  const events = compress(tail.events)
  const lines = tail.lines === null || tail.lines.length > MAX_KEPT_LINE_CHARS ? null : compress(tail.lines)
  return { ...tail, lines, events, stored_bytes: events.length + (lines?.length ?? 0) }
}

/** A chunk that no live pane made, whose lines the index finds by replay. */
export const packChunk = (events: RecordedEvent[]) => compressTail(toTail(events, null))

export function joinTails(tails: Tail[]): Tail | undefined {
  const timed = tails.filter(({ events }) => events.length > 0)
  const [first] = timed
  if (!first) return undefined
  return {
    started_at: first.started_at,
    ended_at: (timed.at(-1) ?? first).ended_at,
    output_bytes: tails.reduce((sum, tail) => sum + tail.output_bytes, 0),
    lines: tails.some(({ lines }) => lines === null) ? null : tails.map(({ lines }) => lines).join(''),
    events: timed.length === 1 ? first.events : Buffer.concat(timed.map(({ events }) => events)),
  }
}

/**
 * Output first goes to disk as small tails, and is later compressed as one chunk. So it is safe within
 * a second and still packs well. Call these inside a transaction.
 */
export class ChunkTable {
  readonly #insertTail
  readonly #takeTails
  readonly #insertChunk

  constructor(database: Database) {
    this.#insertTail = database.prepare(
      'INSERT INTO tails VALUES (NULL, @pane, @started_at, @ended_at, @output_bytes, @lines, @events)',
    )
    this.#takeTails = database.prepare<[string], Tail & { id: number }>(
      'DELETE FROM tails WHERE pane = ? RETURNING *',
    )
    this.#insertChunk = database.prepare(
      `INSERT INTO chunks
       VALUES (NULL, @pane, @started_at, @ended_at, @output_bytes, @stored_bytes, @lines, @events)`,
    )
  }

  append(pane: string, { events, lines, seal }: Omit<Batch, 'gaps'>): void {
    const tail = toTail(events, lines)
    if (seal) this.#seal(pane, tail)
    else if (events.length > 0 || lines !== '') this.#insertTail.run({ pane, ...tail })
  }

  insert(pane: string, chunk: PackedChunk): void {
    this.#insertChunk.run({ ...chunk, pane })
  }

  #seal(pane: string, last: Tail): void {
    const chunk = joinTails([...this.#takeTails.all(pane).sort((a, b) => a.id - b.id), last])
    if (chunk) this.insert(pane, compressTail(chunk))
  }
}
