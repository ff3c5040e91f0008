import { createHash, randomBytes } from 'node:crypto'
import { Emitter } from '../api/emitter.ts'
import type { ReadExcerpt } from '../api/excerpts.ts'
import type { Backlog } from './backlog.ts'
import type { Database } from './database.ts'

const SALT_BYTES = 16
/** Hexadecimal digits: 160 bits of SHA-256. */
const ID_LENGTH = 40

/** A pane whose output an excerpt may quote, and when that output ended. */
export interface ExcerptSource {
  /** Empty for a pane outside any run. */
  run: string
  /** Null where no pane is known, so that only the run or the age selects the excerpt. */
  pane: string | null
  at: number
}

export interface ExcerptFilter {
  run?: string
  pane?: string
  before: number
  /** Panes whose excerpts match whatever their age. */
  whole_panes: string[]
}

export interface ExcerptMatch {
  id: string
  run: string
  pane: string | null
  bytes: number
}

/** The salt is deleted with the text, so the id cannot confirm a guess at what was pruned. */
export function hashExcerpt(salt: Uint8Array, text: string): string {
  return createHash('sha256').update(salt).update(text).digest('hex').slice(0, ID_LENGTH)
}

/** Gives nothing for a journal of version 1, which no host has migrated yet. */
export function createExcerptReader(database: Database): ReadExcerpt {
  if (!hasExcerpts(database)) return () => undefined
  const select = database.prepare<[string], string>('SELECT text FROM excerpts WHERE id = ?').pluck()
  return (id) => select.get(id)
}

export function hasExcerpts(database: Database): boolean {
  return database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'excerpts'").get() !== undefined
}

/** The texts that quote pane output, in journal.db but outside its hash chain. */
export class Excerpts {
  /** Whoever has cached a text must read it again. */
  readonly deleted = new Emitter()
  readonly #database: Database
  readonly #backlog: Backlog
  readonly #readStored: ReadExcerpt
  /** What waits in the backlog. */
  readonly #unwritten = new Map<string, string>()

  constructor(database: Database, backlog: Backlog) {
    this.#database = database
    this.#backlog = backlog
    this.#readStored = createExcerptReader(database)
    backlog.changed.on(() => backlog.stall || this.#unwritten.clear())
  }

  readonly read: ReadExcerpt = (id) => this.#unwritten.get(id) ?? this.#readStored(id)

  /** Gives the id for an event, which is written after the excerpt. Pruning any one source deletes it. */
  save(text: string, sources: ExcerptSource[]): string {
    // A text that was cut inside a surrogate pair would come back from SQLite with another hash.
    const stored = text.toWellFormed()
    const salt = randomBytes(SALT_BYTES)
    const id = hashExcerpt(salt, stored)
    this.#backlog.write(() => {
      this.#database.prepare('INSERT INTO excerpts VALUES (?, ?, ?)').run(id, salt, stored)
      const insertSource = this.#database.prepare('INSERT INTO excerpt_sources VALUES (?, ?, ?, ?)')
      for (const { run, pane, at } of sources) insertSource.run(id, run, pane, Math.round(at))
    })
    if (this.#backlog.stall) this.#unwritten.set(id, stored)
    return id
  }

  /** One match for each excerpt on disk that has a source which passes `filter`. */
  find({ run, pane, before, whole_panes }: ExcerptFilter): ExcerptMatch[] {
    return this.#database
      .prepare<[object], ExcerptMatch>(
        `SELECT id, run, pane, octet_length(text) AS bytes FROM excerpt_sources JOIN excerpts ON id = excerpt
         WHERE (at < @before AND run = coalesce(@run, run) AND (@pane IS NULL OR pane = @pane))
            OR pane IN (SELECT value FROM json_each(@whole_panes))
         GROUP BY id`,
      )
      .all({ run: run ?? null, pane: pane ?? null, before, whole_panes: JSON.stringify(whole_panes) })
  }

  delete(ids: string[]): void {
    const remove = this.#database.prepare('DELETE FROM excerpts WHERE id IN (SELECT value FROM json_each(?))')
    if (ids.length === 0) return
    this.#backlog.write(() => remove.run(JSON.stringify(ids)))
    void this.#backlog.drained().then(() => this.deleted.emit())
  }
}
