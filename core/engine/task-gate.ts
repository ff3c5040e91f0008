import type { FlockSettings } from '../api/flock.ts'
import type { Gate } from '../api/gate.ts'
import { checkGate } from '../protocol/quorum.ts'
import { taskFault } from './flock-rules.ts'
import type { TaskDescriptor } from './task-descriptor.ts'

/** What the claims of a task must pass. */
export function gateOf(task: TaskDescriptor, settings: FlockSettings): Gate {
  const { check = settings.check, approve = settings.approve, review, optional_review, quorum } = task
  const timeouts = { review_timeout_ms: task.review_timeout, check_timeout_ms: settings.check_timeout }
  return { check, approve, review, optional_review, quorum, ...timeouts }
}

export function checkTaskGate(task: TaskDescriptor, settings: FlockSettings): void {
  const problem = task.worktree && checkGate(gateOf(task, settings))
  if (!problem) return
  const key = (['quorum', 'review_timeout', 'approve'] as const).find((name) => task[name] !== undefined)
  throw taskFault(task, key ?? 'review', `could not land safely: ${problem}`)
}
