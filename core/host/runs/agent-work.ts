import type { Pane } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { UNKNOWN_CAUSE } from '../../detection/failure.ts'
import type { Task } from '../../engine/engine-state.ts'
import type { Attempt } from '../../engine/run-host.ts'
import { processInfo } from '../../panes/system.ts'
import type { Observation, Work } from '../../plugins/plugin.ts'
import { waitForHookFailure } from '../agents/hook-outcome.ts'
import { describeMissingTurn, waitForTurnOrTimeout } from '../agents/turn-timeout.ts'
import { recoveryOf, underDeadline } from './deadline.ts'
import { attemptKey, place, prepare } from './placement.ts'
import type { WorkContext } from './run-context.ts'

type AgentWork = Extract<Work, { kind: 'agent' }>

const isAgentRunning = ({ state, agent, status }: Pane) =>
  state !== 'exited' && (agent !== undefined || status?.agent !== undefined)

/** The pane that last had the conversation of `task`, if its agent still runs or can be resumed. */
export async function findConversationHolder(
  { panes, agents }: WorkContext,
  task: Task,
): Promise<Pane | undefined> {
  let pane = panes.get(task.placement.pane ?? '')
  for (let moved; pane && (moved = agents.conversation(pane.id)?.resumed_in);) pane = panes.get(moved)
  return pane && (isAgentRunning(pane) || (await agents.catchUp(pane.id))?.resumable) ? pane : undefined
}

/** The pane in which a task's conversation can go on: its own or, if that has ended, a resumed one. */
export async function conversationPane(context: WorkContext, task: Task): Promise<Pane | undefined> {
  const { agents, environments } = context
  let pane = await findConversationHolder(context, task)
  if (!pane) return undefined
  if (!isAgentRunning(pane)) {
    pane = await agents.resume(pane.id, {
      environment: await environments.of(task.run),
      movedTo: task.placement.folder,
    })
  }
  place(context, task, { pane: pane.id })
  return pane
}

/** Gets the agent to the point where it has this attempt's prompt, or is about to be given it. */
async function engage(context: WorkContext, work: AgentWork, attempt: Attempt): Promise<string> {
  const { panes, agents } = context
  const { task, signal } = attempt
  const { prompted, engaged, pane: placed } = task.placement
  if (placed && (prompted?.attempt === task.attempt || engaged === task.attempt)) return placed
  const start = await prepare(context, attempt)
  const afresh = recoveryOf(attempt) === 'reassign' && panes.get(task.placement.pane ?? '')?.closed
  if (work.follow_up && !afresh && !panes.byKey(attemptKey(task))) {
    const pane = await conversationPane(context, task)
    if (pane) {
      // Should this pane be lost before the prompt is confirmed, no other may be given it.
      place(context, task, { engaged: task.attempt })
      await context.kernel.backlog.drained()
      return pane.id
    }
  }
  const { id } = await agents.launch({ ...start, agent: work.agent, prompt: work.prompt, args: work.args })
  if (task.state === 'cancelled') await panes.close(id)
  signal.throwIfAborted()
  place(context, task, { pane: id, prompted: { attempt: task.attempt, turn: 1 } })
  return id
}

/** The count with which the turn that answers this attempt will end. */
async function prompt(
  context: WorkContext,
  work: AgentWork,
  { task, signal }: Attempt,
  id: string,
): Promise<number> {
  const { prompted, turn_seen } = task.placement
  if (prompted?.attempt === task.attempt) return prompted.turn
  const { status } = context.panes.require(id)
  const count = status?.turn?.count ?? 0
  // A follow-up means nothing to an agent that the task's own prompt never reached.
  const knowsTask =
    count > 0 || status?.state === 'working' || context.agents.conversations.state(id)?.prompted
  const text = knowsTask ? (work.follow_up ?? work.prompt) : work.prompt
  let turn: number
  if (work.only_if_stopped && status?.turn && status.state === 'working') turn = count + 1
  else if (work.only_if_stopped && status?.turn?.outcome === 'finished' && status.turn.ended_at !== turn_seen)
    turn = count
  else
    ({ turn } = await context.prompts.deliver(id, text, {
      key: attemptKey(task),
      signal,
    }))
  place(context, task, { prompted: { attempt: task.attempt, turn } })
  return turn
}

/** What an agent's last turn came to. A failure that its hook reports overrides what the screen showed. */
export async function observeTurn({ kernel, agents, panes }: WorkContext, pane: Pane): Promise<Observation> {
  const { id } = pane
  const turn = pane.status?.turn
  const needsHook = turn?.outcome === 'finished' || pane.status?.failure?.cause === UNKNOWN_CAUSE
  const hookFailure =
    turn && needsHook ? await waitForHookFailure(kernel, agents.conversations, id, turn) : undefined
  const output = (await agents.catchUp(id))?.last_reply ?? ''
  // The pane host may have corrected the outcome meanwhile.
  const latest = panes.require(id).status
  const status = latest?.turn?.ended_at === turn?.ended_at ? latest : pane.status
  const outcome = hookFailure ? 'failed' : (status?.turn?.outcome ?? 'lost')
  return { outcome, exit_code: null, output, failure: hookFailure ?? status?.failure ?? pane.status?.failure }
}

/** Gives an agent its prompt, and waits for the end of that turn. Dialogs on the way are the developer's. */
export async function runAgent(
  context: WorkContext,
  work: AgentWork,
  attempt: Attempt,
): Promise<Observation> {
  const { panes } = context
  const { signal } = attempt
  const id = await engage(context, work, attempt)
  let turn = Infinity
  const answered = ({ status }: Pane) => (status?.turn?.count ?? 0) >= turn
  const pane = await underDeadline(context, attempt, id, async () => {
    try {
      turn = await prompt(context, work, attempt, id)
    } catch (error) {
      // A pane's row can lag behind its process, as while a killed pane host is being replaced.
      const { state, pid } = panes.require(id)
      const hasEnded = state === 'exited' || (processInfo(pid)?.state ?? 'dead') === 'dead'
      if (!(error instanceof Refusal) || !hasEnded) throw error
    }
    const { result } = await waitForTurnOrTimeout(context, { pane: id, turn, signal })
    if (result === 'timeout') return panes.require(id)
    // If the developer has queued a prompt of their own, the work ends with that turn.
    const settled = (now: Pane) => answered(now) && !['working', 'blocked'].includes(now.state)
    return panes.until(id, (now) => now.state === 'exited' || settled(now), signal)
  })
  if (!pane) return { outcome: 'overdue', exit_code: null, output: '' }
  if (answered(pane)) return observeTurn(context, pane)
  if (pane.state !== 'exited') {
    const failure = {
      kind: 'other',
      cause: `the prompt started no turn: ${describeMissingTurn(pane)}`,
    } as const
    return { outcome: 'failed', exit_code: null, output: '', failure }
  }
  const output = (await panes.read(id)).trim()
  return { outcome: pane.closed || pane.interrupted ? 'lost' : 'exited', exit_code: pane.exit_code, output }
}
