import type { Clock } from '../api/clock.ts'
import type { PastDeposit, Recall } from '../engine/substrate.ts'
import type { Backlog } from './backlog.ts'
import type { Database } from './database.ts'

/** Deposits on one signal within this time become one row. */
const COALESCE_MS = 1000

/** The field's history: coalesced, unsigned and outside the journal's chain, so that it can be pruned. */
export class DepositLog {
  readonly #database: Database
  readonly #backlog: Backlog
  readonly #clock: Clock
  readonly #unwritten = new Map<string, PastDeposit>()

  constructor(database: Database, backlog: Backlog, clock: Clock) {
    this.#backlog = backlog
    this.#database = database
    this.#clock = clock
  }

  add(deposits: PastDeposit[]): void {
    if (this.#unwritten.size === 0) this.#clock.after(COALESCE_MS, () => this.flush())
    for (const deposit of deposits) {
      const key = JSON.stringify([deposit.zone, deposit.signal])
      this.#unwritten.set(key, {
        ...deposit,
        amount: deposit.amount + (this.#unwritten.get(key)?.amount ?? 0),
      })
    }
  }

  flush(): void {
    const deposits = [...this.#unwritten.values()]
    this.#unwritten.clear()
    if (deposits.length === 0) return
    const insert = this.#database.prepare('INSERT INTO deposits VALUES (round(@at), @zone, @signal, @amount)')
    this.#backlog.write(() => deposits.forEach((deposit) => insert.run(deposit)))
  }

  readonly recall: Recall = (since, until) => {
    this.flush()
    return this.#database
      .prepare<[number, number], PastDeposit>(
        'SELECT * FROM deposits WHERE at BETWEEN ? AND ? ORDER BY at, zone DESC',
      )
      .iterate(since, until)
  }
}
