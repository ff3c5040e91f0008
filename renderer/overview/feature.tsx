import { LayoutGrid } from 'lucide-react'
import { useEffect, useRef, type CSSProperties, type KeyboardEvent } from 'react'
import { isChore, type Pane } from '../../core/api/panes.ts'
import { CommandButton } from '../commands/command-button.tsx'
import { runCommand } from '../commands/registry.ts'
import { useRow, useRows } from '../host/view.ts'
import { paneMenu } from '../panes/pane-actions.ts'
import { agentOf, isSpent, StateIcon, useStanding, workspaceOf } from '../panes/pane-state.tsx'
import type { Feature } from '../shell/feature.ts'
import { closePage, revealPane, showPage, useNavigation } from '../shell/navigation.ts'
import { moveAmongRows } from '../ui/arrow-keys.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { openContextMenu } from '../ui/menu.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import { Changes } from '../workspaces/pane-row.tsx'
import styles from './overview.module.css'
import { Preview } from './preview.tsx'

const TITLE = 'Overview'

function Card({ pane }: { pane: Pane }) {
  const standing = useStanding(pane)
  const workspace = useRow('workspaces', workspaceOf(pane))
  return (
    <li className={styles.card} data-tone={standing.tone}>
      <button
        type="button"
        data-row
        onClick={() => revealPane(pane.id)}
        onContextMenu={(event) => openContextMenu(event, paneMenu(pane))}
      >
        <StateIcon standing={standing} />
        <b className="truncate">{pane.name}</b>
        <small className="truncate">{workspace?.name}</small>
        <Changes pane={pane.id} />
        <Badge tone={standing.tone}>
          {standing.word} <RelativeTime at={pane.state_since} bare />
        </Badge>
      </button>
      <Preview pane={pane.id} />
    </li>
  )
}

function moveInGrid(event: KeyboardEvent<HTMLElement>): void {
  moveAmongRows(event, getComputedStyle(event.currentTarget).gridTemplateColumns.split(' ').length)
}

function Overview() {
  const panes = useRows('panes').filter((pane) => !isChore(pane) && !isSpent(pane))
  const agentsFirst = panes.toSorted((a, b) => Number(!agentOf(a)) - Number(!agentOf(b)))
  const grid = useRef<HTMLUListElement>(null)
  useEffect(() => grid.current?.querySelector('button')?.focus(), [])
  if (panes.length === 0) {
    return (
      <EmptyState
        icon={LayoutGrid}
        title="Nothing is running"
        actions={<Button onClick={() => runCommand('agent.new')}>New agent…</Button>}
      >
        Every agent of every workspace shows here, live.
      </EmptyState>
    )
  }
  return (
    <ul
      ref={grid}
      className={styles.grid}
      style={{ '--columns': Math.ceil(Math.sqrt(panes.length)) } as CSSProperties}
      onKeyDownCapture={moveInGrid}
    >
      {agentsFirst.map((pane) => (
        <Card key={pane.id} pane={pane} />
      ))}
    </ul>
  )
}

const toggle = () =>
  useNavigation.getState().page?.title === TITLE ? closePage() : showPage(TITLE, <Overview />)

export const overviewFeature: Feature = {
  toolbar: () => <CommandButton command="overview.toggle" />,
  commands: [
    {
      id: 'overview.toggle',
      title: 'Overview of all agents',
      group: 'Agents',
      icon: LayoutGrid,
      key: 'Mod+G',
      run: toggle,
    },
  ],
}
