import type { Need } from '../../api/attention.ts'
import type { Commitment } from '../../api/commitments.ts'
import { Emitter } from '../../api/emitter.ts'
import type { Party } from '../../api/messages.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Recovery } from '../../api/speech.ts'
import { commitmentRow, deadlocksIn } from '../../protocol/commitment-row.ts'
import {
  commitmentReducer,
  recoveryOf,
  type CommitmentEvent,
  type CommitmentRecord,
  type Hold,
  type Obligations,
  type Terms,
} from '../../protocol/commitment.ts'
import type { Wait } from '../../protocol/deadlock.ts'
import { INTEGRATOR_ID, partyOf } from '../../protocol/participant.ts'
import type { Projection } from '../../api/reducer.ts'
import type { Prompts } from '../agents/prompts.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import { Deadlines } from './deadlines.ts'
import type { Messages } from './messages.ts'

export const MAX_OPEN_COMMITMENTS = 1000
/** How many commitments that have ended the window keeps in view. */
const RECENT = 50

export interface Undertaking {
  key: string
  /** A pane's id. */
  owner: string
  condition: string
  deadline_ms: number
  recovery: Recovery
  claim?: string
}

/** Who owes what by when. Those that Flock takes on for a task or a review are known by their key. */
export class Commitments {
  readonly changed = new Emitter<Commitment>()
  readonly expired = new Emitter<Commitment>()
  readonly state: Obligations
  readonly #log: Projection<Obligations, CommitmentEvent>
  readonly #deadlines: Deadlines
  readonly #messages: Messages
  readonly #panes: Panes
  readonly #prompts: Prompts
  #deadlocks = new Map<string, Wait[]>()

