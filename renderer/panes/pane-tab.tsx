import type { IDockviewHeaderActionsProps, IDockviewPanelHeaderProps } from 'dockview-react'
import { Ellipsis, Maximize2, Minimize2, Plus, X } from 'lucide-react'
import type { Pane } from '../../core/api/panes.ts'
import { commandItem } from '../commands/command-button.tsx'
import { useRow } from '../host/view.ts'
import { focusTerminal } from '../terminal/terminal-view.tsx'
import { IconButton } from '../ui/button.tsx'
import { Menu, openContextMenu } from '../ui/menu.tsx'
import { attempt } from '../ui/toasts.tsx'
import { toggleZoom, useDock } from './arrangement.ts'
import { closePane, paneMenu, renamePane } from './pane-actions.ts'
import { StateIcon, useStanding } from './pane-state.tsx'
import styles from './panes.module.css'

function Tab({ pane }: { pane: Pane }) {
  const standing = useStanding(pane)
  return (
    <div
      className={styles.tab}
      role="presentation"
      title={`${pane.name}: ${standing.word}`}
      onClick={() => focusTerminal(pane.id)}
      onDoubleClick={() => renamePane(pane)}
      onAuxClick={(event) => event.button === 1 && attempt(closePane(pane))}
      onContextMenu={(event) => openContextMenu(event, paneMenu(pane))}
    >
      <StateIcon standing={standing} />
      <span className="truncate">{pane.name}</span>
      {/* A tab may hold no control of its own. The keyboard has Close pane. */}
      <span
        className={styles.close}
        aria-hidden
        title="Close"
        // The dock would otherwise activate the tab that is about to go.
        onPointerDown={(event) => event.preventDefault()}
        onClick={(event) => {
          event.stopPropagation()
          void attempt(closePane(pane))
        }}
      >
        <X />
      </span>
    </div>
  )
}

export function PaneTab({ api }: IDockviewPanelHeaderProps) {
  const pane = useRow('panes', api.id)
  return pane ? <Tab pane={pane} /> : null
}

export function NewTabButton({ api }: IDockviewHeaderActionsProps) {
  return (
    <div
      className={styles.actions}
      onFocusCapture={() => api.setActive()}
      onPointerDownCapture={() => api.setActive()}
    >
      <Menu align="start" items={[commandItem('agent.new'), commandItem('pane.shell')]}>
        <IconButton icon={Plus} label="New pane" />
      </Menu>
    </div>
  )
}

export function GroupActions({ api, containerApi, activePanel }: IDockviewHeaderActionsProps) {
  const pane = useRow('panes', activePanel?.id)
  const zoomed = useDock((dock) => dock.zoomed)
  if (!pane) return null
  const splits = [commandItem('pane.split_right'), commandItem('pane.split_down')]
  return (
    <div
      className={styles.actions}
      onFocusCapture={() => api.setActive()}
      onPointerDownCapture={() => api.setActive()}
    >
      <IconButton
        icon={zoomed ? Minimize2 : Maximize2}
        label="Zoom"
        aria-pressed={zoomed}
        onClick={() => toggleZoom(containerApi)}
      />
      <Menu items={[...splits, 'separator', ...paneMenu(pane)]}>
        <IconButton icon={Ellipsis} label={`Actions for ${pane.name}`} />
      </Menu>
    </div>
  )
}
