import type { Turn } from '../../api/agent-status.ts'
import { isSettled } from '../../api/claims.ts'
import { inFlight } from '../../engine/engine-state.ts'
import type { RunContext } from './run-context.ts'

/** Withdraws the claim of a turn that looked finished, if its hook reports a failure after the claim was made. */
export function withdrawClaimsOfFailedTurns({ kernel, engine, journal, panes, claims }: RunContext): void {
  const lastTurns = new Map(panes.live().map(({ id, status }) => [id, status?.turn]))
  /** By pane id, the turns whose outcome has changed to `failed`. */
  const correctedTurns = new Map<string, Turn>()

  function withdrawClaims(): void {
    for (const [pane, { ended_at }] of correctedTurns) {
      const task = engine.state.panes.get(pane)
      const isCurrent = panes.get(pane)?.status?.turn?.ended_at === ended_at
      // The turn's claim may still be in the making.
      if (task && isCurrent && (inFlight(task) || task.placement.turn_seen !== ended_at)) continue
      correctedTurns.delete(pane)
      const claim = task && isCurrent ? claims.ofTask(task.id) : undefined
      const version = claim?.versions.at(-1)
      if (claim && !isSettled(claim) && version?.on_behalf && version.at >= ended_at)
        claims.withdraw(
          claim.id,
          `its turn failed: ${panes.get(pane)?.status?.failure?.cause ?? 'no cause was shown'}`,
        )
    }
  }

  function scheduleWithdrawal(): void {
    // Not from within the journal's own listener.
    if (correctedTurns.size > 0) kernel.clock.after(0, withdrawClaims)
  }

  panes.changed.on(({ id, state, status }) => {
    const [previous, turn] = [lastTurns.get(id), status?.turn]
    if (state === 'exited') lastTurns.delete(id)
    else lastTurns.set(id, turn)
    if (previous?.outcome !== 'finished' || turn?.outcome !== 'failed' || turn.ended_at !== previous.ended_at)
      return
    correctedTurns.set(id, turn)
    scheduleWithdrawal()
  })
  journal.on(scheduleWithdrawal)
}
