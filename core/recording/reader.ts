import { statSync } from 'node:fs'
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Statement } from 'better-sqlite3'
import { Emitter } from '../api/emitter.ts'
import type { Gap, Recording, Span } from '../api/recordings.ts'
import { decodeStored, openDatabaseToRead, type Database } from '../store/database.ts'
import type { Home } from '../store/home.ts'
import type { Screen } from '../terminal/screen.ts'
import { joinTails, type Tail } from './chunk-table.ts'
import { decodeEvents, decompress, type RecordedEvent } from './events.ts'
import { upgradeKeyframes } from './keyframe-upgrade.ts'
import { screenAfter, Transcript } from './playback.ts'
import { RECORDINGS_FILE, recordingMigrations } from './schema.ts'

/** `history` builds one string, so it reads only this much of the latest output. An export has no limit. */
const MAX_HISTORY_BYTES = 64 * 1024 * 1024

/** Sealed chunks and the tails of open ones alike. A tail that holds only lines has no time. */
const PARTS = `SELECT pane, started_at, ended_at, output_bytes, stored_bytes FROM chunks UNION ALL
  SELECT pane, started_at, ended_at, output_bytes, length(events) FROM tails WHERE started_at > 0`

type Size = Pick<Recording, 'id' | 'started_at' | 'ended_at' | 'output_bytes' | 'stored_bytes'>

/** Reads recordings.db from any process. It sees what the writer has flushed. */
export class RecordingReader {
  readonly damaged = new Emitter()
  /** A query has met damage since the file was last opened. */
  isDamaged = false
  readonly #path: string
  #database: Database | undefined
  #inode: bigint | undefined
  /** A timeline asks these of every pane, and compiling them costs more than running them. */
  #spans: Statement<[object], Span> | undefined
  #gaps: Statement<[string], Gap> | undefined

  constructor(home: Home) {
    this.#path = home.path(RECORDINGS_FILE)
  }

