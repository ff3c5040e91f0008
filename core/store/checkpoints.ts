import { deserialize } from 'node:v8'
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import { PagedMap } from '../api/paged-map.ts'
import type { Reducer } from '../api/reducer.ts'
import { decodeStored, type Database } from './database.ts'
import { getSerializationFormat, serializePortably } from './serialization.ts'
import { StoredPages, type Directory } from './stored-pages.ts'

/** Each holds a whole state, so they are thinned out: many recent ones, and few old ones. */
const MAX_PER_STREAM = 12

/** A state, with the number and time of the last event in it. */
export interface Restored<State> {
  state: State
  seq: number
  at: number
  /** Those of each `PagedMap` in the state, by its field. */
  paged: Map<string, StoredPages>
}

/** Pages lie in the table of checkpoints, each as a stream of its own. */
const pageStream = (stream: string, field: string, name: string) => `${stream}/${field}/${name}`

/** Saved states of the journal's streams, from which a start or a seek replays only the rest. */
export class Checkpoints {
  readonly #database: Database
  readonly #build: string
  readonly #page

  constructor(database: Database, build: string) {
    this.#database = database
    this.#build = `${build} ${getSerializationFormat()}`
    this.#page = database
      .prepare<[string, number], Buffer>('SELECT state FROM checkpoints WHERE stream = ? AND seq = ?')
      .pluck()
  }

  /** The latest saved state that is no later than `at`, unless the one in hand is as late. */
  restore<State, Event extends { type: string }>(
    reducer: Reducer<State, Event>,
    at = Number.MAX_SAFE_INTEGER,
    inHand?: Restored<State>,
  ): Restored<State> {
    const saved = this.#database
      .prepare<[string, string, number, number], { seq: number; at: number; state: Buffer }>(
        `SELECT seq, at, state FROM checkpoints JOIN events USING (seq)
         WHERE checkpoints.stream = ? AND build = ? AND at <= ? AND seq > ? ORDER BY seq DESC LIMIT 1`,
      )
      .get(reducer.stream, this.#build, at, inHand?.seq ?? 0)
    if (!saved && inHand) return inHand
    const initial = reducer.initial()
    const state = saved ? decodeStored(this.#database, () => deserialize(saved.state)) : initial
    const paged = new Map<string, StoredPages>()
    for (const [field, map] of Object.entries(typeof initial === 'object' ? (initial as object) : {})) {
      if (!(map instanceof PagedMap)) continue
      const directory: Directory = saved ? state[field] : new Map()
      const read = (name: string, seq: number) => this.#readPage(pageStream(reducer.stream, field, name), seq)
      paged.set(field, (map.pages = new StoredPages(directory, read)))
      state[field] = map
    }
    return { seq: 0, at: -Infinity, ...saved, state, paged }
  }

  /** Gives the size of the state, in bytes, without its pages. */
  save(stream: string, { seq, state, paged }: Restored<unknown>): number {
    const directories = [...paged].map(([field, pages]) => [field, pages.directoryAt(seq)])
    const bytes = serializePortably(
      paged.size > 0 ? { ...(state as object), ...Object.fromEntries(directories) } : state,
    )
    const run = (query: string) => this.#database.prepare(query).run({ stream, seq, build: this.#build })
    const insert = this.#database.prepare('INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)')
    // A version of a page is needed by the checkpoints from its own up to that of the next version.
    const dropUnneeded = this.#database.prepare(
      `DELETE FROM checkpoints WHERE stream = @page AND seq IN (
         SELECT first FROM (
           SELECT seq AS first, lead(seq) OVER (ORDER BY seq) AS next FROM checkpoints WHERE stream = @page
         )
         WHERE next AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE stream = @stream AND seq >= first AND seq < next)
       )`,
    )
    this.#database.transaction(() => {
      if (run('DELETE FROM checkpoints WHERE stream = @stream AND build != @build').changes > 0)
        run(`DELETE FROM checkpoints WHERE stream GLOB @stream || '/*' AND build != @build`)
      insert.run(stream, this.#build, seq, bytes)
      // The first to go is the one that leaves the smallest hole for its age.
      run(`DELETE FROM checkpoints WHERE stream = @stream AND seq IN (
             SELECT seq FROM checkpoints WHERE stream = @stream
             WINDOW neighbours AS (ORDER BY seq)
             ORDER BY (lead(seq) OVER neighbours - lag(seq, 1, 0) OVER neighbours) * 1.0 / (@seq - seq)
               DESC NULLS FIRST
             LIMIT -1 OFFSET ${MAX_PER_STREAM}
           )`)
      for (const [field, { changed }] of paged) {
        for (const [name, entries] of changed) {
          const page = pageStream(stream, field, name)
          insert.run(page, this.#build, seq, zstdCompressSync(serializePortably(entries)))
          dropUnneeded.run({ page, stream })
        }
      }
    })()
    for (const pages of paged.values()) pages.saved(seq)
    return bytes.length
  }

  #readPage(page: string, seq: number): Map<string, unknown> {
    const bytes = this.#page.get(page, seq)
    if (!bytes) throw new Error(`journal.db has lost the page ${page} of the checkpoint at row ${seq}.`)
    return decodeStored(this.#database, () => deserialize(zstdDecompressSync(bytes)))
  }
}
