import { createHash } from 'node:crypto'
import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Projection, Reducer, Stamped } from '../api/reducer.ts'
import { Backlog } from './backlog.ts'
import { Checkpoints, type Restored } from './checkpoints.ts'
import { DamagedDatabase } from './damage.ts'
import { decodeStored, unlessDiskFails, type Database } from './database.ts'

/** The most that a start after a crash has to replay for each stream, while its state is small. */
const EVENTS_PER_CHECKPOINT = 5000
/** A large state is saved more rarely, or the cost of each event would grow with history. */
const SAVED_BYTES_PER_EVENT = 1000
/** Rows are read in batches, since nothing can be written while a query is open. */
const READ_ROWS = 256

const HIGHEST_SEQ = `SELECT seq FROM sqlite_sequence WHERE name = 'events'`

export interface JournalRow {
  seq: number
  at: number
  stream: string
  type: string
  body: string
  hash: Buffer
}

export function chainHash(previous: Buffer | undefined, row: Omit<JournalRow, 'hash'>): Buffer {
  return createHash('sha256')
    .update(previous ?? '')
    .update(`${row.seq}\n${row.at}\n${row.stream}\n${row.type}\n${row.body}`)
    .digest()
}

/** The highest number that a row has ever had, which SQLite remembers when the row is deleted. */
export function highestSeq(database: Database): number {
  return (database.prepare(HIGHEST_SEQ).pluck().get() as number | undefined) ?? 0
}

/** The append-only, hash-chained log of all that the engine and the protocol have done. */
export class Journal {
  readonly appended = new Emitter<Stamped<{ type: string }>>()
  readonly #database: Database
  readonly #clock: Clock
  readonly #backlog: Backlog
  readonly #checkpoints: Checkpoints
  readonly #savers: (() => void)[] = []
  readonly #replayed = new Map<string, Restored<unknown>>()
  readonly #append: (stream: string, events: { type: string }[]) => JournalRow[]

  /** A checkpoint is trusted only by the `build` that wrote it, so reducers are free to change their state. */
  constructor(database: Database, clock: Clock, build: string, backlog = new Backlog(database, clock)) {
    this.#database = database
    this.#clock = clock
    this.#backlog = backlog
    this.#checkpoints = new Checkpoints(database, build)
    // Rows cut off the end keep their numbers, so the gap stays for an audit to find.
    const last = database.prepare<[], JournalRow>(
      `SELECT (${HIGHEST_SEQ}) AS seq, (SELECT hash FROM events ORDER BY seq DESC LIMIT 1) AS hash`,
    )
    const insert = database.prepare('INSERT INTO events VALUES (@seq, @at, @stream, @type, @body, @hash)')
    let latest: JournalRow | undefined
    this.#append = (stream, events) => {
      let previous = (backlog.stall && latest) || last.get()
      const at = Math.round(this.#clock.now())
      const rows = events.map((event) => {
        const row = {
          seq: (previous?.seq ?? 0) + 1,
          at,
          stream,
          type: event.type,
          body: JSON.stringify(event),
        }
        return (previous = { ...row, hash: chainHash(previous?.hash, row) })
      })
      backlog.write(() => rows.forEach((row) => insert.run(row)))
      latest = previous
      return rows
    }
  }

  /** What is on disk, which lacks what waits in the backlog. */
  *read<Event>(stream: string, after = 0): Generator<Stamped<Event>> {
    const rows = this.#database.prepare<[string, number], JournalRow>(
      `SELECT seq, at, body FROM events WHERE stream = ? AND seq > ? ORDER BY seq LIMIT ${READ_ROWS}`,
    )
    for (let from: number | undefined = after; from !== undefined;) {
      const batch: JournalRow[] = rows.all(stream, from)
      for (const row of batch) yield decodeStored(this.#database, () => stamp<Event>(row))
      from = batch[READ_ROWS - 1]?.seq
    }
  }

  /** The sequence number of the last event before `at`, or 0. Its cost grows with the events since then. */
  findSeqBefore(at: number): number {
    const query = 'SELECT seq FROM events WHERE at < ? ORDER BY seq DESC LIMIT 1'
    return this.#database.prepare<[number], number>(query).pluck().get(at) ?? 0
  }

  /** The state of a stream as it was at a past moment. It is for reading only, and only until the next call. */
  stateAt<State, Event extends { type: string }>(reducer: Reducer<State, Event>, at: number): State {
    // A replay that is playing asks for one moment after another.
    const last = this.#replayed.get(reducer.stream) as Restored<State> | undefined
    const past = this.#checkpoints.restore(reducer, at, last && last.at <= at ? last : undefined)
    for (const event of this.read<Event>(reducer.stream, past.seq)) {
      if (event.at > at) break
      advance(reducer, past, event)
    }
    this.#replayed.set(reducer.stream, past)
    return past.state
  }

  project<State, Event extends { type: string }>(reducer: Reducer<State, Event>): Projection<State, Event> {
    const live = this.#checkpoints.restore(reducer)
    let unsaved = 0
    let savedBytes = 0
    const apply = (event: Stamped<Event>) => {
      advance(reducer, live, event)
      unsaved += 1
    }
    const checkpoint = () => {
      if (unsaved === 0 || this.#backlog.stall) return
      try {
        unlessDiskFails(() => (savedBytes = this.#checkpoints.save(reducer.stream, live)))
      } catch (error) {
        // The connection has reported it, and events can be recorded without a checkpoint.
        if (!(error instanceof DamagedDatabase)) throw error
      }
      unsaved = 0
      // The pages of a past state may have gone with its checkpoint.
      if (live.paged.size > 0) this.#replayed.delete(reducer.stream)
    }
    const checkpointIfDue = () => {
      if (unsaved >= Math.max(EVENTS_PER_CHECKPOINT, savedBytes / SAVED_BYTES_PER_EVENT)) checkpoint()
    }
    for (const event of this.read<Event>(reducer.stream, live.seq)) {
      apply(event)
      // Or the replay after an upgrade would hold every page in memory.
      if (live.paged.size > 0) checkpointIfDue()
    }
    this.#savers.push(checkpoint)

    const recorded = new Emitter<Stamped<Event>>()
    return {
      state: live.state,
      on: recorded.on,
      record: (...events) => {
        checkpointIfDue()
        // What is applied is what was written, so that live state and replay cannot differ.
        const stamped = this.#append(reducer.stream, events).map(stamp<Event>)
        stamped.forEach(apply)
        for (const event of stamped) this.appended.emit(event)
        for (const event of stamped) recorded.emit(event)
        return stamped
      },
    }
  }

  checkpoint(): void {
    for (const save of this.#savers) save()
  }
}

function advance<State, Event extends { type: string }>(
  reducer: Reducer<State, Event>,
  restored: Restored<State>,
  event: Stamped<Event>,
): void {
  for (const pages of restored.paged.values()) pages.changing = true
  reducer.apply(restored.state, event)
  for (const pages of restored.paged.values()) pages.changing = false
  restored.seq = event.seq
  restored.at = event.at
}

function stamp<Event>({ seq, at, body }: JournalRow): Stamped<Event> {
  return Object.assign(JSON.parse(body), { seq, at })
}
