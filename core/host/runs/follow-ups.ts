import type { Pane } from '../../api/panes.ts'
import { messageOf } from '../../api/refusal.ts'
import { inFlight, runOf, type Task } from '../../engine/engine-state.ts'
import { currentRuns } from '../../engine/rows.ts'
import { endsInQuestion } from '../../plugins/agent.ts'
import { observeTurn } from './agent-work.ts'
import { place } from './placement.ts'
import type { RunContext } from './run-context.ts'
import { proposeFor } from './task-claims.ts'

export const PANE_CLOSED = 'its pane was closed'

/** In the developer's own checkout, what changes may be their own work, so a finished task claims no more. */
function converses(task: Task): boolean {
  const { agent, folder } = task.descriptor
  if (!agent || inFlight(task) || ['pending', 'cancelled'].includes(task.state)) return false
  return !folder || task.state === 'claimed' || task.asked
}

function isAtWork({ state, status }: Pane): boolean {
  return state !== 'exited' && (status?.state === 'working' || status?.state === 'blocked')
}

function hasUnseenTurn({ placement }: Task, { status }: Pane): boolean {
  return status?.turn !== undefined && status.turn.ended_at !== placement.turn_seen
}

/** Whether a turn that the developer began is under way, or has yet to be claimed. */
export function followsUp({ panes }: RunContext, task: Task): boolean {
  const pane = panes.get(task.placement.pane ?? '')
  return pane !== undefined && converses(task) && (isAtWork(pane) || hasUnseenTurn(task, pane))
}

async function afterTurn(context: RunContext, task: Task, pane: Pane): Promise<void> {
  const { engine, claims } = context
  const { outcome, output, failure } = await observeTurn(context, pane)
  const question = endsInQuestion(output)
  const run = runOf(engine.state, task)
  let why =
    outcome === 'finished'
      ? question
        ? 'it asks a question'
        : 'its turn changed nothing'
      : `its turn was ${outcome}`
  if (outcome === 'failed') why = `its turn failed: ${failure?.cause}`
  const proposed =
    outcome === 'finished'
      ? context.kernel.setbacks.outlast(() => proposeFor(context, run, task, { summary: output, question }))
      : undefined
  const claim = await proposed?.catch((error: unknown) => void (why = messageOf(error)))
  if (context.kernel.closing.aborted) return
  if (converses(task)) {
    if (claim && task.state !== 'accepted')
      engine.settle(task, { to: 'claimed', claim: claim.id, question }, 'claimed')
    else if (task.asked) engine.settle(task, { to: 'asked' }, why)
  }
  const open = claims.ofTask(task.id)
  if (open && !claim && converses(task)) claims.setRevising(open.id, false)
  place(context, task, { turn_seen: pane.status?.turn?.ended_at })
}

/** Follows the turns that the developer begins: each revises the task's open claim, or starts a new one. */
export function followConversations(context: RunContext): void {
  const { kernel, engine, journal, panes, claims, agents } = context
  const busy = new Set<Task>()
  const look = (pane: Pane) => {
    const task = engine.state.panes.get(pane.id) ?? engine.state.tasks.get(pane.task ?? '')
    if (!task || busy.has(task)) return
    // The developer has resumed the conversation, in a new pane.
    if (agents.conversation(task.placement.pane ?? '')?.resumed_in === pane.id)
      place(context, task, { pane: pane.id })
    if (task.placement.pane !== pane.id) return
    const { agent, failure, turn } = pane.status ?? {}
    const until = failure?.kind === 'rate_limit' ? (failure.resets_at ?? 0) : 0
    if (agent && until > (engine.state.limits.get(agent) ?? kernel.clock.now()) && inFlight(task)) {
      engine.record({ type: 'agent.limited', agent, until })
    }
    if (!converses(task)) return
    const claim = claims.ofTask(task.id)
    if (isAtWork(pane)) {
      if (claim && turn) claims.setRevising(claim.id, true)
    } else if (hasUnseenTurn(task, pane)) {
      busy.add(task)
      kernel.background(`Following up ${task.id}`, async () => {
        await afterTurn(context, task, pane).finally(() => busy.delete(task))
        if (!kernel.closing.aborted) look(panes.require(pane.id))
      })
    } else if (task.asked && pane.closed) {
      // Closing the pane is the developer's answer. A retry or a reply still brings the task back.
      engine.settle(task, { to: 'failed' }, PANE_CLOSED)
    } else if (claim) claims.setRevising(claim.id, false)
  }
  panes.changed.on(look)
  // What a pane does while an attempt is in flight is passed over, and it may not change again.
  journal.on((event) => {
    const pane = event.type === 'task.reported' && engine.state.tasks.get(event.task)?.placement.pane
    if (pane)
      kernel.background(`Following up ${event.task}`, async () => {
        await Promise.resolve()
        if (!kernel.closing.aborted) look(panes.require(pane))
      })
  })
  // An older pane was dealt with by an earlier host, unless its task is still unfinished.
  const unfinished = currentRuns(engine.state).flatMap(({ by_state }) => [
    ...by_state.running,
    ...by_state.claimed,
  ])
  const placed = unfinished.flatMap(({ placement }) => panes.byId(placement.pane ?? '') ?? [])
  new Set([...panes.recent(), ...placed]).forEach(look)
}
