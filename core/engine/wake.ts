import type { Signal, Tuning } from '../api/flock.ts'
import type { Run, Task } from './engine-state.ts'
import { decayed, HERDR, RESERVED_SIGNALS, type PheromoneField } from './pheromone-field.ts'

export function herdrWakeBoost({ boost_cap, boost_gain }: Tuning, activity: number): number {
  return Math.min(boost_cap, boost_gain * activity)
}

export function boostNow(tuning: Tuning, field: PheromoneField, now: number): number {
  return herdrWakeBoost(tuning, field.read(HERDR, 'activity', now))
}

/** With a tolerance, so that 0.7 + 0.1 reaches 0.8. */
export function wakes(pressure: number, { wake_threshold }: Tuning): boolean {
  return pressure >= wake_threshold * (1 - 1e-9)
}

export function accepted(task: Task | undefined): number {
  return task?.state === 'accepted' && !task.held ? 1 : 0
}

/** The liveness floor: for a task that waits on it, a completion never fades under the threshold. */
function completion(run: Run, task: Task | undefined, now: number): number {
  const { half_life, wake_threshold } = run.settings
  return task?.completion ? Math.max(wake_threshold, decayed(task.completion, now, half_life)) : 0
}

export function readSignal(run: Run, { zone, signal }: Signal, field: PheromoneField, now: number): number {
  if (!RESERVED_SIGNALS.includes(signal)) return field.read(zone, signal, now)
  const source = run.tasks.get(zone)
  return signal === 'accepted' ? accepted(source) : completion(run, source, now)
}

/** The (zone, signal) pairs that must read above zero. The zone of a reserved signal is a task's name. */
export function dependenciesOf({ descriptor, delegates, attempt, completion: ended }: Task): Signal[] {
  const { name, needs, parent, when } = descriptor
  const dependencies = [...needs, ...delegates].map((zone) => ({ zone, signal: 'accepted' }))
  // A retry waits on the attempt before it. What first woke the task may have faded since.
  if (ended) dependencies.push({ zone: name, signal: 'completion' })
  if (attempt === 0) dependencies.push(...when, ...(parent ? [{ zone: parent, signal: 'completion' }] : []))
  return dependencies
}

/** A task's pressure before the boost, or nothing while a dependency reads zero. */
export function unboosted(run: Run, task: Task, field: PheromoneField, now: number): number | undefined {
  // Each tick asks this of every pending task. Most wait for another, which takes no list to find out.
  for (const need of task.descriptor.needs) if (!accepted(run.tasks.get(need))) return undefined
  let pressure = task.descriptor.base_pressure
  for (const dependency of dependenciesOf(task)) {
    const strength = readSignal(run, dependency, field, now)
    if (strength === 0) return undefined
    pressure = Math.min(pressure, strength)
  }
  return pressure
}
