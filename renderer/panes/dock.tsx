import 'dockview-react/dist/styles/dockview.css'
import './dock.css'
import { DockviewReact, type DockviewApi } from 'dockview-react'
import { useEffect, useMemo, useRef, useState } from 'react'
import { isChore } from '../../core/api/panes.ts'
import { call, useConnected } from '../host/connection.ts'
import { useRow, useRows } from '../host/view.ts'
import { useNavigation } from '../shell/navigation.ts'
import { loadTerminalFont } from '../terminal/appearance.ts'
import { focusTerminal } from '../terminal/terminal-view.tsx'
import { matchPanes, showPane, useDock } from './arrangement.ts'
import { LayoutSync } from './layout-sync.ts'
import { isSpent, workspaceOf } from './pane-state.tsx'
import { GroupActions, NewTabButton, PaneTab } from './pane-tab.tsx'
import { PaneView } from './pane-view.tsx'
import styles from './panes.module.css'
import { NoPanes } from './welcome.tsx'

const COMPONENTS = { pane: PaneView }
const THEME = {
  name: 'flock',
  className: 'flock-dock',
  dndPanelOverlay: 'group',
  dndTabIndicator: 'line',
} as const

/** Returns the dock's `LayoutSync` once the dock holds the workspace's saved layout. */
function useLayoutSync(workspace: string, api: DockviewApi | undefined): LayoutSync | undefined {
  const [sync, setSync] = useState<LayoutSync>()
  const connected = useConnected()
  useEffect(() => {
    if (!api || sync || !connected) return
    let isCurrent = true
    void Promise.all([call('layout.get', { workspace }), loadTerminalFont()]).then(
      ([{ layout }]) => isCurrent && setSync(new LayoutSync(api, workspace, layout)),
      () => {},
    )
    return () => void (isCurrent = false)
  }, [api, sync, workspace, connected])
  useEffect(() => {
    if (!sync || !connected) return
    // Saves what changed while the host was away.
    sync.saveChanges()
    const listener = sync.api.onDidLayoutChange(() => sync.saveChanges())
    return () => listener.dispose()
  }, [sync, connected])
  return sync
}

/** The panes of one workspace, in tabs and splits. */
export function Dock({ workspace }: { workspace: string }) {
  const [ready, setReady] = useState<DockviewApi>()
  const sync = useLayoutSync(workspace, ready)
  const api = sync?.api
  const savedLayout = useRow('layouts', workspace)
  const all = useRows('panes')
  const panes = useMemo(() => all.filter((pane) => workspaceOf(pane) === workspace), [all, workspace])
  const wanted = useNavigation((navigation) => navigation.wantedPane)
  const covered = useNavigation((navigation) => navigation.page !== undefined)
  const empty =
    useNavigation((navigation) => navigation.pane === undefined) &&
    panes.every((pane) => isChore(pane) || isSpent(pane))
  const region = useRef<HTMLDivElement>(null)

  useEffect(() => {
    if (!api) return
    const follow = () => {
      useNavigation.setState({ pane: api.activePanel?.id })
      useDock.setState({ api, zoomed: api.hasMaximizedGroup() })
    }
    const listening = [
      api.onDidActivePanelChange(follow),
      api.onDidMaximizedGroupChange(follow),
      api.onDidMovePanel(({ panel }) => focusTerminal(panel.id)),
    ]
    follow()
    return () => {
      for (const one of listening) one.dispose()
      useNavigation.setState({ pane: undefined })
      useDock.setState({ api: undefined })
    }
  }, [api])
  useEffect(() => savedLayout && sync?.adoptLayout(savedLayout), [sync, savedLayout])
  useEffect(() => sync?.applyAutomaticChange(() => matchPanes(sync.api, panes)), [sync, panes, savedLayout])
  useEffect(() => {
    if (!covered && document.activeElement === document.body) focusTerminal(api?.activePanel?.id)
  }, [api, covered])
  useEffect(() => {
    const pane = panes.find(({ id }) => id === wanted?.id)
    if (!api || !pane) return
    useNavigation.setState({ wantedPane: undefined })
    showPane(api, pane, wanted?.split)
  }, [api, panes, wanted])

  return (
    <div
      ref={region}
      className={styles.dock}
      tabIndex={-1}
      data-region
      onFocus={(event) => event.target === region.current && focusTerminal(api?.activePanel?.id)}
    >
      <DockviewReact
        theme={THEME}
        components={COMPONENTS}
        defaultTabComponent={PaneTab}
        leftHeaderActionsComponent={NewTabButton}
        rightHeaderActionsComponent={GroupActions}
        disableFloatingGroups
        disableTabsOverflowList
        announcements={false}
        onReady={(event) => setReady(event.api)}
      />
      {api && empty && <NoPanes />}
    </div>
  )
}
