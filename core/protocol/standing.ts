import { describeCritiqueHold, endsOnApproval, type Claim, type ClaimState } from '../api/claims.ts'
import { REJECTED_REASON } from '../api/run-outcome.ts'
import {
  checkHolds,
  defeaters,
  hasVoted,
  listRevisedRequests,
  ownCheck,
  standingVotes,
  type ClaimRecord,
  type CritiqueRecord,
  type VoteRecord,
} from './claim.ts'
import { openEquivocation } from './equivocation.ts'
import { OPERATOR_ID } from './participant.ts'
import { quorumOf } from './quorum.ts'

export type Standing = Pick<Claim, 'state' | 'why' | 'needs_you'>

/** Enough of a text to recognise it in one line. */
export function gist(text: string): string {
  const line = text.trim().slice(0, 400).replace(/\s+/g, ' ')
  return line.length > 160 ? `${line.slice(0, 159)}…` : line
}

export function freezeOf(claim: ClaimRecord): Claim['freeze'] {
  const equivocation = openEquivocation(claim)
  if (!equivocation) return claim.frozen && { cause: 'operator', ...claim.frozen }
  const [first, second] = equivocation.votes
  return {
    cause: 'equivocation',
    reason:
      `${first.sender.name} signed both "${first.verdict}" (${first.id}) and "${second.verdict}" (${second.id}) ` +
      'for the same tree. Only an independent "verified" vote lifts this equivocation.',
    at: second.at,
  }
}

/** The votes in contention. The operator's `verified` settles all that came before it. */
function dispute(claim: ClaimRecord): VoteRecord[] {
  const votes = standingVotes(claim)
  const ruling = votes.findLastIndex(
    ({ sender, verdict }) => sender.id === OPERATOR_ID && verdict === 'verified',
  )
  const live = votes.slice(Math.max(ruling, 0))
  // A lone refutation is a disagreement too: with the author.
  return live.some(({ verdict }) => verdict === 'refuted' || verdict !== live[0]?.verdict) ? live : []
}

const summarizeCritique = ({ text, comments }: CritiqueRecord) => gist(text || (comments[0]?.text ?? ''))

function objection(critique: CritiqueRecord, current: number): string {
  const { source, sender, version } = critique
  const summary = summarizeCritique(critique)
  if (source === 'check' || source === 'landing') return summary
  const [who, has] = source === 'operator' ? ['You', 'have'] : [sender.name, 'has']
  return version === current
    ? `${who} asked for changes: ${summary}`
    : `${who} asked for changes to version ${version}, and ${has} not verified this one: ${summary}`
}

function verdicts(votes: VoteRecord[]): string {
  return [...new Set(votes.map(({ sender, verdict }) => `${sender.name} says ${verdict}`))].join(', ')
}

function describeFreeze(claim: ClaimRecord, freeze: NonNullable<Claim['freeze']>): string {
  const byOperator = freeze.reason ? `You froze it: ${gist(freeze.reason)}` : 'You froze it.'
  const cause = freeze.cause === 'operator' ? byOperator : freeze.reason
  const hasHeldRequest = defeaters(claim).some(
    ({ source, version, at }) =>
      source === 'operator' && version === claim.current.version && at >= freeze.at,
  )
  return hasHeldRequest ? `${cause.replace(/[^.!?…]$/, '$&.')} ${describeCritiqueHold(freeze)}` : cause
}

/** A claim's state is the first that holds, in the order written here. */
export function standingOf(claim: ClaimRecord): Standing {
  const is = (state: ClaimState, why: string, needs_you = false) => ({ state, why, needs_you })
  const { end, gate, current } = claim
  const freeze = freezeOf(claim)
  if (end?.state === 'committed') {
    const landed = end.branch ? `Landed on ${end.branch}.` : 'Accepted.'
    if (!freeze) return is('committed', landed)
    return is('committed', `${landed} What depends on it is held: ${freeze.reason}`, true)
  }
  if (end) {
    const how = end.withdrawn ? 'Withdrawn' : REJECTED_REASON
    return is('rejected', end.reason ? `${how}: ${gist(end.reason)}` : `${how}.`)
  }
  if (freeze) return is('frozen', describeFreeze(claim, freeze), freeze.cause === 'equivocation')

  const reviewed = checkHolds(claim) && gate.review.every((agent) => hasVoted(claim, agent))
  const open = defeaters(claim).filter((critique) => !endsOnApproval(critique, current.version))
  const latest = open.at(-1)
  if (latest) {
    const more = open.length > 1 ? ` (and ${open.length - 1} more)` : ''
    const fresh = latest.version === current.version
    return is('blocked', objection(latest, current.version) + more, !claim.revising && (fresh || reviewed))
  }
  const contested = dispute(claim)
  if (contested.length > 0) {
    const why = `${verdicts(contested)}. Settle it: vote verified, request changes or reject it.`
    return is('disputed', why, !claim.revising)
  }
  if (!checkHolds(claim))
    return is('open', ownCheck(claim) ? 'The check is running.' : 'Waiting for its check.')
  const quorum = quorumOf(claim)
  if (!quorum.met) {
    const empty = quorum.seats.filter((seat) => !seat.filled_by && !seat.timed_out).map(({ name }) => name)
    const doubts = verdicts(standingVotes(claim).filter(({ verdict }) => verdict !== 'verified'))
    const count = `${quorum.seats.length - empty.length} of ${quorum.needed} independent verifications`
    const why = `It has ${count}, and none from ${empty.join(' or ')}.${doubts && ` ${doubts}.`}`
    return is('open', why, reviewed && !claim.revising)
  }
  const asked = claim.pricings.at(-1)?.ask
  if (gate.optional_review.length > 0 && asked !== null) {
    return is('open', asked ? `Waiting for an optional review by ${asked}.` : 'Weighing an optional review.')
  }

  if (claim.deferred) return is('ready', `Its landing is held: ${claim.deferred}`, true)
  if (isAuthorized(claim)) return is('ready', claim.approved ? 'Approved, and landing.' : 'Landing.')
  if (claim.revising) return is('ready', 'Its author is revising it.')
  const passed = ownCheck(claim)?.dismissed ? 'You dismissed its failed check.' : 'The check passed.'
  const request = listRevisedRequests(claim).at(-1)
  const next = request
    ? `Approving ends your request for changes to version ${request.version}: ${summarizeCritique(request)}`
    : 'Waiting for your approval.'
  return is('ready', `${gate.check ? passed : 'It has no check.'} ${next}`, true)
}

function isAuthorized(claim: ClaimRecord): boolean {
  if (claim.approved) return true
  // Whoever asked for changes judges the revision, whatever the gate says.
  return claim.gate.approve === 'auto' && !claim.revising && listRevisedRequests(claim).length === 0
}

/** The whole gate: why the claim may not commit now, or nothing if it may. */
export function obstacleToCommit(claim: ClaimRecord): string | undefined {
  const { state, why } = standingOf(claim)
  if (state !== 'ready') return `${claim.id} is ${state}. ${why}`
  if (!isAuthorized(claim)) return `${claim.id} is not approved.`
  return undefined
}
