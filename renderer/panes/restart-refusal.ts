import { useEffect } from 'react'
import type { Pane } from '../../core/api/panes.ts'
import { useAnswer } from '../host/answer.ts'
import { useNavigation } from '../shell/navigation.ts'
import { useReturns } from '../shell/returns.ts'
import { isLive, isOwnedByRun } from './pane-state.tsx'

/** The ids of the shown panes whose restart the host would refuse. Menus and the palette cannot wait for an answer. */
const refusedPaneIds = new Set<string>()

export const isRestartable = (pane: Pane) => !isLive(pane) && !isOwnedByRun(pane) && !pane.imported
export const canRestart = (pane: Pane) => isRestartable(pane) && !refusedPaneIds.has(pane.id)

/** Why the host would refuse to restart `pane`. It asks again when the focus moves, since files may have changed. */
export function useRestartRefusal(pane: Pane): string | undefined {
  const { id } = pane
  const isActive = useNavigation((navigation) => navigation.pane === id)
  const params = isRestartable(pane) ? { pane: id } : undefined
  const { problem } = useAnswer('pane.check_restart', params, `${useReturns()}/${isActive}`)
  useEffect(() => {
    if (problem) refusedPaneIds.add(id)
    return () => void refusedPaneIds.delete(id)
  }, [id, problem])
  return problem
}
