import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Deposit } from '../api/field.ts'
import { Tuning } from '../api/flock.ts'
import { counted, MAX_SIGNALS } from '../api/limits.ts'
import { Refusal } from '../api/refusal.ts'
import { HALF_LIVES_TO_FADE, PheromoneField, RESERVED_SIGNALS } from './pheromone-field.ts'

export const DEFAULT_TUNING = Tuning.parse({})

/** A sweep reads the whole field, which a flood of refused deposits must not do each time. */
const SWEEP_MS = 1000

export type PastDeposit = Deposit & { at: number }

/** Gives the deposits made between two times, oldest first. */
export type Recall = (since: number, until: number) => Iterable<PastDeposit>

/** The field as it was at a moment, for a given half-life. */
export function fieldAt(recall: Recall, halfLife: number, at: number): PheromoneField {
  const field = new PheromoneField(halfLife)
  for (const deposit of recall(at - halfLife * HALF_LIVES_TO_FADE, at)) field.deposit(deposit, deposit.at)
  return field
}

/**
 * Every deposit, as each run reads it. Zones are shared between runs but half-lives are not, so there is
 * one field for each half-life in use.
 */
export class Substrate {
  readonly deposited = new Emitter<PastDeposit[]>()
  readonly #clock: Pick<Clock, 'now'>
  readonly #recall: Recall
  readonly #fields = new Map<number, PheromoneField>()
  #swept = -Infinity

  constructor(clock: Pick<Clock, 'now'>, recall: Recall = () => []) {
    this.#clock = clock
    this.#recall = recall
    this.field()
  }

  field(halfLife = DEFAULT_TUNING.half_life): PheromoneField {
    const field = this.#fields.get(halfLife) ?? fieldAt(this.#recall, halfLife, this.#clock.now())
    this.#fields.set(halfLife, field)
    return field
  }

  /** Refuses deposits that come from outside the engine and may not be made. */
  admit(deposits: Deposit[]): void {
    const reserved = deposits.find(({ signal }) => RESERVED_SIGNALS.includes(signal))
    if (reserved) {
      throw new Refusal(`"${reserved.signal}" cannot be deposited: only a task's real outcome writes it.`)
    }
    const overflows = () => {
      const fresh = deposits.filter((deposit) => !this.field().holds(deposit))
      const added = new Set(fresh.map(({ zone, signal }) => JSON.stringify([zone, signal]))).size
      return added > 0 && this.field().size + added > MAX_SIGNALS
    }
    if (!overflows()) return
    const now = this.#clock.now()
    if (Math.abs(now - this.#swept) >= SWEEP_MS) {
      this.#swept = now
      for (const field of this.#fields.values()) field.sweep(now)
    }
    if (overflows()) {
      throw new Refusal(
        `The field holds at most ${counted(MAX_SIGNALS)} signals in all its zones, until some fade.`,
      )
    }
  }

  deposit(deposits: Deposit[]): void {
    if (deposits.length === 0) return
    const at = this.#clock.now()
    for (const field of this.#fields.values()) for (const deposit of deposits) field.deposit(deposit, at)
    this.deposited.emit(deposits.map(({ zone, signal, amount }) => ({ zone, signal, amount, at })))
  }
}