  constructor(
    kernel: Kernel,
    messages: Messages,
    { panes, prompts, attention }: { panes: Panes; prompts: Prompts; attention: Attention },
  ) {
    this.#prompts = prompts
    this.#messages = messages
    this.#panes = panes
    this.#log = kernel.journal.project(commitmentReducer)
    this.state = this.#log.state
    this.#deadlines = new Deadlines(kernel, this.#log)
    const refresh = () => {
      this.#followOwners()
      this.#findDeadlocks()
      kernel.views.touch('commitments')
      attention.touch()
    }
    this.#log.on((event) => {
      refresh()
      if ('id' in event) this.changed.emit(this.row(this.require(event.id)))
      if (event.type === 'commitment.expired') this.#recover(this.require(event.id))
    })
    messages.on(() => this.state.open.size > 0 && refresh())
    panes.changed.on(({ id }) => [...this.state.open].some(({ owner }) => owner.id === id) && refresh())
    kernel.views.provide('commitments', () =>
      [...new Set([...this.state.open, ...[...this.state.all.values()].slice(-RECENT)])].map(this.row),
    )
    attention.source('commitments', () => this.#needs())
    refresh()
  }

  get(key: string): Commitment | undefined {
    const commitment = this.state.keys.get(key)
    return commitment && this.row(commitment)
  }

  /** With a key that was used before, it takes nothing on. If the owner is another, it passes to that one. */
  take({ owner, claim, ...terms }: Undertaking): Commitment {
    const party = partyOf(this.#messages.participants.named(owner))
    const known = this.state.keys.get(terms.key)
    if (!known)
      return this.add({ ...terms, owner: party, claim: claim ?? null, reassign_to: null, waits_for: [] })
    if (!known.end && known.owner.id !== party.id) this.renew(known, { owner: party })
    return this.row(known)
  }

  satisfy(key: string): void {
    this.end(this.state.keys.get(key), 'satisfied')
  }

  cancel(key: string): void {
    this.end(this.state.keys.get(key), 'cancelled')
  }

  hold(key: string): void {
    this.#setHolds(this.state.keys.get(key), true)
  }

  release(key: string): void {
    this.#setHolds(this.state.keys.get(key), false)
  }

  add(terms: Omit<Terms, 'id'>): Commitment {
    const id = `k${this.state.all.size + 1}`
    this.#record({ type: 'commitment.taken', terms: { id, ...terms } })
    return this.row(this.require(id))
  }

  renew({ id }: CommitmentRecord, change: { owner?: Party; deadline_ms?: number } = {}): void {
    this.#record({ type: 'commitment.renewed', id, ...change })
  }

  end(commitment: CommitmentRecord | undefined, state: 'satisfied' | 'cancelled'): void {
    if (commitment && !commitment.end) this.#record({ type: 'commitment.ended', id: commitment.id, state })
  }

  require(id: string): CommitmentRecord {
    const commitment = this.state.all.get(id)
    if (!commitment) throw new Refusal(`There is no commitment "${id}". \`flk commitment list\` shows them.`)
    return commitment
  }

  readonly row = (commitment: CommitmentRecord): Commitment => {
    const exited = this.#panes.get(commitment.owner.id)?.state === 'exited'
    return commitmentRow(commitment, exited, this.#deadlocks.get(commitment.id))
  }

  #record(event: CommitmentEvent): void {
    this.#deadlines.excuseSleep()
    this.#log.record(event)
  }

  #setHolds(commitment: CommitmentRecord | undefined, byTaker: boolean): void {
    if (!commitment || commitment.end) return
    const state = this.#panes.get(commitment.owner.id)?.state
    const holds: Hold[] = byTaker ? ['taker'] : []
    if (state === 'blocked' || state === 'paused') holds.push(state)
    if (holds.join() !== commitment.holds.join())
      this.#record({ type: 'commitment.held', id: commitment.id, holds })
  }

  #followOwners(): void {
    for (const open of this.state.open) this.#setHolds(open, open.holds.includes('taker'))
  }

  #findDeadlocks(): void {
    this.#deadlocks = deadlocksIn(this.state, this.#messages.ledger)
    for (const cycle of this.#deadlocks.values()) {
      const commitments = cycle.flatMap(({ on }) => ('commitment' in on ? on.commitment : [])).sort()
      if (!this.state.deadlocks.has(commitments.join()))
        this.#record({ type: 'commitments.deadlocked', commitments })
    }
  }

  #recover(commitment: CommitmentRecord): void {
    const rule = recoveryOf(commitment)
    if (rule === 'taker' || rule === 'escalate') return this.expired.emit(this.row(commitment))
    const { id, condition, misses } = commitment
    const owner = (rule === 'reassign' && commitment.reassign_to) || commitment.owner
    const text = {
      remind: `Reminder: the deadline has passed for "${condition}".`,
      retry: `The deadline has passed for "${condition}". Try it again.`,
      reassign: `${commitment.owner.name} missed the deadline for "${condition}", so it is now yours.`,
    }[rule]
    this.renew(commitment, { owner })
    const integrator = this.#messages.participants.named(INTEGRATOR_ID)
    const body = { commitment: id, slots: [], payload: text }
    this.#messages.send(integrator, { kind: 'handoff', body }, { to: [owner.id] })
    // A shell would run it, so only an agent is told in its pane too.
    if (this.#panes.get(owner.id)?.status?.agent)
      this.#prompts.offer(owner.id, text, { key: `reminder/${id}/${misses}`, signal: this.#untilItEnds(id) })
  }

  #untilItEnds(id: string): AbortSignal {
    const ended = new AbortController()
    const stop = this.changed.on((row) => {
      if (row.id !== id || row.ended_at === null) return
      stop()
      ended.abort()
    })
    return ended.signal
  }

  #needs(): Need[] {
    return [...this.state.open].flatMap((open) => {
      const { id, key, state, liveness, deadlock, owner, condition, why, due_at, taken_at } = this.row(open)
      // Whoever took a keyed commitment deals with its owner's exit, and with a retry.
      const late = state === 'overdue' && recoveryOf(open) !== 'taker'
      const trouble =
        (deadlock && 'deadlock') || (late && 'late') || (key === null && liveness === 'dead' && 'dead')
      if (!trouble) return []
      const pane = this.#panes.get(owner.id)
      return {
        id: `commitment:${id}:${trouble}:${open.misses}`,
        kind: 'commitment' as const,
        title: `${owner.name}: ${condition}`,
        detail: why,
        since: (state === 'overdue' && due_at) || taken_at,
        workspace: pane?.workspace,
        pane: pane?.id,
      }
    })
  }
}
