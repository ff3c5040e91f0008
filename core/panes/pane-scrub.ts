import type { Pane } from '../api/panes.ts'
import type { PaneScrub } from './protocol.ts'

/** A pane's row without the output that it quotes. A pane that has been restarted since keeps its row. */
export function scrubPane(pane: Pane, { started_at, command }: PaneScrub): Pane {
  if (pane.started_at !== started_at) return pane
  if (command) return { ...pane, command }
  if (!pane.status) return pane
  const failure = pane.status.failure && { ...pane.status.failure, cause: '' }
  return { ...pane, status: { ...pane.status, dialog: undefined, notice: undefined, failure } }
}
