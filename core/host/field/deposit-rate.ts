import type { Clock } from '../../api/clock.ts'
import { MAX_DEPOSITS_PER_SECOND } from '../../api/limits.ts'

/** Counts what each pane has deposited in this second. */
export class DepositRate {
  readonly #clock: Clock
  readonly #spent = new Map<string, number>()

  constructor(clock: Clock) {
    this.#clock = clock
  }

  room(pane: string): number {
    return MAX_DEPOSITS_PER_SECOND - (this.#spent.get(pane) ?? 0)
  }

  spend(pane: string, deposits: number): void {
    if (this.#spent.size === 0) this.#clock.after(1000, () => this.#spent.clear())
    this.#spent.set(pane, (this.#spent.get(pane) ?? 0) + deposits)
  }
}
