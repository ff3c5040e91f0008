import type { Run, Task } from './engine-state.ts'
import { pathsOverlap } from './path-overlap.ts'
import { RESERVED_SIGNALS } from './pheromone-field.ts'
import type { TaskDescriptor } from './task-descriptor.ts'

/** The names of the tasks that one waits on. */
export function upstreamOf({ needs, when, parent }: TaskDescriptor): string[] {
  const signals = when.filter(({ signal }) => RESERVED_SIGNALS.includes(signal)).map(({ zone }) => zone)
  return [...needs, ...signals, ...(parent ? [parent] : [])]
}

/** Tasks are only ever added, so the links of a run are extended and never rebuilt. */
const linksOf = new WeakMap<Run, Map<string, string[]>>()

function links(run: Run): Map<string, string[]> {
  const known = linksOf.get(run) ?? new Map<string, string[]>()
  if (known.size < run.tasks.size) {
    const added = [...run.tasks.values()].slice(known.size).map(({ descriptor }) => descriptor)
    for (const { name } of added) known.set(name, [])
    for (const descriptor of added) {
      for (const upstream of upstreamOf(descriptor)) {
        known.get(upstream)?.push(descriptor.name)
        known.get(descriptor.name)?.push(upstream)
      }
    }
    linksOf.set(run, known)
  }
  return known
}

/** The tasks one hop away: linked by a dependency, or by files that both touch or mean to. */
function* neighbours(run: Run, task: Task): Generator<Task> {
  for (const name of links(run).get(task.descriptor.name) ?? []) {
    const linked = run.tasks.get(name)
    if (linked) yield linked
  }
  const { paths } = task.descriptor
  if (paths.length + task.touched.length === 0) return
  const touched = new Set(task.touched)
  for (const other of run.tasks.values()) {
    if (other === task) continue
    if (other.touched.some((file) => touched.has(file)) || pathsOverlap(paths, other.descriptor.paths)) {
      yield other
    }
  }
}

/** The tasks within the run's perception radius of one, with their hops, nearest first. */
export function* withinRadius(run: Run, origin: Task): Generator<[Task, number]> {
  const found = new Map([[origin, 0]])
  yield [origin, 0]
  for (const [task, hops] of found) {
    if (hops >= run.settings.perception_radius) return
    for (const next of neighbours(run, task)) {
      if (found.has(next)) continue
      found.set(next, hops + 1)
      yield [next, hops + 1]
    }
  }
}

/** Whether a task builds on claimed work, which is on the run's branch and not in the workspace. */
export function downstreamOfClaim(run: Run, task: Task): boolean {
  const found = new Set([task])
  for (const { descriptor, delegates } of found) {
    for (const name of [...upstreamOf(descriptor), ...delegates]) {
      const upstream = run.tasks.get(name)
      if (upstream?.descriptor.worktree) return true
      if (upstream) found.add(upstream)
    }
  }
  return false
}
