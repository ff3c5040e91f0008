import type { ReadExcerpt } from '../api/excerpts.ts'
import type { FieldReading } from '../api/field.ts'
import type { TaskData } from '../plugins/plugin.ts'
import { LAST_OBSERVATION } from './blackboard.ts'
import { runOf, type EngineState, type Run, type Task } from './engine-state.ts'
import { decayed, type PheromoneField } from './pheromone-field.ts'
import { readFeedback, readSummary } from './task-excerpts.ts'
import { accepted } from './wake.ts'
import { withinRadius } from './zone-graph.ts'

type Zones = FieldReading['zones']

/** The volatile signals that `sees` lets through, with `completion` and `accepted` for these tasks. */
export function readZones(
  state: EngineState,
  field: PheromoneField,
  now: number,
  tasks: Iterable<Task>,
  sees: (zone: string) => boolean = () => true,
): Zones {
  const zones = new Map<string, [string, number][]>()
  const add = (zone: string, signal: string, strength: number) => {
    if (strength === 0) return
    const signals = zones.get(zone) ?? []
    signals.push([signal, strength])
    zones.set(zone, signals)
  }
  for (const { zone, signal, amount } of field.sweep(now)) if (sees(zone)) add(zone, signal, amount)
  for (const task of tasks) {
    const { half_life } = runOf(state, task).settings
    if (task.completion) add(task.id, 'completion', decayed(task.completion, now, half_life))
    add(task.id, 'accepted', accepted(task))
  }
  return Object.fromEntries([...zones].map(([zone, signals]) => [zone, Object.fromEntries(signals)]))
}

/** What a task sees: the global zones, and the tasks within its radius with their panes. */
export function perceive(state: EngineState, origin: Task, field: PheromoneField, now: number): Zones {
  const near = Array.from(withinRadius(runOf(state, origin), origin), ([task]) => task)
  const visible = new Set(near.flatMap(({ id, placement }) => [id, `pane/${placement.pane}`]))
  const isGlobal = (zone: string) => !state.tasks.has(zone) && !zone.startsWith('pane/')
  return readZones(state, field, now, near, (zone) => visible.has(zone) || isGlobal(zone))
}

/** What is handed to a task: its payload, and what the tasks before it left. */
export function taskData(run: Run, task: Task, read: ReadExcerpt): TaskData {
  const { descriptor, delegates, notices } = task
  const { name, payload, needs, parent } = descriptor
  const slots = [...run.blackboard.values()].filter((slot) => slot.name !== LAST_OBSERVATION)
  const dependencies = [...needs, ...delegates, ...(parent ? [parent] : [])].flatMap((upstream) => {
    const source = run.tasks.get(upstream)
    if (!source) return []
    const written = slots.filter(({ writer }) => writer === source.id).map((slot) => [slot.name, slot.value])
    return [[upstream, { summary: readSummary(source, read), slots: Object.fromEntries(written) }] as const]
  })
  return {
    task: name,
    payload,
    dependencies: Object.fromEntries(dependencies),
    feedback: readFeedback(task, read) ?? undefined,
    notices,
  }
}
