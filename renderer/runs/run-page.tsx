import { useState } from 'react'
import { getTaskLabel } from '../../core/api/run-outcome.ts'
import type { RunRow } from '../../core/api/runs.ts'
import { useRow, useRows } from '../host/view.ts'
import { showMomentPage } from '../timeline/moment-page.tsx'
import { ActionButton } from '../ui/action-button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { LongList } from '../ui/long-list.tsx'
import sheet from '../ui/sheet.module.css'
import { WithCode } from '../ui/with-code.tsx'
import { BranchBar } from './branch-bar.tsx'
import { Overlaps, runItems, Tokens } from './run-status.tsx'
import styles from './runs.module.css'
import { showTask } from './task-page.tsx'
import { Pressure, RunBadge, getTaskBadgeText, TaskBadge } from './task-state.tsx'

const OVERLAPS_SHOWN = 50

function RunPage({ id }: { id: string }) {
  const run = useRow('runs', id)
  const [filter, setFilter] = useState('')
  const wanted = filter.trim().toLowerCase()
  const allTasks = useRows('tasks').filter((task) => task.run === id)
  const tasks = allTasks.filter(
    (task) => task.name.toLowerCase().includes(wanted) || getTaskBadgeText(task) === wanted,
  )
  if (!run) return <EmptyState title={`There is no run ${id} now`} />
  const counts = Object.entries(Object.groupBy(allTasks, getTaskLabel))
  return (
    <div className={sheet.sheet}>
      <div className={`${sheet.head} ${styles.ruled}`}>
        <div className={sheet.row}>
          <RunBadge run={run} />
          <p className={sheet.grow} role="status">
            {run.why ||
              counts.map(([label, { length }]) => `${length.toLocaleString('en')} ${label}`).join(', ')}
          </p>
          {runItems(run).map(({ label, icon, run: act }) => (
            <ActionButton key={label} icon={icon} run={act}>
              {label}
            </ActionButton>
          ))}
        </div>
        <BranchBar run={id} />
        <Overlaps run={run} most={OVERLAPS_SHOWN} />
        <div className={sheet.row}>
          <input
            className={styles.filter}
            aria-label="Filter tasks"
            placeholder="Filter by name or state"
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
          <Tokens run={run} />
        </div>
      </div>
      {tasks.length === 0 ? (
        <EmptyState title="No task matches" />
      ) : (
        <LongList label="Tasks" items={tasks} rowHeight={30} onPick={showTask}>
          {(task) => (
            <>
              <span className={styles.stateColumn}>
                <TaskBadge task={task} />
              </span>
              <strong className={`${styles.nameColumn} truncate`}>{task.name}</strong>
              <span className={`${sheet.grow} muted truncate`}>
                <WithCode text={task.why} />
              </span>
              <Pressure task={task} threshold={run.wake_threshold} />
            </>
          )}
        </LongList>
      )}
    </div>
  )
}

export const showRun = ({ id, name }: RunRow) => showMomentPage(`Run ${id}: ${name}`, <RunPage id={id} />)
