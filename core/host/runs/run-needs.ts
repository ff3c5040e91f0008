import { isSettled } from '../../api/claims.ts'
import type { Need } from '../../api/attention.ts'
import type { Run, Task } from '../../engine/engine-state.ts'
import { currentRuns } from '../../engine/rows.ts'
import { isFinished } from '../../engine/run-standing.ts'
import { readSummary, readWhy } from '../../engine/task-excerpts.ts'
import { PANE_CLOSED } from './follow-ups.ts'
import type { RunContext } from './run-context.ts'

/** Each further failure of a run is listed when one of these has been seen. */
const MAX_UNREAD_FAILURES_PER_RUN = 20
/** The ids of the runs that are unfinished or have an unread failure. */
const DOCUMENT = 'attention_runs'

const getNeedId = ({ id, attempt, since }: Task) => `task:${id}:${attempt}:${since}`

function toNeed({ kernel }: RunContext, run: Run, task: Task, kind: Need['kind']): Need {
  return {
    id: getNeedId(task),
    kind,
    title: task.descriptor.name,
    detail: readWhy(task, kernel.excerpts.read),
    since: task.since,
    workspace: run.workspace,
    task: task.id,
    pane: task.placement.pane,
  }
}

function listQuestions(context: RunContext, run: Run): Need[] {
  // A pane that is blocked or has failed is listed already, with its dialog or its cause.
  const isAtRest = ({ placement }: Task) =>
    !['working', 'blocked', 'failed'].includes(context.panes.get(placement.pane ?? '')?.state ?? '')
  return [...run.by_state.running]
    .filter((task) => task.asked && isAtRest(task))
    .map((task) => {
      const need = toNeed(context, run, task, 'task')
      const summary = readSummary(task, context.kernel.excerpts.read)
      return { ...need, last_reply: (summary !== need.detail && summary) || undefined }
    })
}

function listFailures(context: RunContext, run: Run): Need[] {
  const { attention, claims } = context
  let unreadCount = 0
  return [...run.by_state.failed]
    // A task that failed through its claim is listed already as that claim, or was the developer's own decision.
    .filter(({ id, why }) => why !== claims.ofTask(id)?.why && why !== PANE_CLOSED)
    .filter(
      (task) =>
        attention.isSeen(getNeedId(task)) ||
        isArchived(context, task.id) ||
        ++unreadCount <= MAX_UNREAD_FAILURES_PER_RUN,
    )
    .map((task) => toNeed(context, run, task, 'notice'))
    .map((need) => ({ ...need, detail: `failed: ${need.detail}` }))
}

function listBudgetPause(run: Run): Need[] {
  if (!run.paused?.by_budget || isFinished(run)) return []
  const { id, name: title, workspace, budget, paused } = run
  const { since } = budget
  return [
    { id: `run:${id}:${since}`, kind: 'task', title, detail: `paused: ${paused.why}`, since, workspace },
  ]
}

const isArchived = ({ branches }: RunContext, task: string) =>
  branches.ledger.state.worktrees.get(task)?.saved !== undefined

/** An approved claim still lands from the archive, and a landed one can hold other work, so both stay listed. */
function isDismissedByArchive(context: RunContext, need: Need): boolean {
  const claim = context.claims.get(need.claim ?? '')
  if (claim) return isArchived(context, claim.task_id) && !isSettled(claim) && !claim.landing
  return need.id.startsWith('task:') && need.kind === 'notice' && isArchived(context, need.task ?? '')
}

/** Once the agent of an unfinished task has exited, the task is tried again or is listed itself. */
function isReplacedByTask({ engine, panes }: RunContext, { id, kind, task, pane }: Need): boolean {
  if (!id.startsWith('pane:') || kind === 'finished') return false
  const state = engine.state.tasks.get(task ?? '')?.state
  return (state === 'running' || state === 'pending') && panes.byId(pane ?? '')?.state === 'exited'
}

/** Lists the questions, failures and spent budgets of runs in Needs you, whatever their age. */
export function addRunNeeds(context: RunContext): void {
  const { kernel, engine, journal, attention, branches, panes } = context
  let tracked = kernel.documents.get<string[]>(DOCUMENT) ?? []

  attention.source('tasks', () => {
    const older = tracked.flatMap((id) => engine.state.runs.get(id) ?? [])
    const unsettled: string[] = []
    const needs = [...new Set([...older, ...currentRuns(engine.state)])].flatMap((run) => {
      const failures = listFailures(context, run)
      const hasUnread = failures.some(
        (need) => !attention.isSeen(need.id) && !isDismissedByArchive(context, need),
      )
      if (hasUnread || !isFinished(run)) unsettled.push(run.id)
      return [...listQuestions(context, run), ...failures, ...listBudgetPause(run)]
    })
    if (unsettled.join() !== tracked.join()) kernel.documents.set(DOCUMENT, unsettled)
    tracked = unsettled
    return needs
  })
  attention.hide((need) => isDismissedByArchive(context, need) || isReplacedByTask(context, need))

  journal.on(({ type }) => type.startsWith('slot.') || attention.touch())
  branches.ledger.on(({ type }) => {
    attention.touch()
    if (type.startsWith('worktree.')) kernel.views.touch('claims')
  })
  panes.changed.on(({ id }) => engine.state.panes.get(id)?.asked && attention.touch())
}
