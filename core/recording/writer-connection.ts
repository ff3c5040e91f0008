import type { Pane } from '../api/panes.ts'
import { decodeStored, openDatabase, type Database } from '../store/database.ts'
import type { Home } from '../store/home.ts'
import { ChunkTable } from './chunk-table.ts'
import { RECORDINGS_FILE, recordingMigrations } from './schema.ts'

const MAX_IDLE_LOG_BYTES = 4 * 1024 * 1024

export interface SavedPane {
  /** Rises with every save of any pane. */
  cursor: number
  pane: Pane
}

/** The writer's connection to one recordings.db, with its prepared statements. */
export class WriterConnection {
  readonly database: Database
  readonly chunks: ChunkTable
  readonly transact: (work: (connection: WriterConnection) => void) => void
  readonly #saveRow
  readonly #saveState

  constructor(home: Home) {
    this.database = openDatabase(home.path(RECORDINGS_FILE), recordingMigrations)
    // A commit then survives the process, though not a power cut, and never waits for the disk.
    this.database.pragma('synchronous = NORMAL')
    this.database.pragma(`journal_size_limit = ${MAX_IDLE_LOG_BYTES}`)
    this.chunks = new ChunkTable(this.database)
    this.#saveRow = this.database.prepare('INSERT OR REPLACE INTO panes VALUES (?, ?, ?)')
    this.#saveState = this.database.prepare(
      `INSERT INTO states SELECT @cursor, @id, @at, @state, @exit_code
       WHERE @state IS NOT (SELECT row ->> 'state' FROM panes WHERE id = @id)`,
    )
    this.transact = this.database.transaction((work: (connection: WriterConnection) => void) => work(this))
  }

  savePanes(rows: SavedPane[]): void {
    for (const { cursor, pane } of rows) {
      const { id, state, exit_code } = pane
      this.#saveState.run({ cursor, id, at: Math.round(pane.state_since), state, exit_code })
      this.#saveRow.run(id, cursor, JSON.stringify(pane))
    }
  }

  readPanes(afterCursor: number): SavedPane[] {
    return this.database
      .prepare<[number], { cursor: number; row: string }>('SELECT cursor, row FROM panes WHERE cursor > ?')
      .all(afterCursor)
      .map(({ cursor, row }) => ({ cursor, pane: decodeStored(this.database, () => JSON.parse(row)) }))
  }

  sealTails(includesPane: (pane: string) => boolean): void {
    const panes = this.database.prepare<[], string>('SELECT DISTINCT pane FROM tails').pluck().all()
    for (const pane of panes.filter(includesPane))
      this.chunks.append(pane, { events: [], lines: null, seal: true })
  }
}
