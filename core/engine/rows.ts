import type { ReadExcerpt } from '../api/excerpts.ts'
import type { FieldReading } from '../api/field.ts'
import { TaskState, type RunRow, type TaskRow } from '../api/runs.ts'
import { overlaps } from './boids.ts'
import type { EngineState, Run, Task } from './engine-state.ts'
import { perceive, readZones } from './perception.ts'
import type { PheromoneField } from './pheromone-field.ts'
import { PressureScheduler, whyWoke } from './pressure-scheduler.ts'
import { isFinished, isRejected, runStanding } from './run-standing.ts'
import { DEFAULT_TUNING } from './substrate.ts'
import { getShortGoal, needsApproval } from './task-descriptor.ts'
import { readWhy } from './task-excerpts.ts'
import { canClaim, getRetryRefusal } from './task-guards.ts'
import { boostNow } from './wake.ts'

/** Lists show this many finished runs beside the unfinished ones. */
const RECENT_RUNS = 20

/** The engine at one moment, now or past. */
export interface Moment {
  state: EngineState
  now: number
  field(halfLife: number): PheromoneField
  readExcerpt: ReadExcerpt
}

export function currentRuns({ runs }: EngineState): Run[] {
  return [...runs.values()].filter((run, index) => index >= runs.size - RECENT_RUNS || !isFinished(run))
}

function whyOf(task: Task, run: Run, scheduler: PressureScheduler, read: ReadExcerpt): string {
  const why = readWhy(task, read)
  const woke = whyWoke(task, run)
  switch (task.state) {
    case 'pending':
      return scheduler.whyWaiting(task, read)
    case 'running':
      if (task.asked) return `waits for you: ${why}`
      return task.attempt > 1 && why ? `trying again after: ${why}` : woke
    case 'accepted':
      return task.held
        ? 'held: its claim was contradicted after it landed'
        : [why, woke].filter(Boolean).join('; ')
    case 'claimed':
    case 'failed':
    case 'cancelled':
      return why
  }
}

export function taskRows(
  { state, now, field, readExcerpt }: Moment,
  run: Run,
  tasks: Iterable<Task> = run.tasks.values(),
): TaskRow[] {
  const scheduler = new PressureScheduler(state, run, field(run.settings.half_life), now)
  return Array.from(tasks, (task) => {
    const { id, descriptor, placement } = task
    const wake = task.state === 'pending' ? scheduler.pressure(task) : task.woke
    return {
      id,
      run: run.id,
      name: descriptor.name,
      state: task.state,
      since: task.since,
      pressure: wake?.pressure ?? 0,
      boost: wake?.boost ?? 0,
      base_pressure: descriptor.base_pressure,
      why: whyOf(task, run, scheduler, readExcerpt),
      asked: task.asked,
      rejected: isRejected(task),
      can_retry: getRetryRefusal(run, task, now) === undefined,
      can_claim: canClaim(task),
      plugin: descriptor.plugin,
      agent: descriptor.agent ?? null,
      goal: getShortGoal(descriptor),
      needs: [...descriptor.needs, ...task.delegates],
      when: descriptor.when,
      attempts_used: task.spent,
      attempts: descriptor.attempts,
      pane: placement.pane ?? null,
      folder: placement.folder ?? null,
      port: placement.port ?? null,
      claim: task.claim,
      notices: [...task.notices],
    }
  })
}

export function runRow(
  run: Run,
  { branch, tokens }: Pick<RunRow, 'branch' | 'tokens'>,
  read: ReadExcerpt,
): RunRow {
  const { id, name, workspace, file, started_at, contest, by_state, settings } = run
  const open = [...by_state.pending, ...by_state.running, ...by_state.claimed]
  return {
    id,
    name,
    workspace,
    file,
    branch,
    started_at,
    ...runStanding(run, read),
    contest,
    counts: Object.fromEntries(
      TaskState.options.map((state) => [state, by_state[state].size]),
    ) as RunRow['counts'],
    awaiting_approval: open.filter(({ descriptor }) => needsApproval(descriptor, run)).length,
    wake_threshold: settings.wake_threshold,
    tokens,
    token_budget: settings.token_budget ?? null,
    overlaps: overlaps(run),
  }
}

/** The run whose tuning the field is read with where none is named. */
export function tunedBy({ runs }: EngineState): Run | undefined {
  return [...runs.values()].findLast((run) => !isFinished(run))
}

/** The whole field or, for an `observer`, what lies within its radius. */
export function fieldReading(
  { state, now, field: fieldOf }: Moment,
  run = tunedBy(state),
  observer?: Task,
): FieldReading {
  const tuning = run?.settings ?? DEFAULT_TUNING
  const field = fieldOf(tuning.half_life)
  const tasks = () =>
    [...new Set([...currentRuns(state), ...(run ? [run] : [])])].flatMap((one) => [...one.tasks.values()])
  return {
    zones: observer ? perceive(state, observer, field, now) : readZones(state, field, now, tasks()),
    herdr_wake_boost: boostNow(tuning, field, now),
    wake_threshold: tuning.wake_threshold,
    boost_cap: tuning.boost_cap,
    boost_gain: tuning.boost_gain,
    half_life_ms: tuning.half_life,
    run: run?.id ?? null,
  }
}
