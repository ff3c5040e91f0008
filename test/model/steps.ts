// The steps of a sequence, as plain data. Runs are named r1, r2, … and their tasks r1-1, r1-2, …

export type Edit =
  /** A new file with a unique name. */
  | 'addNote'
  /** The tracked file shared.txt. */
  | 'writeShared'
  /** draft.txt, which starts untracked. */
  | 'writeDraft'
  | 'addMigration'
  | 'deleteLibrary'
  /** A new ignored file with a unique name. */
  | 'addIgnored'
  /** The ignored file local/settings.txt. */
  | 'writeSettings'
  /** Repairs conflicts and a failing check, by editing only. */
  | 'repair'

export type TaskAction =
  | Edit
  | 'commit'
  | 'detach'
  | 'trackSettings'
  | 'stopInMerge'
  | 'stopInRebase'
  | 'stopInPick'
  | 'abort'
  | `switch ${string}`

export type TaskKind = 'agent' | 'command'

export type DeveloperStep =
  | { type: 'switch'; branch: string }
  | { type: 'commit' | 'amend'; branch: string; edit: Edit }
  | { type: 'leaveDirty'; edit: Edit; isStaged: boolean }

export type TaskStep =
  | { type: 'startRun'; run: string; base: string; tasks: Record<string, TaskKind> }
  /** Ends in a claim. */
  | { type: 'work'; task: string; actions: TaskAction[] }
  | { type: 'handEdit'; task: string; edit: Edit }
  /** Waits until the task's open claim has its hand edit. */
  | { type: 'waitForVersion'; task: string }
  | { type: 'archive' | 'undoArchive'; task: string }

export type ClaimStep = { type: 'approve' | 'freeze' | 'unfreeze' | 'reject'; task: string }

export type DeliveryStep =
  | { type: 'update'; run: string; from?: string }
  | { type: 'preview'; run: string; into?: string }
  /** `isPreviewed` passes the run's last preview. `isLocked` leaves a stale lock on the target's ref meanwhile. */
  | { type: 'merge'; run: string; into?: string; isPreviewed?: boolean; isLocked?: boolean }

export type Step = DeveloperStep | TaskStep | ClaimStep | DeliveryStep

export interface Outcome {
  /** `skipped`: the step did not apply in this state. `refused`: Flock refused it. */
  status: 'done' | 'skipped' | 'refused'
  detail?: string
}

export const DONE: Outcome = { status: 'done' }
export const SKIPPED: Outcome = { status: 'skipped' }

export function isDeveloperStep(step: Step): step is DeveloperStep {
  return ['switch', 'commit', 'amend', 'leaveDirty'].includes(step.type)
}

export function formatStep({ type, ...parameters }: Step, outcome?: Outcome): string {
  const result = outcome
    ? [outcome.status, outcome.detail?.split('\n')[0]].filter(Boolean).join(': ')
    : 'failed'
  return `${type} ${JSON.stringify(parameters)} -> ${result}`
}
