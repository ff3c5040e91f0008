import type { MergePreview } from '../../core/api/landing.ts'
import type { Client } from '../../core/cli/client.ts'
import type { Sandbox } from '../support/sandbox.ts'
import type { Checkout } from './checkout.ts'
import type { Oracle } from './oracle/oracle.ts'
import type { TaskKind } from './steps.ts'

export interface Run {
  name: string
  /** Flock's id for it. */
  id: string
  base: string
  preview?: MergePreview
}

export interface Task {
  name: string
  run: Run
  kind: TaskKind
  pane: string
  worktree: Checkout
  /** Its first turn, or its command, has yet to end. */
  isRunning: boolean
  isAccepted: boolean
  /** As of its last `work` step. */
  isRebasing: boolean
  /** The version of its open claim at the time of a hand edit. */
  editedVersion?: number
}

/** What the commands act on. The oracle sees none of it. */
export interface World {
  box: Sandbox
  call: Client['call']
  project: Checkout
  oracle: Oracle
  runs: Map<string, Run>
  tasks: Map<string, Task>
}

export function getTaskId({ run, name }: Task): string {
  return `${run.id}/${name}`
}

export async function getLatestClaim({ call }: World, { run, name }: Task) {
  return (await call('claim.list', { run: run.id })).findLast(({ task }) => task === name)
}
