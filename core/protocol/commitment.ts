import type { Commitment } from '../api/commitments.ts'
import type { Party } from '../api/messages.ts'
import type { Reducer } from '../api/reducer.ts'
import type { Recovery } from '../api/speech.ts'

/** Why a deadline is not running: its taker holds it, or its owner waits for the developer or is paused. */
export type Hold = 'taker' | 'blocked' | 'paused'

export interface Terms {
  id: string
  key: string | null
  owner: Party
  condition: string
  claim: string | null
  deadline_ms: number
  recovery: Recovery
  reassign_to: Party | null
  waits_for: Party[]
}

export interface CommitmentRecord extends Terms {
  taken_at: number
  holds: Hold[]
  /** The time that was left at `since`. */
  left_ms: number
  since: number
  overdue_at: number | null
  /** How often its deadline has passed, and when it first did. */
  misses: number
  missed_at: number | null
  end: { state: 'satisfied' | 'cancelled'; at: number } | null
}

export type CommitmentEvent =
  | { type: 'commitment.taken'; terms: Terms }
  | { type: 'commitment.held'; id: string; holds: Hold[] }
  | { type: 'commitment.expired'; id: string }
  | { type: 'commitment.renewed'; id: string; owner?: Party; deadline_ms?: number }
  | { type: 'commitment.ended'; id: string; state: 'satisfied' | 'cancelled' }
  /** The machine slept, or no host ran, for this long. */
  | { type: 'commitments.slept'; ms: number }
  | { type: 'commitments.deadlocked'; commitments: string[] }

export interface Obligations {
  all: Map<string, CommitmentRecord>
  open: Set<CommitmentRecord>
  keys: Map<string, CommitmentRecord>
  /** The deadlocks that have been noted, each as the ids of its commitments. */
  deadlocks: Set<string>
}

export function isRunning({ holds, overdue_at, end }: CommitmentRecord): boolean {
  return holds.length === 0 && overdue_at === null && !end
}

export function dueAt({ since, left_ms }: CommitmentRecord): number {
  return since + left_ms
}

/** Slow and dead look alike from outside. Only an exit tells them apart. */
export function livenessOf(commitment: CommitmentRecord, exited: boolean): Commitment['liveness'] {
  if (commitment.end) return 'alive'
  if (exited) return 'dead'
  return commitment.overdue_at === null ? 'alive' : 'suspected'
}

/** How often a rule gives a fresh deadline before the commitment goes to the developer. */
const SECOND_CHANCES: Record<Recovery, number> = { remind: 1, retry: 3, reassign: 1, escalate: 0 }

/** What to do about a deadline that has just passed. Whoever took a keyed one retries or reassigns it. */
export function recoveryOf({ recovery, misses, key }: CommitmentRecord): Recovery | 'taker' {
  if (key !== null && (recovery === 'retry' || recovery === 'reassign')) return 'taker'
  return misses <= SECOND_CHANCES[recovery] ? recovery : 'escalate'
}

export const commitmentReducer: Reducer<Obligations, CommitmentEvent> = {
  stream: 'commitments',
  initial: () => ({ all: new Map(), open: new Set(), keys: new Map(), deadlocks: new Set() }),
  apply(state, event) {
    const { at } = event
    if (event.type === 'commitment.taken') {
      const { terms } = event
      const clock = { holds: [], left_ms: terms.deadline_ms, since: at, overdue_at: null, misses: 0 }
      const taken = { ...terms, ...clock, taken_at: at, missed_at: null, end: null }
      state.all.set(terms.id, taken)
      state.open.add(taken)
      if (terms.key !== null) state.keys.set(terms.key, taken)
      return
    }
    if (event.type === 'commitments.slept') {
      for (const open of state.open) open.since = Math.min(at, open.since + event.ms)
      return
    }
    if (event.type === 'commitments.deadlocked') return void state.deadlocks.add(event.commitments.join())

    const commitment = state.all.get(event.id)
    if (!commitment) return
    switch (event.type) {
      case 'commitment.held':
        if (isRunning(commitment)) commitment.left_ms -= Math.max(0, at - commitment.since)
        commitment.since = at
        commitment.holds = event.holds
        return
      case 'commitment.expired':
        commitment.overdue_at = at
        commitment.misses += 1
        commitment.missed_at ??= at
        return
      case 'commitment.renewed':
        commitment.owner = event.owner ?? commitment.owner
        commitment.left_ms = commitment.deadline_ms = event.deadline_ms ?? commitment.deadline_ms
        commitment.since = at
        commitment.overdue_at = null
        return
      case 'commitment.ended':
        commitment.end = { state: event.state, at }
        state.open.delete(commitment)
    }
  },
}
