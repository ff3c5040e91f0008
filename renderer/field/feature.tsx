import { Maximize2 } from 'lucide-react'
import { useState } from 'react'
import { count } from '../../core/api/count.ts'
import type { RunRow, TaskRow } from '../../core/api/runs.ts'
import { CommandButton } from '../commands/command-button.tsx'
import { runCommand } from '../commands/registry.ts'
import { useReplaying, useRowAs } from '../host/view.ts'
import { RunSection } from '../runs/run-section.tsx'
import type { Feature } from '../shell/feature.ts'
import { useNavigation } from '../shell/navigation.ts'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { Panel } from '../ui/panel.tsx'
import { Boost } from './boost.tsx'
import { showField } from './field-page.tsx'
import styles from './field.module.css'
import { useShownRuns } from './shown-runs.ts'
import { nameOf, ZoneGraph } from './zone-graph.tsx'
import { inShades } from './zones.ts'

const FINISHED_RUNS_AT_ONCE = 5

function NoRuns() {
  const hasWorkspace = useNavigation((navigation) => navigation.workspace !== undefined)
  const replaying = useReplaying()
  const actions = hasWorkspace && !replaying && (
    <Button small onClick={() => runCommand('run.start')}>
      Run a flock file…
    </Button>
  )
  return (
    <EmptyState title="No tasks yet" actions={actions}>
      Start an agent or run a <code>flock.toml</code>. Each task shows here, with why it waits or woke.
    </EmptyState>
  )
}

function Graph({ runs, tasks }: { runs: RunRow[]; tasks: TaskRow[] }) {
  // Its tooltips give exact strengths.
  const [pointedAt, setPointedAt] = useState(false)
  const field = useRowAs('field', 'field', (row) => ({
    ...(pointedAt ? row : inShades(row)),
    // A pane that is renamed is drawn again too.
    names: Object.keys(row.zones).map(nameOf),
  }))
  if (!field) return null
  const worthDrawing =
    tasks.length + Object.keys(field.zones).length > 1 || tasks.some(({ when }) => when.length > 0)
  return (
    worthDrawing && (
      <ZoneGraph
        field={field}
        runs={runs}
        tasks={tasks}
        size="panel"
        onSelect={showField}
        onPointedAt={setPointedAt}
      />
    )
  )
}

function LiveBoost() {
  const field = useRowAs('field', 'field', ({ herdr_wake_boost: boost, boost_cap }) => ({
    herdr_wake_boost: Number(boost.toFixed(2)),
    boost_cap,
  }))
  return field && <Boost field={field} />
}

function FieldPanel() {
  const { runs, current, tasks, tasksOf } = useShownRuns()
  const [most, setMost] = useState(FINISHED_RUNS_AT_ONCE)
  const finished = runs.filter((run) => !current.includes(run))
  const replaying = useReplaying()
  const actions = (
    <>
      {runs.some(({ state }) => state === 'paused') && (
        <CommandButton command="runs.resume" disabled={replaying} />
      )}
      {runs.some(({ state }) => state === 'running') && (
        <CommandButton command="runs.stop" disabled={replaying} />
      )}
      {runs.length > 0 && <CommandButton command="run.start" disabled={replaying} />}
      <CommandButton command="field.open" />
    </>
  )
  return (
    <Panel title="Field" actions={actions}>
      <div className={styles.panel}>
        <LiveBoost />
        <Graph runs={current} tasks={tasks} />
        {runs.length === 0 && <NoRuns />}
        {[...current, ...finished.slice(0, most)].map((run) => (
          <RunSection key={run.id} run={run} tasks={tasksOf.get(run.id)!} unfolded={current.includes(run)} />
        ))}
        {finished.length > most && (
          <Button small variant="ghost" onClick={() => setMost(most + FINISHED_RUNS_AT_ONCE)}>
            {count(finished.length - most, 'earlier run')}
          </Button>
        )}
      </div>
    </Panel>
  )
}

export const fieldFeature: Feature = {
  right: FieldPanel,
  commands: [
    {
      id: 'field.open',
      title: 'Show the field and blackboard',
      group: 'Runs',
      icon: Maximize2,
      run: () => showField(),
    },
  ],
}
