import { resolveExcerpt } from '../../api/excerpts.ts'
import { isChore, runOf, type Pane } from '../../api/panes.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'

/** The most failed turns, and the most exits, that are stored for one pane. */
const MAX_HISTORY_LENGTH = 20
/** SIGHUP, SIGKILL and SIGTERM, with which Flock closes a pane. */
const CLOSING_EXIT_CODES = new Set<number | null>([129, 137, 143])

/**
 * The end of a turn or of a pane's process, or a notification from it. The `text` of a finished turn is the
 * agent's reply, if `saveReply` was given one.
 */
export type PaneOutcome = { at: number; agent?: string } & (
  | { type: 'turn_finished' | 'turn_failed' | 'notification'; text: string }
  /** `exit_code` is null if the pane was interrupted. `was_idle` marks a shell or agent with no work under way. */
  | { type: 'exit'; exit_code: number | null; was_idle?: boolean }
)

/** Its `text` is empty: that quotes output, so it is in an excerpt, where a prune deletes it. */
type StoredOutcome = PaneOutcome & { excerpt?: string }

const getDocumentKey = (pane: string) => `pane_outcomes/${pane}`

/** The outcomes that a pane's row shows now. */
export function getCurrentOutcomes(pane: Pane): PaneOutcome[] {
  const { agent, state, since = 0, failure, turn, notice } = pane.status ?? {}
  if (isChore(pane) || pane.imported || (pane.task && !agent)) return []
  const outcomes: PaneOutcome[] = []
  if (failure && state !== 'working')
    outcomes.push({ type: 'turn_failed', at: turn?.ended_at ?? since, agent, text: failure.cause })
  else if (turn?.outcome === 'failed')
    outcomes.push({ type: 'turn_failed', at: turn.ended_at, agent, text: '' })
  else if (turn?.outcome === 'finished')
    outcomes.push({ type: 'turn_finished', at: turn.ended_at, agent, text: '' })
  if (pane.task) return outcomes
  if (notice) outcomes.push({ type: 'notification', at: notice.at, text: notice.text })
  if (pane.exited_at === null || pane.closed) return outcomes
  const isInteractive = pane.purpose === 'shell' || agent !== undefined
  const was_idle = isInteractive && state !== 'working' && state !== 'blocked'
  outcomes.push({ type: 'exit', at: pane.exited_at, exit_code: pane.exit_code, was_idle })
  return outcomes
}

/** A closed pane's row does not say whether its process failed or was ended by the close, so this is a guess. */
function inferExitBeforeClose({ closed, task, exited_at, exit_code }: Pane): PaneOutcome[] {
  const hasFailed = closed && !task && exited_at !== null && exit_code && !CLOSING_EXIT_CODES.has(exit_code)
  return hasFailed ? [{ type: 'exit', at: exited_at, exit_code }] : []
}

/** Stores each pane's outcomes, which its row loses when it is restarted or its agent exits. */
export class PaneOutcomes {
  readonly #kernel: Kernel
  /** By pane id. A closed pane has no entry. */
  readonly #cache = new Map<string, StoredOutcome[] | undefined>()

  constructor(kernel: Kernel, panes: Panes) {
    this.#kernel = kernel
    panes.changed.on((pane) => this.#record(pane))
    for (const pane of panes.recent()) this.#record(pane)
  }

  /** Oldest first. The `text` of an outcome is empty if it was pruned. */
  list(pane: Pane): PaneOutcome[] {
    const stored = this.#load(pane)
    // A pane that was closed under Flock 0.1.0 has only its row.
    if (!stored) return [...getCurrentOutcomes(pane), ...inferExitBeforeClose(pane)]
    return stored.map((outcome) => this.#restore(outcome))
  }

  /** The latest outcome of one of `types`, if it passes `predicate`, which is given no text. */
  findLatest(
    pane: Pane,
    types: PaneOutcome['type'][],
    predicate: (outcome: PaneOutcome) => boolean,
  ): PaneOutcome | undefined {
    const latest = this.#load(pane)?.findLast(({ type }) => types.includes(type))
    return latest && predicate(latest) ? this.#restore(latest) : undefined
  }

  /** Stores the reply of the turn that finished at `endedAt`, which a new conversation in the pane would replace. */
  saveReply(pane: Pane, endedAt: number, reply: string): void {
    const stored = this.#load(pane) ?? []
    const index = stored.findIndex(({ type, at }) => type === 'turn_finished' && at === endedAt)
    const outcome = stored[index]
    if (outcome?.type !== 'turn_finished' || outcome.excerpt) return
    this.#save(pane, stored.with(index, this.#extractText(pane, { ...outcome, text: reply })))
  }

  #restore({ excerpt, ...outcome }: StoredOutcome): PaneOutcome {
    if (!('text' in outcome)) return outcome
    return { ...outcome, text: resolveExcerpt(this.#kernel.excerpts.read, excerpt, '') }
  }

  #load({ id, closed }: Pane): StoredOutcome[] | undefined {
    const stored = this.#cache.has(id)
      ? this.#cache.get(id)
      : this.#kernel.documents.get<StoredOutcome[]>(getDocumentKey(id))
    if (closed) this.#cache.delete(id)
    else this.#cache.set(id, stored)
    return stored
  }

  #record(pane: Pane): void {
    if (isChore(pane) || pane.imported || (pane.task && !pane.status?.agent)) return
    const stored = this.#load(pane)
    // An empty list tells `list` that this pane's exit was caused by the close.
    if (pane.closed && pane.exited_at === null && !stored) this.#save(pane, [])
    if (pane.closed) return
    const added = getCurrentOutcomes(pane).filter(
      ({ type, at }) => !stored?.some((known) => known.type === type && known.at >= at),
    )
    if (added.length === 0) return
    const all = [...(stored ?? []), ...added.map((outcome) => this.#extractText(pane, outcome))]
    const evicted = Object.values(Object.groupBy(all, ({ type }) => type)).flatMap((group) =>
      group.slice(0, ['turn_failed', 'exit'].includes(group[0]?.type ?? '') ? -MAX_HISTORY_LENGTH : -1),
    )
    // A hook can report the failure of a turn that had looked finished.
    const isCorrected = ({ type, at }: PaneOutcome) =>
      type === 'turn_finished' && pane.status?.turn?.outcome === 'failed' && pane.status.turn.ended_at === at
    evicted.push(...all.filter(isCorrected))
    this.#save(
      pane,
      all.filter((outcome) => !evicted.includes(outcome)),
    )
    this.#kernel.excerpts.delete(evicted.flatMap(({ excerpt }) => excerpt ?? []))
  }

  #extractText(pane: Pane, outcome: PaneOutcome): StoredOutcome {
    if (!('text' in outcome)) return outcome
    const source = { run: runOf(pane) ?? '', pane: pane.id, at: outcome.at }
    const isRecorded = outcome.text !== '' && !pane.unrecorded
    return {
      ...outcome,
      text: '',
      excerpt: isRecorded ? this.#kernel.excerpts.save(outcome.text, [source]) : undefined,
    }
  }

  #save({ id, closed }: Pane, outcomes: StoredOutcome[]): void {
    this.#kernel.documents.set(getDocumentKey(id), outcomes)
    if (!closed) this.#cache.set(id, outcomes)
  }
}
