import type { Observation, Plugin, TaskData, Work } from '../plugins/plugin.ts'
import type { Run, Task } from './engine-state.ts'

export interface Attempt {
  run: Run
  task: Task
  data: TaskData
  /** Aborted when the attempt is over, the task is cancelled or the engine closes. */
  signal: AbortSignal
}

/** All that the engine does to the world. */
export interface RunHost {
  /**
   * Does the work and tells what came of it. After a restart it is called again for an attempt that was in
   * flight, and must then take up that same work, not start it twice.
   */
  spawn(work: Work, attempt: Attempt): Promise<Observation>
  /** Claims the task's worktree. Gives the claim's id, or nothing if there is nothing to claim. */
  propose?(attempt: Attempt, report: { summary: string; question: boolean }): Promise<string | undefined>
  /** Gives a plugin that the engine does not have, for the length of one attempt. */
  loadPlugin?(name: string, attempt: Attempt): Promise<Plugin>
}
