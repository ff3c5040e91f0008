import { z } from 'zod'
import { Deposit, FieldReading } from '../api/field.ts'
import type { Stamped } from '../api/reducer.ts'
import { TaskState } from '../api/runs.ts'
import type { EngineEvent, Run, Task } from '../engine/engine-state.ts'
import { HERDR } from '../engine/pheromone-field.ts'
import { runStanding } from '../engine/run-standing.ts'
import type { PastDeposit } from '../engine/substrate.ts'
import type { TaskDescriptor } from '../engine/task-descriptor.ts'
import { wakes } from '../engine/wake.ts'
import { upstreamOf } from '../engine/zone-graph.ts'
import { Genome, genomeOf } from './genome.ts'

/** Times in an episode are milliseconds from the start of its run. */
const Try = z.object({
  start: z.number(),
  work_ms: z.number(),
  /** From the end of the work until its claim was decided: checks, reviews and the developer. */
  claim_ms: z.number(),
  ended: z.enum(['accepted', 'conflict', 'retry', 'failed']),
  /** What its pane deposited, timed from the start of this attempt. */
  activity: z.array(z.tuple([z.number(), z.number()])),
})
export type Try = z.infer<typeof Try>

/** What one run leaves for `flk evolve`. It holds no prompt, command or output. */
export const Episode = z.object({
  format: z.literal(1),
  run: z.string(),
  file: z.string().nullable(),
  started_at: z.number(),
  state: z.string(),
  environment_fingerprint: z.record(z.string(), z.union([z.string(), z.number()])),
  topology: z.object({
    needs: z.record(z.string(), z.array(z.string())),
    parallel: z.number(),
    genome: Genome,
  }),
  tasks: z.record(
    z.string(),
    z.object({ state: TaskState, files: z.array(z.string()), attempts: z.array(Try) }),
  ),
  pheromone_snapshot: z.object({
    zones: FieldReading.shape.zones,
    /** What came from outside the run's own panes. */
    deposits: z.array(Deposit.extend({ t: z.number() })),
  }),
  wake_stats: z.object({
    dispatches: z.number(),
    woken_by_boost: z.number(),
    conflicts: z.number(),
    retries: z.number(),
    duration_ms: z.number(),
  }),
})
export type Episode = z.infer<typeof Episode>

export function needsOf(tasks: TaskDescriptor[]): Record<string, string[]> {
  return Object.fromEntries(tasks.map((task) => [task.name, upstreamOf(task).sort()]))
}

export interface RunRecord {
  run: Run
  /** The engine's events since the run began. */
  events: Iterable<Stamped<EngineEvent>>
  /** Those of the run, and of the time before it that still counted. */
  deposits: PastDeposit[]
  zones: FieldReading['zones']
  /** When each of a task's landings was turned back for what had landed before it. */
  conflictsOf(task: Task): number[]
  environment: Episode['environment_fingerprint']
}

export function episodeOf({ run, events, deposits, zones, conflictsOf, environment }: RunRecord): Episode {
  const tasks = [...run.tasks.values()]
  const tries = new Map(tasks.map((task): [string, Try[]] => [task.id, []]))
  const panes = new Map<string, string>()
  let woken_by_boost = 0
  for (const event of events) {
    const own = 'task' in event ? tries.get(event.task) : undefined
    if (!own) continue
    const t = event.at - run.started_at
    const last = own.at(-1)
    if (event.type === 'task.dispatched') {
      own.push({ start: t, work_ms: 0, claim_ms: 0, ended: 'failed', activity: [] })
      if (!wakes(event.pressure - event.boost, run.settings)) woken_by_boost += 1
    } else if (event.type === 'task.placed' && event.placement.pane) {
      panes.set(`pane/${event.placement.pane}`, event.task)
    } else if (last && (event.type === 'task.reported' || event.type === 'task.settled')) {
      if (event.type === 'task.reported') last.work_ms = t - last.start
      else last.claim_ms = t - last.start - last.work_ms
      last.ended = event.outcome.to === 'accepted' ? 'accepted' : 'failed'
    }
  }
  for (const task of tasks) {
    const own = tries.get(task.id) ?? []
    for (const one of own.slice(0, -1)) one.ended = 'retry'
    for (const at of conflictsOf(task)) {
      const hit = own.findLast(({ start }) => start <= at - run.started_at)
      if (hit?.ended === 'retry') hit.ended = 'conflict'
    }
  }

  // A pane's activity goes to its own zone first and to the common one next. A task's own moves with it in a
  // replay, so it is taken out of the common zone.
  const outside: Episode['pheromone_snapshot']['deposits'] = []
  const awaited = new Set(tasks.flatMap(({ descriptor }) => descriptor.when.map(({ zone }) => zone)))
  let own = 0
  for (const { at, zone, signal, amount } of deposits) {
    const t = at - run.started_at
    const during = tries.get(panes.get(zone) ?? '')?.findLast(({ start }) => start <= t)
    if (during && signal === 'activity') {
      during.activity.push([t - during.start, amount])
      own += amount
    } else if (zone === HERDR && signal === 'activity') {
      if (amount > own) outside.push({ t, zone, signal, amount: amount - own })
      own = Math.max(0, own - amount)
    } else if (awaited.has(zone)) outside.push({ t, zone, signal, amount })
  }

  const all = [...tries.values()].flat()
  const descriptors = tasks.map(({ descriptor }) => descriptor)
  return {
    format: 1,
    run: run.id,
    file: run.file,
    started_at: run.started_at,
    state: runStanding(run).state,
    environment_fingerprint: environment,
    topology: {
      needs: needsOf(descriptors),
      parallel: run.settings.parallel,
      genome: genomeOf({ settings: run.settings, tasks: descriptors }),
    },
    tasks: Object.fromEntries(
      tasks.map(({ id, descriptor, state, touched }) => [
        descriptor.name,
        { state, files: touched, attempts: tries.get(id) ?? [] },
      ]),
    ),
    pheromone_snapshot: { zones, deposits: outside },
    wake_stats: {
      dispatches: all.length,
      woken_by_boost,
      conflicts: all.filter(({ ended }) => ended === 'conflict').length,
      retries: all.filter(({ ended }) => ended === 'retry').length,
      duration_ms: tasks.reduce((last, { since }) => Math.max(last, since), run.started_at) - run.started_at,
    },
  }
}
