import { GitBranch } from 'lucide-react'
import { memo } from 'react'
import type { Pane } from '../../core/api/panes.ts'
import { useRow } from '../host/view.ts'
import { paneMenu } from '../panes/pane-actions.ts'
import { agentOf, StateIcon, useStanding } from '../panes/pane-state.tsx'
import { revealPane, useNavigation } from '../shell/navigation.ts'
import { openContextMenu } from '../ui/menu.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import styles from './workspaces.module.css'

const compact = new Intl.NumberFormat('en', { notation: 'compact' })

function memory(bytes: number): string {
  const megabytes = bytes / 2 ** 20
  return megabytes < 1000 ? `${Math.round(megabytes)} MB` : `${(megabytes / 1024).toFixed(1)} GB`
}

export function Changes({ pane }: { pane: string }) {
  const git = useRow('pane_usage', pane)?.git
  if (!git) return null
  return (
    <span className={styles.facts}>
      <GitBranch aria-label="Branch" />
      <span className="truncate">{git.branch}</span>
      {git.added + git.removed > 0 && (
        <span title="Lines added and removed since the last commit">
          {git.added > 0 && <ins>+{compact.format(git.added)}</ins>}{' '}
          {git.removed > 0 && <del>−{compact.format(git.removed)}</del>}
        </span>
      )}
    </span>
  )
}

function Costs({ pane }: { pane: Pane }) {
  const usage = useRow('pane_usage', pane.id)
  const tokens = useRow('conversations', pane.id)?.tokens
  if (!usage && !tokens) return null
  return (
    <span className={styles.facts}>
      {usage && <span>{Math.round(usage.cpu)}% CPU</span>}
      {usage && <span>{memory(usage.memory_bytes)}</span>}
      {tokens && (
        <span
          className="truncate"
          title={`${tokens.input} in, ${tokens.output} out, and ${tokens.cached} read from the cache`}
        >
          {compact.format(tokens.input + tokens.output)} tokens
        </span>
      )}
    </span>
  )
}

const scrollIntoView = (row: HTMLElement | null) => void row?.scrollIntoView({ block: 'nearest' })

export const PaneRow = memo(function PaneRow({ pane }: { pane: Pane }) {
  const standing = useStanding(pane)
  const current = useNavigation((navigation) => navigation.pane === pane.id)
  const agent = agentOf(pane)
  return (
    <li ref={current ? scrollIntoView : undefined}>
      <button
        type="button"
        className={styles.pane}
        data-row
        aria-current={current}
        onClick={() => revealPane(pane.id)}
        onContextMenu={(event) => openContextMenu(event, paneMenu(pane))}
      >
        <StateIcon standing={standing} />
        <span className={styles.heading}>
          <span className="truncate">
            {pane.name} {agent && !pane.name.includes(agent) && <small>{agent}</small>}
          </span>
          <small data-tone={standing.tone}>{standing.word}</small>
          <small>
            <RelativeTime at={pane.state_since} bare />
          </small>
        </span>
        <Changes pane={pane.id} />
        {agent && <Costs pane={pane} />}
      </button>
    </li>
  )
})
