import type { Flock } from '../engine/flock-definition.ts'
import { checkTasks, FlockFault } from '../engine/flock-rules.ts'
import { wakes } from '../engine/wake.ts'
import { genomeOf, withGenome } from './genome.ts'

/** A smaller gain is within the noise of how long tasks take. */
const LEAST_GAIN = 0.03

/** Why a candidate does not say what the developer declared, if it does not. */
export function breach(declared: Flock, candidate: Flock): string | undefined {
  if (JSON.stringify(withGenome(candidate, genomeOf(declared))) !== JSON.stringify(declared)) {
    return 'it changes a task, dependency, check, quorum or budget'
  }
  for (const [index, task] of declared.tasks.entries()) {
    const { base_pressure = 0, apart = [] } = candidate.tasks[index] ?? {}
    if (!task.apart.every((name) => apart.includes(name)))
      return `it lets "${task.name}" run beside one that it is kept apart from`
    if (wakes(task.base_pressure, declared.settings) !== wakes(base_pressure, candidate.settings)) {
      return `it moves "${task.name}" across the threshold`
    }
    // A signal wakes a task by its strength, so a higher threshold could leave it waiting for ever.
    if (task.when.length > 0 && candidate.settings.wake_threshold > declared.settings.wake_threshold) {
      return `it makes "${task.name}" deaf to a signal that woke it before`
    }
  }
  try {
    checkTasks(candidate.settings, candidate.tasks)
    return undefined
  } catch (error) {
    if (error instanceof FlockFault) return error.message
    throw error
  }
}

/** Why a candidate has not won on the episodes that it was not fitted to, if it has not. Lower costs are better. */
export function defeat(before: number[], after: number[]): string | undefined {
  const sum = (costs: number[]) => costs.reduce((total, cost) => total + cost, 0)
  if (after.some((cost, index) => cost > (before[index] ?? 0) * (1 + LEAST_GAIN)))
    return 'it makes an unseen episode worse'
  if (!(sum(after) < sum(before) * (1 - LEAST_GAIN)))
    return `it gains less than ${LEAST_GAIN * 100}% on unseen episodes`
  return undefined
}
