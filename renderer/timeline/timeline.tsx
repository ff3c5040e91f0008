import {
  CalendarDays,
  Check,
  ChevronDown,
  ChevronsRight,
  Pause,
  Play,
  SkipBack,
  SkipForward,
  Workflow,
  ZoomIn,
  ZoomOut,
} from 'lucide-react'
import { useMemo } from 'react'
import { CommandButton } from '../commands/command-button.tsx'
import { replayAt, useReplaying, useRows } from '../host/view.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { Menu } from '../ui/menu.tsx'
import { AwayButton } from './away.tsx'
import { Lanes } from './lanes.tsx'
import { dayName, dayOf, type Range } from './moments.ts'
import { chooseScope, SPEEDS, step, togglePlay, useReplay } from './replay.ts'
import styles from './timeline.module.css'

const DAYS_OFFERED = 7
const RUNS_OFFERED = 10
const MIN_RANGE_MS = 5000
const ZOOM_STEP = 3

const recentDays = () => Array.from({ length: DAYS_OFFERED }, (_, ago) => dayOf(Date.now(), -ago))

function ScopeMenu() {
  const scope = useReplay((replay) => replay.scope)
  const runs = useRows('runs')
  const runName = (id: string) => [runs.find((run) => run.id === id)?.name ?? 'Run', id].join(' ')
  const latest = runs.toSorted((a, b) => b.started_at - a.started_at).slice(0, RUNS_OFFERED)
  return (
    <Menu
      align="start"
      items={[
        ...recentDays().map((day, ago) => ({
          label: dayName(day.from),
          icon: CalendarDays,
          run: () => chooseScope(ago ? day : undefined),
        })),
        latest.length > 0 && 'separator',
        ...latest.map(({ id }) => ({
          label: runName(id),
          icon: Workflow,
          run: () => chooseScope({ run: id }),
        })),
      ]}
    >
      <Button small variant="ghost" title="Choose a day or a run">
        {!scope ? 'Today' : 'run' in scope ? runName(scope.run) : dayName(scope.from)}
        <ChevronDown aria-hidden />
      </Button>
    </Menu>
  )
}

function Transport() {
  const { playing, speed, skipIdle } = useReplay()
  const speeds = SPEEDS.map((choice) => ({
    label: `${choice}×`,
    icon: choice === speed ? Check : undefined,
    run: () => useReplay.setState({ speed: choice }),
  }))
  return (
    <>
      <IconButton
        icon={SkipBack}
        label="Previous event"
        title="Previous event (,)"
        onClick={() => step(-1)}
      />
      <IconButton
        icon={playing ? Pause : Play}
        label={playing ? 'Pause the replay' : 'Play'}
        onClick={togglePlay}
      />
      <IconButton icon={SkipForward} label="Next event" title="Next event (.)" onClick={() => step(1)} />
      <Menu align="start" items={speeds}>
        <Button small variant="ghost" aria-label={`Speed: ${speed}×`}>
          {speed}×
        </Button>
      </Menu>
      <Button
        small
        variant="ghost"
        icon={ChevronsRight}
        className={styles.toggle}
        aria-pressed={skipIdle}
        onClick={() => useReplay.setState({ skipIdle: !skipIdle })}
      >
        Skip idle
      </Button>
    </>
  )
}

function Zoom({ whole }: { whole: Range }) {
  const zoom = useReplay((replay) => replay.zoom)
  const length = (zoom ?? whole).to - (zoom ?? whole).from
  const zoomTo = (wanted: number) => {
    const from = Math.max(whole.from, Math.min(whole.to - wanted, (replayAt() ?? whole.to) - wanted / 2))
    useReplay.setState({ zoom: wanted < whole.to - whole.from - 1 ? { from, to: from + wanted } : undefined })
  }
  return (
    <>
      <IconButton
        icon={ZoomOut}
        label="Zoom out"
        disabled={!zoom}
        onClick={() => zoomTo(length * ZOOM_STEP)}
      />
      <IconButton
        icon={ZoomIn}
        label="Zoom in"
        disabled={length <= MIN_RANGE_MS}
        onClick={() => zoomTo(length / ZOOM_STEP)}
      />
    </>
  )
}

function Liveness() {
  return useReplaying() ? <Badge tone="amber">Replay</Badge> : <Badge tone="green">Live</Badge>
}

export function TimelinePanel() {
  const events = useReplay((replay) => replay.events)
  const zoom = useReplay((replay) => replay.zoom)
  const [from, last = 0] = [events[0], events.at(-1)]
  const whole = useMemo(
    () => (from === undefined ? undefined : { from, to: Math.max(last, from + 1000) }),
    [from, last],
  )
  return (
    <section className={styles.timeline} aria-label="Timeline" data-region data-replay-controls tabIndex={-1}>
      <header>
        <ScopeMenu />
        {whole && <Transport />}
        <div>
          <Liveness />
          {whole && <Zoom whole={whole} />}
          <AwayButton />
          <CommandButton command="search.open" />
          <CommandButton command="storage.open" />
        </div>
      </header>
      {whole ? (
        <Lanes range={zoom ?? whole} />
      ) : (
        <p>Each pane gets a lane here. Drag along it to replay what happened.</p>
      )}
    </section>
  )
}
