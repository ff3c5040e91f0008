import { checkMessageSize } from '../../api/bounded-json.ts'
import { Refusal } from '../../api/refusal.ts'
import { getTaskLabel } from '../../api/run-outcome.ts'
import type { TaskRow } from '../../api/runs.ts'
import { TaskDefinition } from '../../api/flock.ts'
import { runOf, type Run, type Task } from '../../engine/engine-state.ts'
import { checkTasks } from '../../engine/flock-rules.ts'
import { taskData } from '../../engine/perception.ts'
import { taskRows } from '../../engine/rows.ts'
import { describeTask, type TaskDescriptor } from '../../engine/task-descriptor.ts'
import { readSummary } from '../../engine/task-excerpts.ts'
import { canClaim, getRetryRefusal } from '../../engine/task-guards.ts'
import { CONTINUE } from '../../plugins/agent.ts'
import type { Caller } from '../caller.ts'
import { conversationPane, findConversationHolder } from './agent-work.ts'
import { checkRunnable, openBranch } from './preflight.ts'
import { folderFor } from './placement.ts'
import type { RunContext } from './run-context.ts'
import { proposeFor, standingRejection } from './task-claims.ts'

export async function cancelTasks(
  { engine, claims, panes }: RunContext,
  run: Run,
  tasks: Task[],
  why: string,
): Promise<void> {
  engine.settleAll(run, tasks, { to: 'cancelled' }, why)
  const ids = new Set<string | undefined>(tasks.map(({ id }) => id))
  for (const { id } of tasks) {
    const claim = claims.ofTask(id)
    if (claim) claims.withdraw(claim.id, why)
  }
  await Promise.all(panes.live().flatMap((pane) => (ids.has(pane.task) ? panes.close(pane.id) : [])))
}

export const cancelTask = (context: RunContext, task: Task, why: string) =>
  cancelTasks(context, runOf(context.engine.state, task), [task], why)

async function addTask(context: RunContext, run: Run, descriptor: TaskDescriptor): Promise<Task> {
  const { engine, environments } = context
  checkTasks(
    run.settings,
    [descriptor],
    Array.from(run.tasks.values(), (task) => task.descriptor),
  )
  const flock = { settings: run.settings, tasks: [descriptor] }
  ;(await checkRunnable(context, run.workspace, await environments.require(run.id)))(flock)
  await openBranch(context, run, flock)
  return engine.add(run, descriptor)
}

/** Serves what the developer, or an agent, does to single tasks. */
export function serveTaskActions(context: RunContext): void {
  const { kernel, engine, lookup, moment, checkouts, claims, panes } = context
  const row = (task: Task) => taskRows(moment(), runOf(engine.state, task), [task])[0] as TaskRow
  const refuse = (task: Task, why: string) =>
    new Refusal(`The task "${task.descriptor.name}" is ${getTaskLabel(row(task))}: ${why}.`)
  const own = (caller: Caller) => {
    const task = lookup.workerOf(caller)
    if (!task) throw new Refusal('This pane works on no task.')
    return task
  }

  checkouts.archiving.on((id) => {
    const task = engine.state.tasks.get(id)
    if (task && ['pending', 'running'].includes(task.state)) {
      kernel.background(`Cancelling ${id}`, () => cancelTask(context, task, 'its worktree was archived'))
    }
  })

  kernel.router.serve({
    'task.context': (_, { caller }) => {
      const task = own(caller)
      return taskData(runOf(engine.state, task), task, kernel.excerpts.read)
    },

    'task.add': async ({ run: id, name, definition }, { caller }) => {
      const run = lookup.runFor(caller, id)
      if (!run) throw new Refusal('There is no run to add it to. Start one with `flk run` or `flk new`.')
      if (run.contest) throw new Refusal(`The tasks of run ${run.id} are rivals, and no other can join them.`)
      return row(await addTask(context, run, describeTask(name, definition)))
    },

    // A delegate is the same agent with the same arguments and gate, so it has no more authority than its source.
    'task.delegate': async ({ name, ...given }, { caller }) => {
      const source = own(caller)
      const run = runOf(engine.state, source)
      if (!source.descriptor.agent || source.state === 'cancelled' || run.contest) {
        throw new Refusal('Only the agent of a live task, and one with no rivals, can delegate.')
      }
      checkMessageSize(given)
      const { prompt, payload, needs, paths } = TaskDefinition.parse(given)
      const { folder: _own, ...inherited } = source.descriptor
      const work = { name, prompt, payload, needs, paths, when: [], apart: [], plugin: 'agent' }
      return row(await addTask(context, run, { ...inherited, ...work, parent: inherited.name }))
    },

    'task.cancel': async ({ task: id }) => {
      const task = lookup.task(id)
      if (task.state === 'accepted') throw refuse(task, 'there is nothing left to cancel')
      if (task.state !== 'cancelled') await cancelTask(context, task, 'cancelled by the developer')
      return row(task)
    },

    'task.retry': ({ task: id }) => {
      const task = lookup.task(id)
      const refusal = getRetryRefusal(runOf(engine.state, task), task, kernel.clock.now())
      if (refusal) throw refuse(task, refusal)
      const claim = claims.ofTask(task.id)
      const critique = claim?.state === 'blocked' ? claims.feedback(claim.id)?.text : undefined
      const rejected = standingRejection(context, task)
      const rejection = rejected && `${rejected.why}\nTry again.`
      const feedback =
        critique ?? rejection ?? (task.descriptor.agent && task.placement.pane ? CONTINUE : null)
      engine.record({ type: 'task.retried', task: task.id, feedback, rejected: rejected?.id })
      return row(task)
    },

    'task.reply': async ({ task: id, text }, call) => {
      const task = lookup.task(id)
      if (task.state === 'cancelled') throw refuse(task, 'retry it first')
      if (!task.descriptor.agent || !task.placement.pane) throw refuse(task, 'no agent has worked on it')
      await context.environments.require(task.run)
      // Brings back a worktree that was archived.
      await folderFor(context, runOf(engine.state, task), task)
      const pane = await conversationPane(context, task)
      if (!pane) throw refuse(task, 'its agent has ended, and left no conversation to resume')
      await kernel.router.call('prompt.queue', { panes: [pane.id], text }, call)
    },

    'task.has_conversation': async ({ task }) =>
      (await findConversationHolder(context, lookup.task(task))) !== undefined,

    'task.claim': async ({ task: id }) => {
      const task = lookup.task(id)
      if (!canClaim(task) || panes.get(task.placement.pane ?? '')?.state === 'working') {
        throw refuse(task, 'only one that has stopped or failed in a worktree can be claimed as it stands')
      }
      const summary = readSummary(task, kernel.excerpts.read)
      const proposal = { summary, question: true, allow_empty: true, asked_for: true }
      const claim = await proposeFor(context, runOf(engine.state, task), task, proposal)
      if (claim) engine.settle(task, { to: 'claimed', claim: claim.id, question: true }, 'claimed')
      return row(task)
    },
  })
}
