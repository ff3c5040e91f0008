import { untilNext, type Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Pane } from '../api/panes.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import { DamagedDatabase } from '../store/damage.ts'
import { isDiskError, shrink, unlessDiskFails, type Database } from '../store/database.ts'
import { eraseDeletedRows } from '../store/erase.ts'
import type { Home } from '../store/home.ts'
import type { Screen } from '../terminal/screen.ts'
import { diskSpace } from './disk-floor.ts'
import { PANE_INDEXES } from './pane-table.ts'
import { Recorder } from './recorder.ts'
import { prepareRecordings, replaceRecordings, verifyRecordings } from './replacement.ts'
import type { StagedChunks } from './staged-chunks.ts'
import { WriterConnection, type SavedPane } from './writer-connection.ts'

/** With the wait for a round, this stays within the second that a crash may cost. */
const FLUSH_MS = 750
/** How often a paused recording looks for room. */
const RETRY_MS = 2000
/** The host may have heard of rows that the last pane host could not save, and must miss none of this one's. */
const CURSOR_GAP = 1_000_000
/** Each attempt to replace a damaged file copies all of it. */
const REPLACEMENT_RETRY_MS = 30_000
const MB = 1024 * 1024

export type { SavedPane }

/** Why nothing is being recorded. */
export interface Pause {
  cause: string
  since: number
}

class ReplacementFailed extends Refusal {}

/** The one writer of recordings.db. Nothing in it throws because the disk is full. */
export class RecordingWriter {
  readonly pauseChanged = new Emitter<Pause | null>()
  /** recordings.db is about to be renamed, so other connections of this process must close. */
  readonly replacing = new Emitter()
  readonly replaced = new Emitter()
  /** The rows that are in memory, and so outlive a damaged file. */
  listHeldPanes: () => Pane[] = () => []
  #connection: WriterConnection | undefined
  readonly #home: Home
  readonly #clock: Clock
  readonly #recorders = new Map<Recorder, string>()
  readonly #due = new Set<Recorder>()
  readonly #closed = new Set<Recorder>()
  #unsaved: SavedPane[] = []
  #cursor = 0
  #paused: Pause | null = null
  #cancelFlush: (() => void) | undefined
  /** How often the recorders have been restarted, which makes a batch from before useless. */
  #restartCount = 0
  #failedReplacement: { error: Refusal; at: number } | undefined

