import type { z } from 'zod'
import type { Claim } from '../api/claims.ts'
import { count } from '../api/count.ts'
import { MAX_REVIEWERS, type Gate } from '../api/gate.ts'
import { didYouMean } from '../api/suggestion.ts'
import { hasVoted, standingVotes, type ClaimRecord } from './claim.ts'
import { independentGroups, OPERATOR_ID, partyOf, type Participant } from './participant.ts'

const VOTING_ROLES = ['reviewer', 'integrator', 'operator']

/** Says what is wrong with a gate that would accept anything, or whose quorum cannot be reached. */
export function checkGate(gate: z.input<typeof Gate>): string | undefined {
  const { review = [], optional_review = [], quorum } = gate
  const seats = Array.isArray(quorum) ? quorum : []
  if (Math.max(review.length, optional_review.length) > MAX_REVIEWERS) {
    return `A claim can have ${MAX_REVIEWERS} reviewers, and as many optional ones.`
  }
  const twice = (names: string[]) => names.find((name, index) => names.indexOf(name) !== index)
  const repeated =
    twice([...review, ...optional_review]) ??
    twice(seats.filter((seat) => seat !== 'reviewer' && seat !== 'integrator'))
  if (repeated) return `"${repeated}" is listed twice, but its reports are correlated and count once.`
  if (typeof quorum === 'number' && quorum > review.length) {
    return `A quorum of ${quorum} cannot be reached: \`review\` names ${count(review.length, 'reviewer')}.`
  }
  const known = [...VOTING_ROLES, ...review]
  const unknown = seats.find((seat) => !known.includes(seat))
  if (unknown !== undefined) {
    return `The quorum cannot be reached: "${unknown}" is neither a role that votes nor in \`review\`.${didYouMean(unknown, known)}`
  }
  if (gate.review_timeout_ms !== undefined && review.length === 0) {
    return 'There is a review timeout, but `review` names no reviewer.'
  }
  if (gate.approve === 'auto' && !gate.check?.trim() && review.length + seats.length === 0) {
    return 'approve = "auto" with neither a check nor a reviewer would accept anything. Add `check` or `review`.'
  }
  return undefined
}

export function seatsOf({ quorum, review }: Gate): { seats: string[]; needed: number } {
  const seats = Array.isArray(quorum) ? quorum : review
  return { seats, needed: typeof quorum === 'number' ? quorum : seats.length }
}

/** One independent piece of support: correlated voters, or a reviewer's silence under the timeout rule. */
type Support = { voters: Participant[] } | { silent: string }

function voterFor(support: Support, seat: string): Participant | undefined {
  if (!('voters' in support)) return undefined
  // The operator may stand in for any one seat, so that a reviewer that is gone is no dead end.
  return support.voters.find(
    ({ id, agent, roles }) => id === OPERATOR_ID || agent === seat || roles.some((role) => role === seat),
  )
}

function fits(support: Support, seat: string): boolean {
  return 'silent' in support ? seat === support.silent || seat === 'reviewer' : !!voterFor(support, seat)
}

/** Fills as many seats as can be filled, each piece of support taking one at most. */
export function quorumOf(claim: ClaimRecord): Claim['quorum'] {
  const { seats, needed } = seatsOf(claim.gate)
  const verified = standingVotes(claim).filter(({ verdict }) => verdict === 'verified')
  const supports: Support[] = [
    ...independentGroups(verified).map((group) => ({ voters: group.map(({ sender }) => sender) })),
    ...claim.timeouts.filter((agent) => !hasVoted(claim, agent)).map((silent) => ({ silent })),
  ]
  const holders = new Map<number, Support>()
  // A bipartite matching: whoever holds a seat moves to another if that makes room.
  const place = (support: Support, tried: Set<number>): boolean =>
    seats.some((seat, index) => {
      if (tried.has(index) || !fits(support, seat)) return false
      const holder = holders.get(index)
      if (holder && !place(holder, tried.add(index))) return false
      holders.set(index, support)
      return true
    })
  for (const support of supports) place(support, new Set())
  return {
    needed,
    met: holders.size >= needed,
    seats: seats.map((name, index) => {
      const holder = holders.get(index)
      const voter = holder && voterFor(holder, name)
      return { name, filled_by: voter ? partyOf(voter) : null, timed_out: !!holder && !voter }
    }),
  }
}
