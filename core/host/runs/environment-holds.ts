import type { Need } from '../../api/attention.ts'
import { isSettled } from '../../api/claims.ts'
import { listed } from '../../api/listed.ts'
import type { Run } from '../../engine/engine-state.ts'
import { isFinished } from '../../engine/run-standing.ts'
import type { RunContext } from './run-context.ts'
import { describeHold, getEnvironmentKey } from './run-environments.ts'
import { tokensOf } from './run-views.ts'

/** Journalled as the start of `why`, by which a later host tells this pause from the developer's. */
const PAUSE_REASON = 'its environment is incomplete'

export const isPausedByHold = ({ paused }: Run): boolean => paused?.why.startsWith(PAUSE_REASON) ?? false

/** Whether a held run has work that cannot go on: a task, a check, an undecided claim or a merge. */
function isBlockingWork({ environments, claims, branches }: RunContext, run: Run): boolean {
  if (!isFinished(run) || environments.hasWaitingWork(run.id)) return true
  return claims.ofRun(run.id).some((claim) => !isSettled(claim)) || branches.isUndelivered(run.id)
}

/** `refusedRuns` are finished runs for which a command was refused. Each is a notice if it blocks nothing else. */
function listNeeds(context: RunContext, refusedRuns: ReadonlySet<string>): Need[] {
  return [...context.environments.getHolds()].flatMap(([id, hold]) => {
    const run = context.engine.state.runs.get(id)
    const isBlocking = run !== undefined && isBlockingWork(context, run)
    if (!run || (!isBlocking && !refusedRuns.has(id))) return []
    return {
      id: `environment:${id}:${hold.names.join()}`,
      kind: isBlocking ? 'task' : 'notice',
      title: `Run ${id} is held`,
      detail: describeHold(id, hold),
      since: hold.since,
      workspace: run.workspace,
      held_run: { run: id, variables: hold.names },
    }
  })
}

/** Pauses a held run, so that it dispatches no task, and ends that pause with the hold. */
function reconcilePause(context: RunContext, run: Run): void {
  const { engine, environments } = context
  const hold = environments.getHolds().get(run.id)
  if (hold && !isFinished(run)) {
    const why = `${PAUSE_REASON} (${listed(hold.names)}); see Needs you`
    if (!run.paused || (isPausedByHold(run) && run.paused.why !== why))
      engine.record({ type: 'run.paused', run: run.id, why, by_budget: false })
  } else if (isPausedByHold(run) && environments.isAvailable(run.id)) {
    engine.record({ type: 'run.resumed', run: run.id, tokens: tokensOf(context, run) })
  }
}

/** Restores the environment of each unfinished run, and shows the runs for which that fails. */
export function followEnvironmentHolds(context: RunContext): void {
  const { kernel, engine, journal, environments, attention, panes } = context
  const unfinished = new Set<string>()
  const pinEnvironments = () => panes.host.pinEnvironments([...unfinished].map(getEnvironmentKey))

  function reconcile(id: string): void {
    const run = engine.state.runs.get(id)
    if (!run || kernel.closing.aborted) return
    reconcilePause(context, run)
    if (unfinished.has(id) !== isFinished(run)) return
    if (!unfinished.delete(id)) {
      unfinished.add(id)
      kernel.background(`Restoring the environment of run ${id}`, () => environments.load(id))
    }
    pinEnvironments()
  }

  const dirty = new Set<string>()
  /** Deferred, since the journal must not be written from within one of its own listeners. */
  function scheduleReconcile(id: string): void {
    if (dirty.has(id)) return
    dirty.add(id)
    queueMicrotask(() => {
      dirty.delete(id)
      reconcile(id)
    })
  }

  const refusedRuns = new Set<string>()
  attention.source('environments', () => listNeeds(context, refusedRuns))
  environments.onRefusal((id) => {
    const run = engine.state.runs.get(id)
    if (run && isFinished(run)) refusedRuns.add(id)
    attention.touch()
  })
  environments.onChange((id) => {
    scheduleReconcile(id)
    attention.touch()
  })
  journal.on((event) => {
    if (event.type === 'run.started') scheduleReconcile(event.run.id)
    if (event.type === 'task.added') scheduleReconcile(event.run)
    if (event.type === 'task.reported' || event.type === 'task.settled' || event.type === 'task.retried')
      scheduleReconcile(engine.state.tasks.get(event.task)?.run ?? '')
  })
  panes.host.connected.on(pinEnvironments)
  for (const id of engine.state.runs.keys()) reconcile(id)
  pinEnvironments()
}
