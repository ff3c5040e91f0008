import type { Deposit } from '../api/field.ts'
import { listed } from '../api/listed.ts'
import type { Overlap } from '../api/runs.ts'
import type { Run, Task } from './engine-state.ts'
import { pathsOverlap } from './path-overlap.ts'
import { withinRadius } from './zone-graph.ts'

/** A hub may have thousands of neighbours, and the nearest few are enough to settle a tie. */
const MAX_COORDINATED = 32

/** Separation: these two must not run at the same time. */
export function keptApart({ descriptor: a }: Task, { descriptor: b }: Task): boolean {
  return a.apart.includes(b.name) || b.apart.includes(a.name) || pathsOverlap(a.paths, b.paths)
}

/** Rivals are meant to change the same files, so none of this applies to them. */
export function unlanded({ by_state, contest }: Run): Task[] {
  return contest ? [] : [...by_state.running, ...by_state.claimed].sort((a, b) => a.order - b.order)
}

function editing(task: Task, files: Set<string>): string[] {
  return task.touched.filter((file) => files.has(file))
}

/** Separation: the unlanded tasks that have come to change the same files. */
export function overlaps(run: Run): Overlap[] {
  const tasks = unlanded(run).filter(({ touched }) => touched.length > 0)
  return tasks.flatMap((task, index) => {
    const touched = new Set(task.touched)
    return tasks
      .slice(index + 1)
      .map((other): Overlap => ({ tasks: [task.id, other.id], files: editing(other, touched) }))
      .filter(({ files }) => files.length > 0)
  })
}

/** Alignment: what each task has yet to be told of landings that changed files which it is editing. */
export function alignment(run: Run): { task: string; text: string }[] {
  return unlanded(run).flatMap((task) => {
    if (task.touched.length === 0) return []
    const touched = new Set(task.touched)
    return [...run.by_state.accepted].flatMap((landed) => {
      const files = landed.since >= (task.began ?? 0) ? editing(landed, touched) : []
      if (files.length === 0) return []
      const text = `Task "${landed.descriptor.name}" landed changes to ${listed(files, 5)}, which this task also edits.`
      return task.notices.includes(text) ? [] : [{ task: task.id, text }]
    })
  })
}

/** Cohesion: marks the waiting tasks near one that just finished, the nearest most strongly. */
export function coordinate(run: Run, source: Task): Deposit[] {
  const deposits: Deposit[] = []
  if (run.by_state.pending.size === 0) return deposits
  for (const [task, hops] of withinRadius(run, source)) {
    if (hops === 0 || task.state !== 'pending') continue
    deposits.push({ zone: task.id, signal: 'coordination', amount: 1 / hops })
    if (deposits.length === MAX_COORDINATED) break
  }
  return deposits
}
