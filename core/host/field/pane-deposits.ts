import { Observed } from '../../api/field.ts'
import { Refusal } from '../../api/refusal.ts'
import { HERDR, RESERVED_SIGNALS } from '../../engine/pheromone-field.ts'
import type { Substrate } from '../../engine/substrate.ts'
import type { Panes } from '../panes/panes.ts'
import type { DepositRate } from './deposit-rate.ts'

/** What one burst of new output is worth: enough to wake a task that is a little under the threshold. */
const ACTIVITY_PER_BURST = 0.25
/** A pane may print any file, so one line of it never weighs more than this. */
export const MAX_PANE_AMOUNT = 1

/** Turns what panes print into deposits. */
export function depositPaneOutput(panes: Panes, substrate: Substrate, rate: DepositRate): void {
  panes.activity.on(({ pane }) =>
    substrate.deposit(
      [`pane/${pane}`, HERDR].map((zone) => ({ zone, signal: 'activity', amount: ACTIVITY_PER_BURST })),
    ),
  )

  panes.observed.on(({ pane, observation }) => {
    const deposits = (Observed.safeParse(observation).data?.pheromone_deposits ?? [])
      .filter(({ signal }) => !RESERVED_SIGNALS.includes(signal))
      .slice(0, rate.room(pane))
      .map((deposit) => ({ ...deposit, amount: Math.min(deposit.amount, MAX_PANE_AMOUNT) }))
    rate.spend(pane, deposits.length)
    try {
      substrate.admit(deposits)
      substrate.deposit(deposits)
    } catch (error) {
      // Output has no caller to refuse.
      if (!(error instanceof Refusal)) throw error
    }
  })
}
