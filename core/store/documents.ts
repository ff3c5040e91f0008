import type { Backlog } from './backlog.ts'
import { decodeStored, type Database } from './database.ts'

/** JSON values of which only the latest matters, such as the layout. History belongs in the journal. */
export class Documents {
  readonly #database: Database
  readonly #backlog: Backlog
  readonly #read
  /** What waits in the backlog. Undefined stands for a deletion. */
  readonly #unwritten = new Map<string, string | undefined>()

  constructor(database: Database, backlog: Backlog) {
    this.#database = database
    this.#backlog = backlog
    this.#read = database.prepare('SELECT value FROM documents WHERE key = ?').pluck()
    backlog.changed.on(() => backlog.stall || this.#unwritten.clear())
  }

  get<T>(key: string): T | undefined {
    const value = this.#unwritten.has(key) ? this.#unwritten.get(key) : this.#read.get(key)
    return value === undefined ? undefined : decodeStored(this.#database, () => JSON.parse(value as string))
  }

  /** The keys on disk that start with `prefix`, which must be ASCII. */
  listKeys(prefix: string): string[] {
    const query = this.#database.prepare<[string, string], string>(
      'SELECT key FROM documents WHERE key >= ? AND key < ?',
    )
    return query.pluck().all(prefix, `${prefix}\x7f`)
  }

  set(key: string, value: unknown): void {
    this.#write(key, JSON.stringify(value))
  }

  delete(key: string): void {
    this.#write(key, undefined)
  }

  #write(key: string, text: string | undefined): void {
    this.#backlog.write(() =>
      text === undefined
        ? this.#database.prepare('DELETE FROM documents WHERE key = ?').run(key)
        : this.#database.prepare('INSERT OR REPLACE INTO documents VALUES (?, ?)').run(key, text),
    )
    if (this.#backlog.stall) this.#unwritten.set(key, text)
  }
}
