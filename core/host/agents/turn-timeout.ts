import type { Pane, PaneState } from '../../api/panes.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Prompts } from './prompts.ts'

/** How long a prompted agent may stay in a state with no turn. `unknown` includes a slow start-up. */
const TURN_START_TIMEOUT_MS: Partial<Record<PaneState, number>> = { idle: 20_000, unknown: 90_000 }

export interface TurnWait {
  pane: string
  /** The count with which the prompt's turn will end. */
  turn: number
  signal: AbortSignal
}

/** Why a prompt started no turn in `pane`, as a clause, after `waitForTurnOrTimeout` has given up on it. */
export function describeMissingTurn({ state, status, interrupted, exit_code }: Pane): string {
  if (interrupted) return 'a reboot, a crash or `flk stop` ended the agent'
  if (state === 'exited') return `the agent exited${exit_code ? ` with code ${exit_code}` : ''}`
  if (status?.draft) return 'the input box holds text that was not submitted'
  if (state === 'unknown') return 'the agent is still starting, or shows a screen that Flock does not know'
  return status?.takes_input
    ? 'the agent is idle at an empty input box'
    : "the agent's input box is not on screen"
}

/**
 * Resolves once the turn has ended, the pane has exited, or the agent has stayed inactive for the timeout.
 * `sawWork` says whether the pane was `working` at any point.
 */
export async function waitForTurnOrTimeout(
  { kernel, panes, prompts }: { kernel: Kernel; panes: Panes; prompts: Prompts },
  { pane: id, turn, signal }: TurnWait,
): Promise<{ result: 'ended' | 'exited' | 'timeout'; sawWork: boolean }> {
  const hasEnded = ({ status }: Pane) => (status?.turn?.count ?? 0) >= turn
  let sawWork = false
  for (;;) {
    const pane = panes.require(id)
    sawWork ||= pane.state === 'working'
    if (hasEnded(pane)) return { result: 'ended', sawWork }
    if (pane.state === 'exited') return { result: 'exited', sawWork }
    // A screen that no rule matches may hide a turn that is still running.
    const timeoutMs = sawWork && pane.state === 'unknown' ? undefined : TURN_START_TIMEOUT_MS[pane.state]
    const timeout = new AbortController()
    const cancelTimer = timeoutMs ? kernel.clock.after(timeoutMs, () => timeout.abort()) : undefined
    const hasChanged = (next: Pane) => next.state !== pane.state || hasEnded(next)
    try {
      await panes.until(id, hasChanged, AbortSignal.any([signal, timeout.signal]))
    } catch (error) {
      if (signal.aborted || !timeout.signal.aborted) throw error
      const isQueued = prompts.list().some((row) => row.pane === id && row.state !== 'failed')
      if (!isQueued) return { result: 'timeout', sawWork }
    } finally {
      cancelTimer?.()
    }
  }
}
