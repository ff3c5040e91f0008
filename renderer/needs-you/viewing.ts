import { useEffect, useRef } from 'react'
import { call, useConnected } from '../host/connection.ts'
import { useRow } from '../host/view.ts'
import { useShownPanes } from '../panes/arrangement.ts'
import { useIdle } from '../shell/absence.ts'
import { useNavigation } from '../shell/navigation.ts'
import { useWindowFocused } from '../shell/presence.ts'
import { useDialogCount } from '../ui/dialog.tsx'

/** A pane that is on screen for less was only passed on the way to another. */
const MIN_VIEW_MS = 500
const NO_PANES: string[] = []

function useVisiblePanes(): string[] {
  const shown = useShownPanes()
  const requestedPane = useNavigation(({ wantedPane }) => wantedPane?.id)
  const obstructions = [
    !useWindowFocused(),
    useIdle(),
    useNavigation(({ page }) => page !== undefined),
    useDialogCount() > 0,
    // A workspace mounts its saved layout before it activates the requested pane, however long that takes.
    useRow('panes', requestedPane) !== undefined && !shown.includes(requestedPane ?? ''),
  ]
  return obstructions.includes(true) ? NO_PANES : shown
}

/** Tells the host which panes the developer has in view. It marks their items as seen, and raises none for them. */
export function useViewingReport(): void {
  const isConnected = useConnected()
  const visible = useVisiblePanes()
  const reported = useRef(NO_PANES)
  useEffect(() => {
    if (!isConnected) return
    const report = (panes: string[]) => {
      reported.current = panes
      call('attention.viewing', { panes }).catch(() => {})
    }
    const remaining = reported.current.filter((pane) => visible.includes(pane))
    report(remaining)
    if (remaining.length === visible.length) return
    const timer = setTimeout(report, MIN_VIEW_MS, visible)
    return () => clearTimeout(timer)
  }, [isConnected, visible])
}
