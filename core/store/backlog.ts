import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import { messageOf } from '../api/refusal.ts'
import { DamagedDatabase } from './damage.ts'
import { isDiskError, type Database } from './database.ts'

const RETRY_MS = 500

/** Why something cannot be written just now. */
export interface Stall {
  cause: string
  since: number
}

/**
 * The one way to write to journal.db. While the disk is full or the database locked, writes wait here in
 * order, so that no step fails halfway and the disk always holds what a crash at some earlier moment would
 * have left. Whoever acknowledges a write, or does what a crash could not undo, waits for `drained` first.
 */
export class Backlog {
  readonly changed = new Emitter()
  stall: Stall | undefined
  /** How many writes have ever had to wait. */
  deferred = 0
  /** A write has met corruption, so waiting for `drained` may be in vain. */
  isDamaged = false
  readonly #clock: Clock
  readonly #transact: (writes: (() => void)[]) => void
  #waiting: (() => void)[] = []

  constructor(database: Database, clock: Clock) {
    this.#clock = clock
    this.#transact = database.transaction((writes: (() => void)[]) => {
      for (const write of writes) write()
    })
  }

  /** `statements` run in a transaction, now or later, and perhaps more than once. */
  write(statements: () => void): void {
    const cause = this.stall?.cause ?? this.#attempt([statements])
    if (cause === undefined) return
    this.#waiting.push(statements)
    this.deferred += 1
    if (this.stall) return
    this.stall = { cause, since: this.#clock.now() }
    this.#retryLater()
    queueMicrotask(() => this.changed.emit())
  }

  /** Tries the writes that wait, and says whether all are on disk now. */
  flush(): boolean {
    if (!this.stall) return true
    if (this.#attempt(this.#waiting) !== undefined) return false
    this.#waiting = []
    this.stall = undefined
    this.changed.emit()
    return true
  }

  /** Resolves once every write so far is on disk. */
  async drained(): Promise<void> {
    if (!this.stall) return
    await new Promise<void>((resolve) => {
      const stop = this.changed.on(() => this.stall || (stop(), resolve()))
    })
  }

  #retryLater(): void {
    this.#clock.after(RETRY_MS, () => this.flush() || this.#retryLater())
  }

  #attempt(writes: (() => void)[]): string | undefined {
    try {
      return void this.#transact(writes)
    } catch (error) {
      if (error instanceof DamagedDatabase) {
        this.isDamaged = true
        return error.message
      }
      if (!isDiskError(error)) throw error
      return `Flock cannot write to journal.db: ${messageOf(error)}.`
    }
  }
}
