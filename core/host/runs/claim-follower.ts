import type { Claim } from '../../api/claims.ts'
import { inFlight, runOf, type Task } from '../../engine/engine-state.ts'
import { MANUAL } from '../../engine/task-descriptor.ts'
import { OPERATOR_ID } from '../../protocol/participant.ts'
import { conversationPane } from './agent-work.ts'
import { followsUp } from './follow-ups.ts'
import { place } from './placement.ts'
import type { RunContext } from './run-context.ts'
import { cancelTask } from './task-actions.ts'

const STANDING: Record<Claim['state'], string> = {
  open: 'claimed',
  ready: 'claimed',
  blocked: 'blocked',
  disputed: 'disputed',
  frozen: 'frozen',
  rejected: 'rejected',
  committed: 'landed',
}

/** A failed check or a conflict, as against someone's opinion: only new work, or a rerun, ends it. */
function isBroken({ critiques, version }: Claim): boolean {
  return critiques.some(
    (one) =>
      !one.ended &&
      one.version === version &&
      one.severity === 'major' &&
      ['check', 'landing'].includes(one.source),
  )
}

function accept(context: RunContext, task: Task, claim: Claim): void {
  const { engine, branches, checkouts, kernel } = context
  const run = runOf(engine.state, task)
  engine.touch(task, branches.filesOf(claim.id))
  // The rivals go first, so that a host that dies in between finds this still to do.
  for (const rival of run.contest ? run.tasks.values() : []) {
    if (rival === task || ['accepted', 'cancelled'].includes(rival.state)) continue
    kernel.background(`Cancelling ${rival.id}`, () =>
      cancelTask(context, rival, `"${task.descriptor.name}" was kept`),
    )
  }
  // An agent's conversation goes on in its worktree. A command has no more use for one.
  if (!task.descriptor.agent) checkouts.retire(task.id)
  engine.settle(task, { to: 'accepted' }, `landed as ${claim.id}`)
}

/** A claim that came after its task was accepted is part of a conversation, and no attempt answers it. */
function tellAuthor(context: RunContext, task: Task, claim: Claim): void {
  const feedback = claim.state === 'blocked' && context.claims.feedback(claim.id)
  const { told = [] } = task.placement
  if (!feedback || !task.descriptor.agent || told.includes(feedback.key)) return
  const isEditedByHand = claim.author.id === OPERATOR_ID
  if (!feedback.from_operator && (isEditedByHand || claim.version >= task.descriptor.attempts)) return
  place(context, task, { told: [...told, feedback.key] })
  context.kernel.background(`Sending the critique of ${claim.id}`, async () => {
    const pane = await conversationPane(context, task)
    if (pane)
      await context.prompts.deliver(pane.id, feedback.text, { key: feedback.key, keepOnFailure: true })
  })
}

function followOpenClaim({ engine, claims }: RunContext, task: Task, claim: Claim): void {
  const { agent, attempts, plugin } = task.descriptor
  const why = `${STANDING[claim.state]}: ${claim.why}`
  const feedback = claim.state === 'blocked' && !claim.revising ? claims.feedback(claim.id) : undefined
  if (feedback && plugin !== MANUAL && !task.critiques.includes(feedback.key)) {
    // The developer's own words spend no attempt, and are the answer to a question.
    const free = feedback.from_operator && agent !== undefined
    if (free || (task.spent < attempts && !task.question)) {
      claims.setRevising(claim.id, true)
      return engine.settle(
        task,
        { to: 'pending', feedback: feedback.text, critique: feedback.key, free },
        claim.why,
      )
    }
  }
  // The claim stays open, so a rerun that passes or a follow-up brings a failed task back.
  const givenUp = feedback && isBroken(claim) && plugin !== MANUAL && !task.question
  if (givenUp && (task.state !== 'failed' || task.why !== claim.why))
    engine.settle(task, { to: 'failed' }, claim.why)
  if (!givenUp && (task.state !== 'claimed' || task.why !== why)) {
    engine.settle(task, { to: 'claimed', claim: claim.id, question: task.question }, why)
  }
}

function failRejected({ engine, kernel, panes }: RunContext, task: Task, claim: Claim): void {
  // Nothing would claim what a command goes on to do, and a retry would run beside it.
  const command = inFlight(task) && !task.descriptor.agent && task.placement.pane
  engine.settle(task, { to: 'failed' }, claim.why)
  if (command) kernel.background(`Ending ${task.id}`, () => panes.close(command))
}

function follow(context: RunContext, task: Task): void {
  const { engine, claims } = context
  const claim = claims.ofTask(task.id)
  if (!claim) return
  if (task.state === 'accepted') {
    const held = claims.allOfTask(task.id).some(({ id }) => claims.holds(id) !== undefined)
    if (held !== task.held) engine.record({ type: 'task.held', task: task.id, held })
    return tellAuthor(context, task, claim)
  }
  if (claim.state === 'rejected') {
    const current = task.claim === claim.id || (inFlight(task) && claim.at >= task.since)
    const settled = task.state === 'cancelled' || (task.state === 'failed' && task.why === claim.why)
    if (current && !settled) failRejected(context, task, claim)
  } else if (inFlight(task)) {
    // What the attempt adds is claimed when it ends.
  } else if (claim.state === 'committed') {
    accept(context, task, claim)
  } else if (task.state === 'cancelled') {
    // It was being made as its task was cancelled.
    claims.withdraw(claim.id, task.why)
  } else if (claim.revising && task.state !== 'pending' && !followsUp(context, task)) {
    // The attempt that was to revise it has ended with no new version.
    claims.setRevising(claim.id, false)
  } else if (task.state === 'claimed' || (task.state === 'failed' && task.claim === claim.id)) {
    followOpenClaim(context, task, claim)
  }
}

/** Keeps each task in step with its claim: accepted when that lands, sent back when it is blocked. */
export function followClaims(context: RunContext): void {
  const { kernel, engine, claims, journal } = context
  const due = new Set<string>()
  const look = (id: string) => {
    if (due.has(id)) return
    due.add(id)
    // After the message or event in hand has been dealt with, and before any other.
    kernel.background(`Following the claim of ${id}`, async () => {
      await Promise.resolve()
      due.delete(id)
      const task = engine.state.tasks.get(id)
      if (task && !kernel.closing.aborted) follow(context, task)
    })
  }
  claims.changed.on(({ task_id }) => look(task_id))
  // As after a question, a failed check is not sent to the agent, which would edit the files that the developer has open.
  context.handEdits.revised.on(({ id, task_id }) => {
    const task = engine.state.tasks.get(task_id)
    if (task && task.state !== 'accepted' && task.state !== 'cancelled')
      engine.settle(task, { to: 'claimed', claim: id, question: true }, 'claimed')
  })
  journal.on((event) => (event.type === 'task.reported' || event.type === 'task.settled') && look(event.task))
  for (const claim of claims.current()) {
    const task = engine.state.tasks.get(claim.task_id)
    if (task?.state !== 'accepted' || task.held || claim.freeze || claim.state === 'blocked')
      look(claim.task_id)
  }
}
