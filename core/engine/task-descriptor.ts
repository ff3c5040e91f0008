import type { FlockSettings, TaskDefinition } from '../api/flock.ts'

/** The plugin of a task that the developer did by hand, and that Flock only takes through its claim. */
export const MANUAL = 'manual'

/** A task as the scheduler holds it: its definition, with all that was left unsaid filled in. */
export type TaskDescriptor = Omit<TaskDefinition, 'plugin' | 'worktree' | 'attempts'> & {
  name: string
  /** `command`, `agent`, or the path of a user's module. */
  plugin: string
  /** Whether it ends in a claim. */
  worktree: boolean
  attempts: number
  /** The task that delegated it, whose `completion` it waits on. */
  parent?: string
  /** The developer's own checkout, where it works there and in no worktree of Flock's. */
  folder?: string
}

export function describeTask(name: string, definition: TaskDefinition): TaskDescriptor {
  const isAgent = definition.agent !== undefined
  return {
    ...definition,
    name,
    plugin: definition.plugin ?? (isAgent ? 'agent' : 'command'),
    worktree: definition.worktree ?? isAgent,
    attempts: definition.attempts ?? (isAgent ? 3 : 1),
  }
}

export function goalOf({ prompt, run, plugin }: TaskDescriptor): string {
  return prompt ?? run ?? (plugin === MANUAL ? '' : plugin)
}

export function needsApproval(
  { worktree, approve }: TaskDescriptor,
  { settings }: { settings: FlockSettings },
): boolean {
  return worktree && (approve ?? settings.approve) === 'manual'
}

const MAX_GOAL_LENGTH = 2000

/** The start of a task's goal, for a row or a reviewer's prompt. */
export function getShortGoal(descriptor: TaskDescriptor): string {
  return goalOf(descriptor).slice(0, MAX_GOAL_LENGTH)
}
