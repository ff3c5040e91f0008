import { LONG_COMMAND_MS } from '../../api/agent-status.ts'
import type { Need } from '../../api/attention.ts'
import { isChore, type Pane } from '../../api/panes.ts'
import type { Agents } from '../agents/agents.ts'
import type { Prompts } from '../agents/prompts.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Attention } from './attention.ts'
import type { PaneOutcome, PaneOutcomes } from './pane-outcomes.ts'

type Event = Pick<Need, 'kind' | 'detail' | 'since' | 'dialog' | 'failure' | 'last_reply'> & {
  agent?: string
}

const getNeedId = (pane: Pane, { kind, since }: Event) => `pane:${pane.id}:${kind}:${since}`

function exitOf({ purpose, exit_code, exited_at, started_at, status }: Pane): Event | undefined {
  // A run speaks for its own panes, and a shell passes on the code of whatever ran last.
  if (exit_code === null || exited_at === null || (purpose !== 'agent' && purpose !== 'command'))
    return undefined
  if (exit_code !== 0) return { kind: 'notice', detail: `It exited with ${exit_code}.`, since: exited_at }
  const awaited = !status?.takes_input && exited_at - started_at >= LONG_COMMAND_MS
  return awaited ? { kind: 'finished', detail: 'It exited with 0.', since: exited_at } : undefined
}

/** `automatic` gives the last turn whose end a run acts on, so that the developer need not. */
function eventOf(pane: Pane, automatic: () => number): Event | undefined {
  // An interrupted pane keeps the items of its last status. A reviewer is started again instead.
  if (pane.state === 'exited' && (!pane.interrupted || pane.purpose === 'review' || isChore(pane)))
    return undefined
  const { agent, state, since = 0, failure, turn } = pane.status ?? {}
  const dialog = pane.interrupted ? undefined : pane.status?.dialog
  const lostDialog = pane.interrupted && state === 'blocked' ? pane.status?.dialog : undefined
  if (lostDialog) {
    const detail = `It was interrupted while it asked: ${lostDialog.question}`
    return { kind: 'notice', detail, since: lostDialog.asked_at }
  }
  if (state === 'blocked' && dialog)
    return { kind: 'blocked', detail: dialog.question, since: dialog.asked_at, dialog }
  if (isChore(pane) || (pane.task && !agent) || state === 'working') return undefined
  // Any other program has no next turn to clear its failure, so seeing it must be enough.
  if (failure)
    return {
      kind: agent ? 'failed' : 'notice',
      detail: failure.cause,
      since: turn?.ended_at ?? since,
      failure,
      dialog,
    }
  if (turn?.outcome !== 'finished' || turn.count <= automatic()) return undefined
  return { kind: 'finished', detail: 'It has finished.', since: turn.ended_at, agent }
}

function noticeOf(pane: Pane): Event | undefined {
  const { notice } = pane.status ?? {}
  return notice && !isChore(pane) && !pane.task
    ? { kind: 'notice', detail: notice.text, since: notice.at }
    : undefined
}

function toEvent(outcome: PaneOutcome): Event {
  const { type, agent, at: since } = outcome
  if (type === 'turn_failed')
    return { kind: agent ? 'failed' : 'notice', detail: outcome.text || 'Its turn failed.', since }
  if (type === 'notification')
    return { kind: 'notice', detail: outcome.text || 'It sent a notification.', since }
  const last_reply = (type === 'turn_finished' && outcome.text) || undefined
  return { kind: 'finished', detail: 'It has finished.', since, agent, last_reply }
}

/** Whether the process that produced `outcome` has exited, and no agent in the pane has ended a turn since. */
function isOrphaned({ state, started_at, status }: Pane, { at, agent }: PaneOutcome): boolean {
  const hasExited = state === 'exited' || at < started_at || (agent !== undefined && agent !== status?.agent)
  return hasExited && (status?.turn?.ended_at ?? 0) <= at
}

/** Puts panes that are blocked, failed or finished in Needs you. */
export function addPaneNeeds(
  kernel: Kernel,
  attention: Attention,
  panes: Panes,
  prompts: Prompts,
  agents: Agents,
  outcomes: PaneOutcomes,
): void {
  /** For each pane, the end of a turn whose transcript is being read or has been. */
  const reading = new Map<string, { id: string; done: boolean }>()

  /** The end of a turn is announced only once its reply can go with it. */
  function hasReply(pane: string, id: string, endedAt: number): boolean {
    if (reading.get(pane)?.id !== id) {
      const read = { id, done: false }
      reading.set(pane, read)
      const finish = () => ((read.done = true), attention.touch())
      const readReply = async () => {
        const reply = (await agents.catchUp(pane))?.last_reply
        if (reply && !kernel.closing.aborted) outcomes.saveReply(panes.require(pane), endedAt, reply)
      }
      kernel.background('Reading a transcript', () => readReply().finally(finish))
    }
    return reading.get(pane)?.done === true || attention.hasAnnounced(id)
  }

  /** An unread item outlives the process that it is about, also through a restart of the pane. */
  function findOrphanedEvent(pane: Pane, ...types: PaneOutcome['type'][]): Event | undefined {
    const outcome = outcomes.findLatest(
      pane,
      types,
      (latest) => isOrphaned(pane, latest) && attention.isUnread(getNeedId(pane, toEvent(latest))),
    )
    return outcome && toEvent(outcome)
  }

  function listEvents(pane: Pane, automatic: () => number): Event[] {
    const current = eventOf(pane, automatic)
    const orphaned =
      pane.purpose === 'review' ? undefined : findOrphanedEvent(pane, 'turn_finished', 'turn_failed')
    // For one turn, the row has the details of a failure, and the stored outcome has the agent and its reply.
    const turnEvents =
      orphaned?.since !== current?.since
        ? [current, orphaned]
        : [current?.kind === 'finished' ? orphaned : current]
    return [...turnEvents, exitOf(pane), noticeOf(pane) ?? findOrphanedEvent(pane, 'notification')].filter(
      (event) => event !== undefined,
    )
  }

  function needsOf(pane: Pane): Need[] {
    const first = pane.purpose === 'task' || pane.purpose === 'review' ? 1 : 0
    const automatic = () => (pane.task || first ? Math.max(first, prompts.lastAutomaticTurn(pane)) : 0)
    const { name: title, workspace, task } = pane
    const needs: Need[] = []
    for (const event of listEvents(pane, automatic)) {
      const { kind, detail, since, dialog, failure } = event
      const id = getNeedId(pane, event)
      if (event.agent && !hasReply(pane.id, id, since)) continue
      const last_reply =
        event.last_reply ?? ((event.agent && agents.conversation(pane.id)?.last_reply) || undefined)
      needs.push({
        id,
        kind,
        title,
        detail,
        since,
        pane: pane.id,
        workspace,
        task,
        dialog,
        failure,
        last_reply,
      })
    }
    return needs
  }

  attention.source('panes', () => panes.recent().flatMap(needsOf))
  // Hidden and not dropped, because a resumed agent can read as working while it starts, with no turn.
  attention.hide(({ id, kind, pane = '' }) => {
    if (!id.startsWith('pane:') || (kind !== 'finished' && kind !== 'failed')) return false
    const { state, status } = panes.byId(pane) ?? {}
    return status?.agent !== undefined && (state === 'working' || state === 'blocked')
  })
  panes.changed.on(({ id, closed }) => closed && reading.delete(id))
  for (const { on } of [panes.changed, prompts.changed, agents.changed]) on(attention.touch)
}
