import { closeSync, existsSync, openSync, rmSync } from 'node:fs'
import Sqlite from 'better-sqlite3'
import { messageOf, Refusal } from '../api/refusal.ts'
import { DamagedDatabase, isCorruption } from './damage.ts'

export type Database = Sqlite.Database

/** A writer's whole process stands still while it waits for a lock, so it would rather try again later. */
const LOCK_WAIT_MS = 50
/** 2 MB. The driver's 16 MB for each connection would only repeat what the system has cached. */
const SMALL_CACHE = 'cache_size = -2000'

export type DamageListener = (error: DamagedDatabase) => void
type ConnectOptions = Sqlite.Options & { onDamage?: DamageListener }

/** SQLite's errors do not name their file, so each connection translates those that mean corruption. */
class Connection extends Sqlite {
  readonly #onDamage: DamageListener | undefined

  constructor(path: string, { onDamage, ...options }: ConnectOptions) {
    super(path, options)
    this.#onDamage = onDamage
    const { prepare, exec, pragma } = Sqlite.prototype as Database
    this.exec = this.#guard((source: string) => (exec.call(this, source), this))
    this.pragma = this.#guard(pragma.bind(this))
    this.prepare = this.#guard((source: string) => {
      const statement = prepare.call(this, source) as Sqlite.Statement
      const { run, get, all, iterate } = statement
      return Object.assign(statement, {
        run: this.#guard((...params) => run.apply(statement, params)),
        get: this.#guard((...params) => get.apply(statement, params)),
        all: this.#guard((...params) => all.apply(statement, params)),
        iterate: (...params: unknown[]) => this.#guardRows(() => iterate.apply(statement, params)),
      })
    }) as Database['prepare']
  }

  #translate(error: unknown): unknown {
    return isCorruption(error) ? this.report(error) : error
  }

  report(cause: unknown): DamagedDatabase {
    const damage = new DamagedDatabase(this.name, cause)
    this.#onDamage?.(damage)
    return damage
  }

  #guard<Params extends unknown[], Result>(call: (...params: Params) => Result) {
    return (...params: Params): Result => {
      try {
        return call(...params)
      } catch (error) {
        throw this.#translate(error)
      }
    }
  }

  *#guardRows<Row>(iterate: () => Iterable<Row>): Generator<Row> {
    try {
      yield* iterate()
    } catch (error) {
      throw this.#translate(error)
    }
  }
}

export function connect(path: string, options: ConnectOptions = {}): Database {
  // SQLite gives its side files the mode of the database, so that is made private first.
  if (!options.readonly && path !== ':memory:' && !existsSync(path)) closeSync(openSync(path, 'a', 0o600))
  return new Connection(path, options)
}

/** SQLite has no checksums, so damage inside a value shows only when `decode` fails on it. */
export function decodeStored<Value>(database: Database, decode: () => Value): Value {
  try {
    return decode()
  } catch (error) {
    throw (database as Connection).report(`a stored value cannot be decoded: ${messageOf(error)}`)
  }
}

/** Throws `DamagedDatabase` unless every page and index is sound. It reads the whole file. */
export function checkIntegrity(database: Database): void {
  const verdict = String(database.pragma('integrity_check(1)', { simple: true }))
  if (verdict !== 'ok') throw new DamagedDatabase(database.name, verdict.split('\n').at(-1))
}

/** A file that is about to be moved or deleted must not stay open after a failure. */
function closeOnError(database: Database, initialize: () => void): Database {
  try {
    initialize()
    return database
  } catch (error) {
    database.close()
    throw error
  }
}

function versionOf(database: Database, path: string, migrations: readonly string[]): number {
  const version = database.pragma('user_version', { simple: true }) as number
  if (version > migrations.length) {
    throw new Refusal(
      `${path} was written by a newer Flock (format ${version}; this one reads up to ${migrations.length}). ` +
        'It was left as it is. Upgrade Flock, or set FLOCK_HOME to another folder.',
    )
  }
  return version
}

/** Opens a database that another process writes. */
export function openDatabaseToRead(
  path: string,
  migrations: readonly string[],
  onDamage?: DamageListener,
): Database {
  const database = connect(path, { readonly: true, onDamage })
  return closeOnError(database, () => {
    versionOf(database, path, migrations)
    database.pragma(SMALL_CACHE)
  })
}

/** Opens a database as its one writer. Migration N brings it from version N to N + 1. */
export function openDatabase(
  path: string,
  migrations: readonly string[],
  onDamage?: DamageListener,
): Database {
  const database = connect(path, { onDamage })
  return closeOnError(database, () => {
    const version = versionOf(database, path, migrations)
    if (version === 0 && database.prepare('SELECT 1 FROM sqlite_schema').get())
      throw new DamagedDatabase(path, 'it has tables and no `PRAGMA user_version`')
    // Takes effect only before the first table exists. It lets pruning give space back.
    if (version === 0) database.pragma('auto_vacuum = INCREMENTAL')
    database.pragma('journal_mode = WAL')
    database.pragma('foreign_keys = ON')
    database.pragma(SMALL_CACHE)
    if (version < migrations.length) {
      database.transaction(() => {
        for (const migration of migrations.slice(version)) database.exec(migration)
        database.pragma(`user_version = ${migrations.length}`)
      })()
    }
    database.pragma(`busy_timeout = ${LOCK_WAIT_MS}`)
  })
}

/** Deletes a database that no connection has open, with its side files. */
export function removeDatabase(path: string): void {
  for (const suffix of ['-wal', '-shm', '']) rmSync(path + suffix, { force: true })
}

/** Gives free pages and the write-ahead log back to the file system. It never waits for a reader. */
export function shrink(database: Database): void {
  const timeout = database.pragma('busy_timeout', { simple: true })
  database.pragma('busy_timeout = 0')
  try {
    database.exec('PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)')
  } finally {
    database.pragma(`busy_timeout = ${timeout}`)
  }
}

/** The disk did not take a write, as when it is full. SQLite has then left the database as it was. */
export function isDiskError(error: unknown): boolean {
  return /^SQLITE_(FULL|IOERR|CANTOPEN|BUSY)/.test(String((error as { code?: string } | undefined)?.code))
}

/** Runs work that may be skipped while the disk is full, which must not end the process. */
export function unlessDiskFails(work: () => void): void {
  try {
    work()
  } catch (error) {
    if (!isDiskError(error)) throw error
    console.error(`A write was skipped: ${messageOf(error)}`)
  }
}