  constructor(home: Home, clock: Clock) {
    this.#home = home
    this.#clock = clock
    home.folder()
    prepareRecordings(home, Math.round(clock.now()))
    this.#cursor = (this.#value('SELECT max(cursor) FROM panes') ?? -CURSOR_GAP) + CURSOR_GAP
    this.sealAbandonedTails()
    this.#attempt(({ database }) =>
      database.prepare('UPDATE gaps SET ended_at = ? WHERE ended_at IS NULL').run(Math.round(clock.now())),
    )
    this.retryAfterRepair(() => unlessDiskFails(() => this.database.exec(PANE_INDEXES)))
  }

  get database(): Database {
    return this.#connect().database
  }

  /** Does `work` again in a new recordings.db, if it meets damage. Call it outside any transaction. */
  readonly retryAfterRepair = <Result>(work: () => Result): Result => {
    try {
      return work()
    } catch (error) {
      if (!(error instanceof DamagedDatabase)) throw error
      const failed = this.#failedReplacement
      if (failed && this.#clock.now() - failed.at < REPLACEMENT_RETRY_MS) throw failed.error
      this.#replace(error)
      return work()
    }
  }

  /** Reads the whole file, replaces it if it is damaged, and says whether it was. */
  repair(): boolean {
    try {
      verifyRecordings(this.#home)
      return false
    } catch (error) {
      if (!(error instanceof DamagedDatabase)) throw error
      this.#replace(error)
      return true
    }
  }

  /** Erases the bytes of all deleted output, and of every earlier version of a row. */
  async erase(): Promise<void> {
    const failure = this.#store(this.#unsaved)
    if (failure) throw new Refusal(failure)
    this.#unsaved = []
    await eraseDeletedRows(this.database).catch((error: unknown) => {
      if (!(error instanceof DamagedDatabase)) throw error
      // The new file has never held a deleted row.
      this.#replace(error)
    })
  }

  /** Seals what a crash or a failed write left open. The lines of its last moments are lost, so all are found by replay. */
  sealAbandonedTails(): void {
    const recorded = new Set(this.#recorders.values())
    this.#attempt((connection) => connection.sealTails((pane) => !recorded.has(pane)))
  }

  get paused(): Pause | null {
    return this.#paused
  }

  /** Saves the row, with its state if that has changed, and gives its cursor. The row must not be changed. */
  savePane(pane: Pane, when: 'soon' | 'now' = 'now'): number {
    this.#unsaved.push({ cursor: ++this.#cursor, pane })
    if (when === 'now') this.savePanes()
    else this.#flushAfter(FLUSH_MS)
    return this.#cursor
  }

  /** Saves a row now or never, and gives the reason if the disk did not take it. */
  reservePane(pane: Pane): string | undefined {
    const failure = this.#store([...this.#unsaved, { cursor: ++this.#cursor, pane }])
    if (!failure) this.#unsaved = []
    return failure
  }

  /** Some pane's row, with its exit code perhaps, is not on disk yet. */
  get behind(): boolean {
    return this.#unsaved.length > 0
  }

  /** The latest row of each pane that was saved after a cursor, oldest first. */
  panes(after = 0): SavedPane[] {
    const stored = this.retryAfterRepair(() => this.#connect().readPanes(after))
    const all = [...stored, ...this.#unsaved.filter(({ cursor }) => cursor > after)]
    return [...new Map(all.map((saved) => [saved.pane.id, saved])).values()].sort(
      (a, b) => a.cursor - b.cursor,
    )
  }

  /** Begins to record a pane that has started or restarted. */
  record(pane: string, screen: Screen, { enabled = true } = {}): Recorder {
    const notBefore = this.#value('SELECT max(ended_at) FROM chunks WHERE pane = ?', pane) ?? 0
    let recorder: Recorder | undefined
    const due = (when: 'soon' | 'now') => {
      if (!recorder) return
      this.#due.add(recorder)
      if (when === 'now') this.#write([recorder])
      else this.#flushAfter(FLUSH_MS)
    }
    const closed = () => recorder && (this.#closed.add(recorder), due('now'))
    recorder = new Recorder(screen, this.#clock, { due, closed }, notBefore)
    this.#recorders.set(recorder, pane)
    recorder.setEnabled(enabled)
    due('soon')
    return recorder
  }

  requireRoom(bytes = 0): void {
    const cause = this.#underFloor(bytes)
    if (cause) throw new Refusal(`Nothing can be recorded: ${cause}.`)
  }

  /** Stores the states of an imported pane and all its chunks, or else nothing. */
  commitImport(states: Pane[], staged: StagedChunks): void {
    // The chunks pass through the write-ahead log.
    this.requireRoom(2 * staged.storedBytes)
    const cause = this.#attempt((connection) => {
      connection.savePanes(states.map((pane) => ({ cursor: ++this.#cursor, pane })))
      for (const chunk of staged) connection.chunks.insert((states[0] as Pane).id, chunk)
    })
    if (cause) throw new Refusal(`Nothing was imported: ${cause}.`)
  }

  /** Puts all output so far on disk. */
  flush(): void {
    this.#cancelFlush?.()
    this.#cancelFlush = undefined
    this.savePanes()
    if (this.#due.size > 0 || this.#paused) this.#write([...this.#due])
  }

  close(): void {
    this.flush()
    this.#cancelFlush?.()
    try {
      unlessDiskFails(() => shrink(this.database))
    } catch (error) {
      // The next pane host finds the damage again.
      if (!(error instanceof DamagedDatabase)) throw error
    }
    this.#connection?.database.close()
  }

  #value(query: string, ...params: string[]): number | null {
    return this.retryAfterRepair(
      () =>
        this.database
          .prepare(query)
          .pluck()
          .get(...params) as number | null,
    )
  }

  #flushAfter(ms: number): void {
    this.#cancelFlush ??= this.#clock.after(untilNext(this.#clock, ms), () => this.flush())
  }

  #connect(): WriterConnection {
    return (this.#connection ??= new WriterConnection(this.#home))
  }

  #replace(damage: DamagedDatabase): void {
    console.error(damage.message)
    this.replacing.emit()
    this.#connection?.database.close()
    this.#connection = undefined
    const now = Math.round(this.#clock.now())
    let completeTables: string[]
    try {
      completeTables = replaceRecordings(this.#home, this.listHeldPanes(), now)
    } catch (cause) {
      const error = new ReplacementFailed(
        `${damage.path} is damaged and cannot be set aside: ${messageOf(cause)}`,
      )
      this.#failedReplacement = { error, at: now }
      throw error
    }
    this.#failedReplacement = undefined
    this.#cursor = Math.max(this.#cursor, this.#value('SELECT max(cursor) FROM panes') ?? 0)
    if (!completeTables.includes('tails')) {
      this.#restartCount += 1
      this.#attempt((connection) => connection.sealTails(() => true))
      for (const recorder of this.#recorders.keys()) if (!this.#closed.has(recorder)) recorder.restart()
    }
    this.replaced.emit()
  }

  /** Runs a transaction, and gives the reason if the disk did not take it. */
  #attempt(work: (connection: WriterConnection) => void): string | undefined {
    try {
      return this.retryAfterRepair(() => void this.#connect().transact(work))
    } catch (error) {
      if (!isDiskError(error) && !(error instanceof ReplacementFailed)) throw error
      this.#flushAfter(RETRY_MS)
      return `the recording cannot be written: ${messageOf(error)}`
    }
  }

  /** Puts the rows that wait on disk. */
  savePanes(): void {
    if (this.#unsaved.length === 0) return
    if (!this.#store(this.#unsaved)) this.#unsaved = []
  }

  #store(rows: SavedPane[]): string | undefined {
    return this.#attempt((connection) => connection.savePanes(rows))
  }

  #underFloor(bytes = 0): string | undefined {
    try {
      const { free_mb, floor_mb } = diskSpace(this.#home.root)
      const requiredMb = floor_mb + bytes / MB
      return free_mb < requiredMb ? `less than ${Math.ceil(requiredMb)} MB of the disk is free` : undefined
    } catch (error) {
      return `the data folder cannot be reached: ${messageOf(error)}`
    }
  }

  #write(recorders: Recorder[]): void {
    const batches = recorders.map((recorder) => {
      this.#due.delete(recorder)
      return { recorder, pane: this.#recorders.get(recorder) as string, batch: recorder.collect() }
    })
    const restartCount = this.#restartCount
    const cause =
      this.#underFloor() ??
      this.#attempt(({ chunks }) => {
        if (restartCount === this.#restartCount)
          for (const { pane, batch } of batches) chunks.append(pane, batch)
      })
    for (const { recorder, pane, batch } of batches) {
      if (cause) recorder.lost(batch)
      const gaps = cause ? recorder.collect().gaps : batch.gaps
      const closed = this.#closed.has(recorder)
      const unmarked =
        gaps.length > 0 &&
        this.#attempt(() => {
          const mark = this.database.prepare('INSERT OR REPLACE INTO gaps VALUES (?, ?, ?, ?)')
          const end = closed ? Math.round(this.#clock.now()) : null
          for (const gap of gaps) mark.run(pane, gap.started_at, gap.ended_at ?? end, gap.cause)
        })
      if (unmarked) {
        recorder.lost({ ...batch, events: [], gaps })
        this.#due.add(recorder)
      } else if (closed) {
        this.#recorders.delete(recorder)
        this.#closed.delete(recorder)
      }
    }
    // Only a write that went through shows that a full disk has room again.
    const proven = batches.some(({ batch }) => batch.events.length > 0)
    if (cause) this.#flushAfter(RETRY_MS)
    else if (this.#paused) {
      for (const recorder of this.#recorders.keys()) if (!this.#closed.has(recorder)) recorder.regained()
    }
    if (cause ? !this.#paused : this.#paused && (proven || this.#due.size === 0)) {
      this.#paused = cause ? { cause, since: this.#clock.now() } : null
      this.pauseChanged.emit(this.#paused)
    }
  }
}
