import type { Statement } from 'better-sqlite3'
import type { Pane, Purpose } from '../api/panes.ts'
import { DamagedDatabase } from '../store/damage.ts'
import { decodeStored, type Database } from '../store/database.ts'

const field = (name: keyof Pane) => `(row ->> '${name}')`
const EXITED_AT = field('exited_at')
const STARTED_AT = field('started_at')
const PAST = `${EXITED_AT} IS NOT NULL`
const OPEN = `${PAST} AND NOT ${field('closed')}`
/** As `runOf` has it. */
const RUN = `coalesce(${field('run')}, substr(${field('task')}, 1, instr(${field('task')}, '/') - 1))`

/**
 * These only make the queries below quick, so they are no migration: any version can still read the file, and
 * a full disk merely puts them off. All but one leave out live panes, whose rows are saved often.
 */
export const PANE_INDEXES = Object.entries({
  exit: `(${EXITED_AT})`,
  key: `(${field('key')}) WHERE ${PAST}`,
  name: `(${field('name')}, ${STARTED_AT}) WHERE ${PAST}`,
  mark: `(${field('mark')}) WHERE ${PAST}`,
  run: `(${RUN}) WHERE ${PAST}`,
  purpose: `(${field('purpose')}, ${field('interrupted')}, ${STARTED_AT}) WHERE ${OPEN}`,
})
  .map(([name, columns]) => `CREATE INDEX IF NOT EXISTS panes_by_${name} ON panes ${columns};`)
  .join('\n')

/** Runs a query, and deals with damage to the file. */
type DamagePolicy = <Row>(query: () => Row[]) => Row[]

/** For a reader, which has reported the damage and must go on until the writer has replaced the file. */
export const readNothingIfDamaged: DamagePolicy = (query) => {
  try {
    return query()
  } catch (error) {
    if (error instanceof DamagedDatabase) return []
    throw error
  }
}

/** Finds the stored rows of panes. But for `live`, it sees only those that have exited, and gives their ids. */
export class PaneTable {
  readonly #database: () => Database
  readonly #statements = new Map<string, Statement>()
  readonly #onDamage: DamagePolicy

  constructor(database: () => Database, onDamage: DamagePolicy = (query) => query()) {
    this.#onDamage = onDamage
    this.#database = database
  }

  /** Every row that has been saved since has a higher one. */
  cursor(): number {
    return this.#column<number | null>('SELECT max(cursor) FROM panes')[0] ?? 0
  }

  count(): number {
    return this.#column<number>('SELECT count(*) FROM panes')[0] ?? 0
  }

  live(): Pane[] {
    return this.#rows(`${EXITED_AT} IS NULL`)
  }

  rows(ids: string[]): Pane[] {
    return this.#rows(`id IN (SELECT value FROM json_each(?)) AND ${PAST}`, JSON.stringify(ids))
  }

  with(name: 'key' | 'mark', value: string | number): string[] {
    return this.#ids(`${field(name)} = ? AND ${PAST}`, value)
  }

  /** The latest first. */
  named(name: string, limit: number): string[] {
    return this.#ids(`${field('name')} = ? AND ${PAST} ORDER BY ${STARTED_AT} DESC LIMIT ?`, name, limit)
  }

  ofRun(run: string): string[] {
    return this.#ids(`${RUN} = ? AND ${PAST}`, run)
  }

  exitedSince(moment: number): string[] {
    return this.#ids(`${EXITED_AT} >= ?`, moment)
  }

  /** The latest so many that no one has closed, and all such that were interrupted. */
  open(purpose: Purpose, limit: number): string[] {
    const latest = `${field('purpose')} = ? AND ${field('interrupted')} = ? AND ${OPEN} ORDER BY ${STARTED_AT} DESC LIMIT ?`
    return [
      ...this.#ids(latest, purpose, 0, limit === Infinity ? -1 : limit),
      ...this.#ids(latest, purpose, 1, -1),
    ]
  }

  #ids(where: string, ...params: unknown[]): string[] {
    return this.#column(`SELECT id FROM panes WHERE ${where}`, ...params)
  }

  #rows(where: string, ...params: unknown[]): Pane[] {
    return this.#onDamage(() => {
      const rows = this.#query<string>(`SELECT row FROM panes WHERE ${where}`, params)
      return decodeStored(this.#database(), () => rows.map((row): Pane => JSON.parse(row)))
    })
  }

  #column<Value>(query: string, ...params: unknown[]): Value[] {
    return this.#onDamage(() => this.#query<Value>(query, params))
  }

  #query<Value>(query: string, params: unknown[]): Value[] {
    const database = this.#database()
    let statement = this.#statements.get(query)
    if (statement?.database !== database)
      this.#statements.set(query, (statement = database.prepare(query).pluck()))
    return statement.all(...params) as Value[]
  }
}
