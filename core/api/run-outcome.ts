import type { RunRow, TaskRow } from './runs.ts'

/** Journalled as the start of a task's `why`, which is how a rejection is told from a failure. */
export const REJECTED_REASON = 'You rejected it'
/** Journalled as the `why` of each task that `run.cancel` ends. */
export const RUN_CANCELLED_REASON = 'its run was cancelled'

/** The state to show. `state` itself is `failed` for a cancelled or rejected run too. */
export const getRunLabel = ({ state, outcome }: RunRow) => outcome ?? state

/** The state to show. `state` itself is `failed` for a rejected task too. */
export const getTaskLabel = ({ state, rejected }: TaskRow) => (rejected ? 'rejected' : state)