  get database(): Database {
    if (this.#database) return this.#database
    this.#inode ??= this.#readInode()
    this.isDamaged = false
    return (this.#database = openDatabaseToRead(this.#path, recordingMigrations, () => {
      this.isDamaged = true
      this.damaged.emit()
    }))
  }

  /** Says whether recordings.db is another file than the one last read. The next query then opens the new one. */
  closeIfReplaced(): boolean {
    const inode = this.#readInode()
    if (this.#inode === undefined || this.#inode === inode) return false
    this.close()
    this.#inode = inode
    return true
  }

  #readInode(): bigint | undefined {
    return statSync(this.#path, { bigint: true, throwIfNoEntry: false })?.ino
  }

  /** The screen as it was at a moment, or last. Nothing if the recording starts later. */
  screen(pane: string, at = Infinity): Screen | undefined {
    return screenAfter(this.readSeekChunk(pane, at).filter((event) => event.at <= at))
  }

  /** The chunk that holds the time `at`, with keyframes from which today's emulator can start. */
  readSeekChunk(pane: string, at: number): RecordedEvent[] {
    const [chunk = []] = this.chunks(pane, at)
    return upgradeKeyframes(chunk, (from) => this.chunks(pane, from))
  }

  /** The events of a pane, a chunk at a time, beginning with the chunk that holds the moment `from`. */
  *chunks(pane: string, from = -Infinity): Generator<RecordedEvent[]> {
    let last: { id: number; started_at: number } | undefined
    // One transaction a step, so that a chunk which is sealed meanwhile is read once.
    const step = this.database.transaction(() => {
      const tail = () => this.#openChunk(pane)
      if (!last && (this.#openedAt(pane) ?? NaN) <= from) return tail()
      const id = last ? this.#chunkAfter(pane, last) : (this.#chunkAt(pane, from) ?? this.#chunkAfter(pane))
      if (id === undefined) return tail()
      const chunk = this.database.prepare('SELECT id, started_at, events FROM chunks WHERE id = ?').get(id)
      return chunk as Tail & { id: number }
    })
    for (let chunk = step(); chunk; chunk = step()) {
      const { events } = chunk
      if (!('id' in chunk)) return yield decodeStored(this.database, () => decodeEvents(events))
      last = chunk as Tail & { id: number }
      yield decodeStored(this.database, () => decodeEvents(decompress(events)))
    }
  }

  /** The events of a pane's first chunk whose id is at least `minId`. The open chunk comes after every id. */
  readChunk(pane: string, minId: number): RecordedEvent[] {
    return this.database.transaction(() => {
      const sealed = this.database
        .prepare<[number, string], Buffer>(
          'SELECT events FROM chunks WHERE id >= ? AND +pane = ? ORDER BY id LIMIT 1',
        )
        .pluck()
        .get(minId, pane)
      const open = sealed ? undefined : this.#openChunk(pane)?.events
      return decodeStored(this.database, () =>
        decodeEvents(sealed ? decompress(sealed) : (open ?? Buffer.alloc(0))),
      )
    })()
  }

  /** The number of the last chunk that was ever sealed. */
  get lastChunk(): number {
    return this.#number("SELECT seq FROM sqlite_sequence WHERE name = 'chunks'") ?? 0
  }

  firstMoment(pane: string): number | undefined {
    return this.nextChunkAt(pane, -1)
  }

  lastMoment(pane: string): number | undefined {
    return this.#number(`SELECT max(ended_at) FROM (${PARTS}) WHERE pane = ?`, pane) ?? undefined
  }

  /** When the first chunk that starts after a moment does so. */
  nextChunkAt(pane: string, after: number): number | undefined {
    const sealed = 'SELECT started_at FROM chunks WHERE pane = ? AND started_at > ? ORDER BY started_at'
    const next = this.#number(sealed, pane, after) ?? this.#openedAt(pane)
    return next !== undefined && next > after ? next : undefined
  }

  /** The new lines so far of the chunk that a live pane is filling. */
  openLines(pane: string): string {
    const query = 'SELECT lines FROM tails WHERE pane = ? ORDER BY id'
    return this.database.prepare(query).pluck().all(pane).join('')
  }

  sizes(): Size[] {
    return this.database
      .prepare<[], Size>(
        `SELECT pane AS id, min(started_at) AS started_at, max(ended_at) AS ended_at,
                sum(output_bytes) AS output_bytes, sum(stored_bytes) AS stored_bytes
         FROM (${PARTS}) GROUP BY pane`,
      )
      .all()
  }

  /** The states that a pane went through while it ran, cut to a stretch of time. */
  spans(pane: string, from: number, to: number): Span[] {
    this.#spans ??= this.database.prepare(
      `SELECT state, max(at, @from) AS "from", min(coalesce(until, @to), @to) AS "to" FROM (
           SELECT state, at, lead(at) OVER (ORDER BY cursor) AS until FROM states
           WHERE pane = @pane AND at <= @to
             AND at >= coalesce((SELECT max(at) FROM states WHERE pane = @pane AND at < @from), 0)
         ) WHERE state != 'exited'`,
    )
    return this.#spans.all({ pane, from, to })
  }

  gaps(pane: string): Gap[] {
    this.#gaps ??= this.database.prepare(
      'SELECT started_at, ended_at, cause FROM gaps WHERE pane = ? ORDER BY started_at',
    )
    return this.#gaps.all(pane)
  }

  /** All that a pane has shown, as text. */
  async history(pane: string): Promise<string> {
    const from = this.database
      .prepare<[string, number], number>(
        `SELECT started_at FROM (
           SELECT started_at, sum(output_bytes) OVER (ORDER BY started_at DESC, id DESC) AS later
           FROM chunks WHERE pane = ?
         ) WHERE later > ? LIMIT 1`,
      )
      .pluck()
      .get(pane, MAX_HISTORY_BYTES)
    const parts = from
      ? [[`[Earlier output is left out. For all of it: flk recording export ${pane} --format text]`]]
      : []
    const transcript = new Transcript()
    for (const events of this.chunks(pane, from)) {
      parts.push(transcript.add(events))
      await nextTurn()
    }
    return [...parts, transcript.end()].flat().join('\n').trimEnd()
  }

  close(): void {
    this.#database?.close()
    this.#database = this.#spans = this.#gaps = undefined
    this.isDamaged = false
  }

  #number(query: string, ...params: unknown[]): number | undefined {
    return this.database
      .prepare<unknown[], number>(query)
      .pluck()
      .get(...params)
  }

  /** What has been written of the chunk that a live pane is filling. */
  #openChunk(pane: string): Tail | undefined {
    return joinTails(
      this.database.prepare<[string], Tail>('SELECT * FROM tails WHERE pane = ? ORDER BY id').all(pane),
    )
  }

  #openedAt(pane: string): number | undefined {
    return this.#number('SELECT started_at FROM tails WHERE pane = ? AND started_at > 0 ORDER BY id', pane)
  }

  #chunkAt(pane: string, at: number): number | undefined {
    return this.#number(
      'SELECT id FROM chunks WHERE pane = ? AND started_at <= ? ORDER BY started_at DESC, id DESC',
      pane,
      at,
    )
  }

  #chunkAfter(pane: string, { started_at, id } = { started_at: -1, id: 0 }): number | undefined {
    return this.#number(
      'SELECT id FROM chunks WHERE pane = ? AND (started_at, id) > (?, ?) ORDER BY started_at, id',
      pane,
      started_at,
      id,
    )
  }
}
