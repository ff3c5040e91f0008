import {
  checkIntegrity,
  decodeStored,
  openDatabase,
  openDatabaseToRead,
  removeDatabase,
  shrink,
  type Database,
} from '../store/database.ts'
import { eraseDeletedRows } from '../store/erase.ts'
import type { Home } from '../store/home.ts'
import { compress, decodeEvents, decompress } from './events.ts'
import { queryFor, termsOf } from './grams.ts'
import { LatestHits, type PaneMatch, type Passage } from './latest-hits.ts'
import { getLastLineTime, searchableText, splitLines } from './lines.ts'
import { replayLines } from './playback.ts'
import type { RecordingReader } from './reader.ts'
import { SEARCH_FILE, searchMigrations } from './schema.ts'

/**
 * The index says which passages hold every term of a search, and those are then read. A longer passage
 * of a log would hold nearly every trigram of any hash.
 */
const PASSAGE_CHARS = 16 * 1024

/** When passages are read in order of time, the index is asked about this many neighbouring ids at once. */
const MATCH_BLOCK_PASSAGES = 1024

export interface Query {
  text: string
  pane?: string
  limit: number
}

type StoredPassage = Omit<Passage, 'lines'> & { lines: Buffer }

interface StoredChunk {
  id: number
  pane: string
  lines: Buffer | null
  events: Buffer | null
}

const decodeLines = (database: Database, lines: Buffer) =>
  decodeStored(database, () => decompress(lines).toString())

/** Throws `DamagedDatabase` unless all of search.db can be read and decoded. */
export function verifySearchIndex(home: Home): void {
  const database = openDatabaseToRead(home.path(SEARCH_FILE), searchMigrations)
  try {
    checkIntegrity(database)
    // An empty file is made into a new index.
    if (database.pragma('user_version', { simple: true }) === 0) return
    for (const lines of database.prepare<[], Buffer>('SELECT lines FROM passages').pluck().iterate())
      decodeLines(database, lines)
  } finally {
    database.close()
  }
}

/**
 * The one writer of search.db, which is made from recordings.db alone. It has a file of its own so that
 * indexing never holds up the recording.
 */
export class SearchIndex {
  readonly #database: Database
  readonly #reader: RecordingReader

