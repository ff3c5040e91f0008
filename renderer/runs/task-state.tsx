import { getRunLabel, getTaskLabel } from '../../core/api/run-outcome.ts'
import type { RunRow, TaskRow, TaskState } from '../../core/api/runs.ts'
import { Badge } from '../ui/badge.tsx'
import { Meter } from '../ui/meter.tsx'
import type { Tone } from '../ui/theme.ts'
import styles from './runs.module.css'

const TASK_TONES: Record<TaskState, Tone> = {
  pending: 'neutral',
  running: 'accent',
  claimed: 'amber',
  accepted: 'green',
  failed: 'red',
  cancelled: 'neutral',
}
const RUN_TONES: Record<ReturnType<typeof getRunLabel>, Tone> = {
  running: 'accent',
  paused: 'amber',
  accepted: 'green',
  failed: 'red',
  cancelled: 'neutral',
  rejected: 'neutral',
}
const BY_INTEREST: TaskState[] = ['running', 'claimed', 'failed', 'pending', 'accepted', 'cancelled']

export const getTaskTone = (task: TaskRow) =>
  task.asked ? 'amber' : task.rejected ? 'neutral' : TASK_TONES[task.state]
export const getTaskBadgeText = (task: TaskRow) => (task.asked ? 'asks you' : getTaskLabel(task))
export const isUnfinished = ({ state }: RunRow) => state === 'running' || state === 'paused'
export const taskCount = ({ counts }: RunRow) => Object.values(counts).reduce((sum, one) => sum + one, 0)

/** At most `most` tasks, in their own order. The finished are left out first, and then those that wait. */
export function mostInteresting(tasks: TaskRow[], most: number): TaskRow[] {
  if (tasks.length <= most) return tasks
  const rank = (task: TaskRow) => (task.asked ? -1 : BY_INTEREST.indexOf(task.state))
  const kept = new Set(tasks.toSorted((a, b) => rank(a) - rank(b) || b.pressure - a.pressure).slice(0, most))
  return tasks.filter((task) => kept.has(task))
}

export const TaskBadge = ({ task }: { task: TaskRow }) => (
  <Badge tone={getTaskTone(task)}>{getTaskBadgeText(task)}</Badge>
)
export const RunBadge = ({ run }: { run: RunRow }) => (
  <Badge tone={RUN_TONES[getRunLabel(run)]}>{getRunLabel(run)}</Badge>
)

/** The threshold is always at the middle, so that rows can be compared at a glance. */
export function Pressure({ task, threshold }: { task: TaskRow; threshold: number }) {
  if (task.state !== 'pending') return null
  const [pressure, boost, wakesAt] = [task.pressure, task.boost, threshold].map((value) => value.toFixed(2))
  const text = `${pressure}, of which ${boost} is boost. It wakes at ${wakesAt}.`
  return (
    <span className={styles.pressure} title={`Pressure ${text}`}>
      <Meter
        label={`Pressure of ${task.name}`}
        value={task.pressure}
        part={task.boost}
        mark={threshold}
        max={2 * threshold}
        text={text}
      />
      <small aria-hidden>
        {pressure} / {wakesAt}
      </small>
    </span>
  )
}
