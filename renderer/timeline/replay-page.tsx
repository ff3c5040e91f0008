import { History, Maximize2, Minimize2 } from 'lucide-react'
import { GAP_WORDS, type Lane } from '../../core/api/recordings.ts'
import { useReplayAt } from '../host/view.ts'
import { Badge } from '../ui/badge.tsx'
import { IconButton } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { ReplayBanner } from './replay-banner.tsx'
import { ReplayScreen } from './replay-screen.tsx'
import styles from './replay.module.css'
import { useReplay } from './replay.ts'
import { endOf, gapAt, startOf, stateAt, STATES } from './states.ts'

const MAX_SCREENS = 9
/** While fewer than this many panes run, those that ended last stay in view. */
const MIN_SCREENS = 4

function lanesAt(lanes: Lane[], at: number): Lane[] {
  const begun = lanes.filter((lane) => !lane.chore && startOf(lane) <= at)
  const running = begun.filter((lane) => stateAt(lane, at) !== 'exited')
  const ended = begun.filter((lane) => !running.includes(lane)).sort((a, b) => endOf(b) - endOf(a))
  const chosen = new Set([
    ...running.slice(-MAX_SCREENS),
    ...ended.slice(0, Math.max(0, MIN_SCREENS - running.length)),
  ])
  return begun.filter((lane) => chosen.has(lane))
}

function Card({ pane, lane, at, alone }: { pane: string; lane?: Lane; at: number; alone: boolean }) {
  const found = useReplay((replay) => replay.found)
  const name = lane?.name ?? pane
  const state = lane && startOf(lane) <= at ? stateAt(lane, at) : undefined
  const gap = lane && gapAt(lane, at)
  // The exit code is that of the pane's last run, and says nothing of an exit before a restart.
  const failed = lane && state === 'exited' && at >= endOf(lane) && Boolean(lane.exit_code)
  return (
    <section className={styles.card} aria-label={`Replay of ${name}`}>
      <header>
        <b className="truncate">{name}</b>
        {gap && <Badge tone="amber">{GAP_WORDS[gap.cause]}</Badge>}
        {failed && <Badge tone="red">Exited {lane?.exit_code}</Badge>}
        {state && !failed && <Badge tone={STATES[state].tone}>{STATES[state].word}</Badge>}
        <IconButton
          icon={alone ? Minimize2 : Maximize2}
          label={alone ? 'Show all panes' : `Show only ${name}`}
          onClick={() => useReplay.setState({ pane: alone ? undefined : pane, found: undefined })}
        />
      </header>
      <ReplayScreen pane={pane} found={found} />
    </section>
  )
}

export function ReplayPage() {
  const at = useReplayAt() ?? 0
  const { lanes } = useReplay((replay) => replay.timeline)
  const only = useReplay((replay) => replay.pane)
  const panes = only ? [only] : lanesAt(lanes, at).map(({ pane }) => pane)
  return (
    <div className={styles.replay}>
      <ReplayBanner />
      {panes.length === 0 ? (
        <EmptyState icon={History} title="No pane had started yet">
          Drag along the timeline, or press Space to play.
        </EmptyState>
      ) : (
        <div
          className={styles.grid}
          style={{ '--columns': panes.length > 4 ? 3 : panes.length > 2 ? 2 : 1 } as object}
        >
          {panes.map((pane) => (
            <Card
              key={pane}
              pane={pane}
              lane={lanes.find((lane) => lane.pane === pane)}
              at={at}
              alone={pane === only}
            />
          ))}
        </div>
      )}
    </div>
  )
}