  constructor(home: Home, reader: RecordingReader) {
    const path = home.path(SEARCH_FILE)
    const readId = (database: Database) => database.pragma('application_id', { simple: true }) as number
    const [sourceId, lastChunk] = [readId(reader.database), reader.lastChunk]
    this.#reader = reader
    this.#database = openDatabase(path, searchMigrations)
    try {
      // Chunk numbers only ever rise within one recordings.db.
      if (readId(this.#database) !== sourceId || this.indexed > lastChunk) {
        this.#database.close()
        removeDatabase(path)
        this.#database = openDatabase(path, searchMigrations)
        this.#database.pragma(`application_id = ${sourceId}`)
      }
      this.#database.pragma('synchronous = NORMAL')
    } catch (error) {
      this.#database.close()
      throw error
    }
  }

  /** The last chunk that has been indexed. */
  get indexed(): number {
    return this.#database.prepare('SELECT chunk FROM progress').pluck().get() as number
  }

  /** Indexes chunks up to the one given, in one transaction that ends when `enough` says so. */
  advance(last: number, enough: () => boolean): void {
    const next = this.#reader.database.prepare<[number, number], StoredChunk>(
      `SELECT id, pane, lines, iif(lines IS NULL, events, NULL) AS events
       FROM chunks WHERE id > ? AND id <= ? ORDER BY id LIMIT 1`,
    )
    this.#database.transaction(() => {
      let done = this.indexed
      do {
        const chunk = next.get(done, last)
        if (chunk) this.#add(chunk)
        done = chunk?.id ?? Math.max(done, last)
      } while (done < last && !enough())
      this.#database.prepare('UPDATE progress SET chunk = ?').run(done)
    })()
  }

  /** Folds the write-ahead log into the file, after a bout of indexing. */
  rest(): void {
    shrink(this.#database)
  }

  /** Drops what has been pruned from the recordings, and gives its space back. */
  sweep(): void {
    const kept = new Set(this.#reader.database.prepare('SELECT id FROM chunks').pluck().all())
    const indexed = this.#database.prepare('SELECT DISTINCT chunk FROM passages').pluck().all()
    const gone = indexed.filter((chunk) => !kept.has(chunk))
    if (gone.length > 0) this.#forget(`chunk IN (${gone.join(',')})`)
  }

  /** Sweeps, and leaves no byte of what was dropped in the file. */
  async erase(): Promise<void> {
    this.sweep()
    await eraseDeletedRows(this.#database)
  }

  /** Up to `limit` hits, latest first, and whether there are more. */
  search({ text, pane, limit }: Query): { hits: PaneMatch[]; more: boolean } {
    const latest = new LatestHits(text, limit)
    const filter = { terms: queryFor(text), pane: pane ?? null }
    for (const passage of this.#listUnindexed(pane)) latest.add(passage)
    // The order of indexing is nearly that of time, and FTS5 walks it backwards without reading every match.
    const passages = this.#database.prepare<[object], StoredPassage>(
      `SELECT id, chunk, pane, lines FROM grams JOIN passages ON passages.id = grams.rowid
       WHERE grams MATCH @terms AND (@pane IS NULL OR pane = @pane) ORDER BY grams.rowid DESC`,
    )
    let lastReadId = 0
    for (const passage of passages.iterate(filter)) {
      latest.add(this.#decodePassage(passage))
      if (latest.cutoff === undefined) continue
      lastReadId = passage.id
      break
    }
    if (lastReadId > 0) this.#addLaterPassages(latest, { ...filter, lastReadId })
    return latest.getPage()
  }

  close(): void {
    this.#database.close()
  }

  #decodePassage(passage: StoredPassage): Passage {
    return { ...passage, lines: decodeLines(this.#database, passage.lines) }
  }

  /** Adds the passages that were indexed before `lastReadId` and yet hold later output, as after an import. */
  #addLaterPassages(
    latest: LatestHits,
    filter: { terms: string; pane: string | null; lastReadId: number },
  ): void {
    const candidates = this.#database
      .prepare<[object], { id: number; ended_at: number }>(
        `SELECT id, ended_at FROM passages INDEXED BY passages_by_time
         WHERE ended_at > @cutoff AND id < @lastReadId AND (@pane IS NULL OR pane = @pane)
         ORDER BY ended_at DESC, id DESC`,
      )
      .iterate({ ...filter, cutoff: latest.cutoff })
    // FTS5 ignores a bound on rowid that is not an integer, and the driver binds a number as a real.
    const listMatches = this.#database
      .prepare<[string, bigint, bigint], number>(
        'SELECT rowid FROM grams WHERE grams MATCH ? AND rowid >= ? AND rowid < ?',
      )
      .pluck()
    const readPassage = this.#database.prepare<[number], StoredPassage>(
      'SELECT id, chunk, pane, lines FROM passages WHERE id = ?',
    )
    const matchesByBlock = new Map<number, Set<number>>()
    for (const { id, ended_at } of candidates) {
      if (!latest.mayGain(ended_at, id)) break
      const start = id - (id % MATCH_BLOCK_PASSAGES)
      const matches = matchesByBlock.getOrInsertComputed(
        start,
        () => new Set(listMatches.all(filter.terms, BigInt(start), BigInt(start + MATCH_BLOCK_PASSAGES))),
      )
      if (matches.has(id)) latest.add(this.#decodePassage(readPassage.get(id)!))
    }
  }

  /** The lines of the chunks that are open, or were sealed a moment ago and need no replay. */
  #listUnindexed(pane: string | undefined): Passage[] {
    const { database } = this.#reader
    const read = database.transaction(() => ({
      open: database
        .prepare<[object], string>('SELECT DISTINCT pane FROM tails WHERE @pane IS NULL OR pane = @pane')
        .pluck()
        .all({ pane: pane ?? null })
        .map((id) => ({ pane: id, chunk: this.#reader.lastChunk + 1, lines: this.#reader.openLines(id) })),
      sealed: database
        .prepare<[object], Omit<StoredPassage, 'id'>>(
          `SELECT id AS chunk, pane, lines FROM chunks
           WHERE id > @indexed AND lines IS NOT NULL AND (@pane IS NULL OR +pane = @pane) ORDER BY id DESC LIMIT 200`,
        )
        .all({ indexed: this.indexed, pane: pane ?? null }),
    }))
    const { open, sealed } = read()
    return [...open, ...sealed.map((chunk) => ({ ...chunk, lines: decodeLines(database, chunk.lines) }))].map(
      (passage, index) => ({ ...passage, id: Number.MAX_SAFE_INTEGER - index }),
    )
  }

  #add({ id, pane, lines, events }: StoredChunk): void {
    const { database } = this.#reader
    const all = events
      ? replayLines(decodeStored(database, () => decodeEvents(decompress(events))))
      : decodeLines(database, lines as Buffer)
    const addPassage = this.#database.prepare('INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)')
    const addTerms = this.#database.prepare('INSERT INTO grams (rowid, text) VALUES (?, ?)')
    for (const passage of splitLines(all, PASSAGE_CHARS)) {
      addTerms.run(
        addPassage.run(id, pane, getLastLineTime(passage), compress(passage)).lastInsertRowid,
        termsOf(searchableText(passage)),
      )
    }
  }

  #forget(condition: string): void {
    this.#database.transaction(() =>
      this.#database.exec(`
        DELETE FROM grams WHERE rowid IN (SELECT id FROM passages WHERE ${condition});
        DELETE FROM passages WHERE ${condition};
        UPDATE progress SET chunk = 0 WHERE NOT EXISTS (SELECT 1 FROM passages);
        INSERT INTO grams (grams) VALUES ('optimize');`),
    )()
    shrink(this.#database)
  }
}
