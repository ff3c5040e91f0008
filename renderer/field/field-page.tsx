import { lazy, Suspense, useState } from 'react'
import { count } from '../../core/api/count.ts'
import { HERDR } from '../../core/engine/pheromone-field.ts'
import { useAnswer } from '../host/answer.ts'
import { useRow } from '../host/view.ts'
import { Overlaps } from '../runs/run-status.tsx'
import { showTask } from '../runs/task-page.tsx'
import { TaskBadge } from '../runs/task-state.tsx'
import { showMomentPage } from '../timeline/moment-page.tsx'
import { SlotInspector } from '../slots/slot-inspector.tsx'
import { Button } from '../ui/button.tsx'
import { LongList } from '../ui/long-list.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { Boost } from './boost.tsx'
import styles from './field.module.css'
import { useShownRuns } from './shown-runs.ts'
import { allZones, MOST_ZONES, ZoneGraph } from './zone-graph.tsx'
import { isPaneZone, type Zone } from './zones.ts'

const SignalChart = lazy(() => import('./signal-chart.tsx'))

const SPANS = { '5 minutes': 5, '30 minutes': 30, '3 hours': 180, '24 hours': 1440 }
const MAX_SIGNALS_CHARTED = 10

const readings = ({ signals }: Zone) =>
  signals.map(([signal, strength]) => `${signal} ${strength.toFixed(2)}`).join(' · ')

function History({ zone }: { zone: Zone }) {
  const [minutes, setMinutes] = useState(5)
  const present = zone.signals.map(([signal]) => signal).sort()
  const signals = present.length > 0 ? present.slice(0, MAX_SIGNALS_CHARTED) : ['activity']
  const { value, problem } = useAnswer(
    'field.history',
    {
      signals: signals.map((signal) => ({ zone: zone.id, signal })),
      span_ms: minutes * 60_000,
      run: zone.task?.run,
    },
    readings(zone),
  )
  const { task } = zone
  return (
    <section className={styles.history} aria-label="Signals over time">
      <div className={sheet.row}>
        <h3 className={`${sheet.grow} truncate`}>{zone.id}</h3>
        {task && (
          <Button small onClick={() => showTask(task)}>
            Open the task
          </Button>
        )}
        <select
          aria-label="Time shown"
          value={minutes}
          onChange={(event) => setMinutes(Number(event.target.value))}
        >
          {Object.entries(SPANS).map(([label, span]) => (
            <option key={span} value={span}>
              Last {label}
            </option>
          ))}
        </select>
      </div>
      {task && <p className={`${sheet.small} truncate`}>{task.why}</p>}
      {problem && <Notice tone="red">{problem}</Notice>}
      <Suspense>{value && <SignalChart signals={signals} {...value} />}</Suspense>
    </section>
  )
}

function FieldPage({ first }: { first: string }) {
  const field = useRow('field', 'field')
  const { runs, current, tasks } = useShownRuns()
  const [selected, select] = useState(first)
  if (!field) return null
  const zones = allZones(field, tasks)
  const most = MOST_ZONES.page
  return (
    <div className={styles.page}>
      <div className={styles.map}>
        <Boost field={field} />
        {current.map((run) => (
          <Overlaps key={run.id} run={run} />
        ))}
        <div className={styles.canvas} role="group" aria-label="Zone graph" tabIndex={0}>
          <ZoneGraph
            field={field}
            runs={current}
            tasks={tasks}
            size="page"
            selected={selected}
            onSelect={select}
          />
        </div>
        <p className={`${sheet.small} faint`}>
          {zones.length > most && `The busiest ${most} of ${count(zones.length, 'zone')}. `}A zone glows with
          its strongest signal. Solid lines are needs, dotted ones carry activity, and amber ones join tasks
          that change the same files.
        </p>
      </div>
      <div className={styles.zones}>
        <LongList label="Zones" items={zones} rowHeight={28} onPick={({ id }) => select(id)}>
          {(zone) => (
            <>
              <span className="truncate">
                {isPaneZone(zone.id) && <span className="muted">pane </span>}
                {zone.id === selected ? <strong>{zone.name}</strong> : zone.name}
              </span>
              <small className="truncate">{readings(zone)}</small>
              {zone.task && <TaskBadge task={zone.task} />}
            </>
          )}
        </LongList>
      </div>
      <History
        zone={
          zones.find(({ id }) => id === selected) ?? { id: selected, name: selected, signals: [], glow: 0 }
        }
      />
      <SlotInspector runs={runs} className={styles.slots} />
    </div>
  )
}

export const showField = (zone = HERDR) => showMomentPage('Field and blackboard', <FieldPage first={zone} />)
