import type { AttentionItem } from '../../api/attention.ts'
import { isChore, type Pane } from '../../api/panes.ts'
import type { Digest, Happening } from '../../api/recordings.ts'
import { engineReducer } from '../../engine/engine-reducer.ts'
import type { EngineEvent, EngineState, Task } from '../../engine/engine-state.ts'
import { readSummary, readWhy, restoreEngineEvent } from '../../engine/task-excerpts.ts'
import { isCommandSummary } from '../../plugins/command.ts'
import type { Agents } from '../agents/agents.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Recordings } from '../recordings/recordings.ts'
import type { PaneOutcome, PaneOutcomes } from './pane-outcomes.ts'

const MAX_DETAIL_LENGTH = 600

interface Dependencies {
  kernel: Kernel
  panes: Panes
  paneOutcomes: PaneOutcomes
  agents: Agents
  claims: Claims
  recordings: Recordings
  engineState: EngineState
}

type Entry = Happening & { list: 'finished' | 'failed' }

/** Any other item of Needs you is the outcome of a pane or a task, and is listed as finished or failed. */
const isWaiting = ({ kind, pane, prompt }: AttentionItem) =>
  ['blocked', 'claim', 'commitment', 'task'].includes(kind) ||
  prompt !== undefined ||
  (kind === 'failed' && pane === undefined)

function describeWork({ kernel, claims }: Dependencies, task: Task): string {
  const { name, run: command } = task.descriptor
  const { read } = kernel.excerpts
  const summary = claims.get(task.claim ?? '')?.summary || readSummary(task, read)
  if (command && isCommandSummary(name, summary)) return `Ran: ${command.trim()}`
  return summary || readWhy(task, read) || 'Finished.'
}

function listTaskEntries(dependencies: Dependencies, since: number): Entry[] {
  const { kernel, claims, engineState } = dependencies
  const { journal, excerpts } = kernel
  const toEntry = (task: Task, list: Entry['list'], at: number, detail: string): Entry => {
    const { descriptor, placement, claim } = task
    return { list, at, title: descriptor.name, detail, pane: placement.pane ?? null, claim }
  }
  const finished = [...engineState.tasks.values()]
    .filter((task) => task.state === 'accepted' && task.since >= since)
    .map((task) => toEntry(task, 'finished', task.since, describeWork(dependencies, task)))

  // From the journal, since a retry clears a task's failure.
  const failed = new Map<Task, Entry>()
  for (const stored of journal.read<EngineEvent>(engineReducer.stream, journal.findSeqBefore(since))) {
    if (!('outcome' in stored) || stored.outcome.to !== 'failed') continue
    const task = engineState.tasks.get(stored.task)
    const { why } = restoreEngineEvent(stored, excerpts.read) as typeof stored
    const isRejected = claims
      .allOfTask(stored.task)
      .some((claim) => claim.state === 'rejected' && !claim.withdrawn && claim.why === why)
    if (task && !isRejected) failed.set(task, toEntry(task, 'failed', stored.at, why))
  }
  return [...finished, ...failed.values()]
}

function describeOutcome(
  { agents }: Dependencies,
  pane: Pane,
  outcome: PaneOutcome,
): Pick<Entry, 'list' | 'detail'> | undefined {
  switch (outcome.type) {
    case 'exit': {
      const { exit_code, was_idle, at } = outcome
      // An interruption that cut off no work matters only until the pane is brought back or closed.
      if (exit_code === null && was_idle && (pane.closed || pane.exited_at !== at)) return undefined
      // Leaving a shell is no work that finished.
      if (exit_code === 0 && pane.purpose === 'shell') return undefined
      const detail = exit_code === null ? 'Was interrupted.' : `Exited with ${exit_code}.`
      return { list: exit_code === 0 ? 'finished' : 'failed', detail }
    }
    case 'turn_failed':
      return { list: 'failed', detail: outcome.text || 'Its turn failed.' }
    case 'turn_finished': {
      if (pane.task) return undefined
      const isLatest = pane.status?.turn?.ended_at === outcome.at
      const reply = outcome.agent && isLatest ? agents.conversation(pane.id)?.last_reply : undefined
      return { list: 'finished', detail: reply || outcome.text || 'Finished its turn.' }
    }
    case 'notification':
      return undefined
  }
}

/** Each distinct failure of a pane, and the latest thing that it finished. */
function listPaneEntries(dependencies: Dependencies, pane: Pane, since: number): Entry[] {
  const entries = new Map<string, Entry>()
  for (const outcome of dependencies.paneOutcomes.list(pane).filter(({ at }) => at >= since)) {
    const description = describeOutcome(dependencies, pane, outcome)
    if (!description) continue
    const key = description.list === 'failed' ? `failed:${description.detail}` : 'finished'
    // An agent's reply says more than its exit code.
    if (key === 'finished' && outcome.type === 'exit' && pane.purpose === 'agent' && entries.has(key))
      continue
    entries.set(key, { ...description, at: outcome.at, title: pane.name, pane: pane.id, claim: null })
  }
  return [...entries.values()]
}

function listBlockedTimes({ kernel, recordings }: Dependencies, panes: Pane[], since: number) {
  return panes.flatMap(({ id, name }): Digest['blocked'] => {
    const spans = recordings.reader
      .spans(id, since, kernel.clock.now())
      .filter(({ state }) => state === 'blocked')
    const ms = spans.reduce((sum, { from, to }) => sum + to - from, 0)
    return spans[0] ? [{ pane: id, name, ms, first_at: spans[0].from }] : []
  })
}

function buildDigest(dependencies: Dependencies, since: number): Digest {
  const panes = dependencies.panes.since(since).filter((pane) => !isChore(pane) && !pane.imported)
  const digest: Digest = { since, finished: [], failed: [], waiting: [], blocked: [] }
  const entries = [
    ...listTaskEntries(dependencies, since),
    ...panes.flatMap((pane) => listPaneEntries(dependencies, pane, since)),
  ]
  for (const { list, detail, ...entry } of entries)
    digest[list].push({ ...entry, detail: detail.slice(0, MAX_DETAIL_LENGTH) })
  for (const item of dependencies.kernel.views.rows('attention').filter(isWaiting)) {
    const { id: need, since: at, title, detail, pane = null, claim = null } = item
    digest.waiting.push({ at, title, detail, pane, claim, need })
  }
  for (const list of [digest.finished, digest.failed, digest.waiting]) list.sort((a, b) => a.at - b.at)
  digest.blocked = listBlockedTimes(dependencies, panes, since).sort((a, b) => b.ms - a.ms)
  return digest
}

/** Serves While you were away. */
export function serveAwayDigest(dependencies: Dependencies): void {
  const { kernel, panes, recordings } = dependencies
  kernel.router.serve({
    'replay.digest': ({ since }) =>
      recordings.retryAfterRepair(async () => {
        await panes.host.call('save', {})
        return buildDigest(dependencies, since)
      }),
  })
}
