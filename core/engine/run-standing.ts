import { readNoExcerpt } from '../api/excerpts.ts'
import { REJECTED_REASON, RUN_CANCELLED_REASON } from '../api/run-outcome.ts'
import type { RunRow } from '../api/runs.ts'
import type { Run, Task } from './engine-state.ts'
import { RESERVED_SIGNALS } from './pheromone-field.ts'
import { readWhy } from './task-excerpts.ts'
import { dependenciesOf } from './wake.ts'

/** With nothing in flight: whether a pending task waits on no other task, and so can still wake. */
function canWake(run: Run, task: Task): boolean {
  return dependenciesOf(task).every(({ zone, signal }) => {
    const source = run.tasks.get(zone)
    if (!RESERVED_SIGNALS.includes(signal)) return true
    return signal === 'accepted' ? source?.state === 'accepted' : source?.completion
  })
}

function getRunState(run: Run): RunRow['state'] {
  const { pending, running, claimed, accepted } = run.by_state
  if (run.contest ? accepted.size > 0 : accepted.size === run.tasks.size) return 'accepted'
  const isAlive = running.size + claimed.size > 0 || pending.values().some((task) => canWake(run, task))
  if (!isAlive) return 'failed'
  return run.paused ? 'paused' : 'running'
}

export function isRejected({ state, why }: Task): boolean {
  return state === 'failed' && why.startsWith(REJECTED_REASON)
}

/** Such as `was rejected: too slow`, for a task whose `state` is `failed`. */
export function describeFailure(task: Task, why: string): string {
  if (!isRejected(task)) return `failed: ${why}`
  return `was rejected${why.slice(REJECTED_REASON.length).replace(/^\.$/, '')}`
}

export function runStanding(run: Run, read = readNoExcerpt): Pick<RunRow, 'state' | 'outcome' | 'why'> {
  const state = getRunState(run)
  if (state === 'accepted') return { state, outcome: state, why: '' }
  if (state !== 'failed') return { state, outcome: null, why: run.paused?.why ?? '' }
  const { pending, cancelled } = run.by_state
  const { failed = [], rejected = [] } = Object.groupBy(run.by_state.failed, (task) =>
    isRejected(task) ? 'rejected' : 'failed',
  )
  const describeFirst = ([task]: Task[]) =>
    task && `"${task.descriptor.name}" ${describeFailure(task, readWhy(task, read))}`
  const parts = [
    describeFirst(failed),
    failed.length > 1 && `${failed.length - 1} more failed`,
    describeFirst(rejected),
    rejected.length > 1 && `${rejected.length - 1} more rejected`,
    cancelled.size > 0 && `${cancelled.size} cancelled`,
    pending.size > 0 && `${pending.size} can never start`,
  ]
  return { state, outcome: getOutcome(run, failed, rejected), why: parts.filter(Boolean).join('; ') }
}

/** For a finished run that is not accepted. A failure decides, unless the developer cancelled the run after it. */
function getOutcome({ by_state: { cancelled } }: Run, failed: Task[], rejected: Task[]): RunRow['outcome'] {
  const lastEnd = [...failed, ...rejected].reduce((latest, { since }) => Math.max(latest, since), 0)
  if (cancelled.values().some(({ why, since }) => why === RUN_CANCELLED_REASON && since >= lastEnd))
    return 'cancelled'
  if (failed.length > 0) return 'failed'
  if (rejected.length > 0) return 'rejected'
  return cancelled.size > 0 ? 'cancelled' : 'failed'
}

export function isFinished(run: Run): boolean {
  return ['accepted', 'failed'].includes(getRunState(run))
}
