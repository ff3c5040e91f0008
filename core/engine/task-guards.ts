import type { Run, Task } from './engine-state.ts'
import { MANUAL } from './task-descriptor.ts'

/** Why `task` cannot be retried at `now`, or undefined if it can. */
export function getRetryRefusal(run: Run, task: Task, now: number): string | undefined {
  const isStopped = task.asked || task.state === 'failed' || task.state === 'cancelled'
  if (!isStopped && !(task.state === 'pending' && task.not_before > now))
    return 'only one that has failed, stopped or been cancelled can be retried'
  if (run.contest && run.by_state.accepted.size > 0) return 'one of its rivals was kept'
  if (task.descriptor.plugin === MANUAL) return 'it was done by hand, so run `flk propose` again'
  return undefined
}

/** Whether the developer may claim the worktree of `task` as it stands, provided that its pane is not working. */
export function canClaim({ descriptor, asked, state }: Task): boolean {
  return descriptor.worktree && (asked || state === 'failed')
}
