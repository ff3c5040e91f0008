import type { Pricing } from '../api/speech.ts'
import { beliefFrom } from './belief.ts'
import { checkHolds, defeaters, hasVoted, type ClaimRecord, type CritiqueRecord } from './claim.ts'
import type { Experience } from './experience.ts'
import { priceReviews } from './pricing.ts'
import { quorumOf } from './quorum.ts'
import { freezeOf, standingOf } from './standing.ts'

export function objectionsOf(claim: ClaimRecord, agent: string): CritiqueRecord[] {
  return defeaters(claim).filter(({ sender }) => sender.agent === agent)
}

export function hasAnswered(claim: ClaimRecord, agent: string): boolean {
  return (
    hasVoted(claim, agent) ||
    objectionsOf(claim, agent).some(({ version }) => version === claim.current.version)
  )
}

/** Whether to ask an agent now. No review is paid for while the version is likely to be replaced. */
export function reviewIsDue(claim: ClaimRecord, agent: string): boolean {
  const objected = defeaters(claim).some(({ version }) => version === claim.current.version)
  if (objected || claim.revising || !checkHolds(claim) || freezeOf(claim)) return false
  if (objectionsOf(claim, agent).length > 0 || claim.pricings.at(-1)?.ask === agent) return true
  return claim.gate.review.includes(agent) && !claim.timeouts.includes(agent) && !quorumOf(claim).met
}

/** The next decision on an optional review, once the rest of the gate holds and the last one asked is done. */
export function nextPricing(
  experience: Experience,
  claim: ClaimRecord,
  gaveUp: (agent: string) => boolean,
): Pricing | undefined {
  const asked = claim.pricings.at(-1)?.ask
  if (claim.gate.optional_review.length === 0 || asked === null) return undefined
  if (asked !== undefined && !hasVoted(claim, asked) && !gaveUp(asked)) return undefined
  if (standingOf(claim).state !== 'open' || !checkHolds(claim) || !quorumOf(claim).met) return undefined
  const left = claim.gate.optional_review.filter(
    (agent) => !hasVoted(claim, agent) && !claim.pricings.some(({ ask }) => ask === agent),
  )
  return priceReviews(experience, beliefFrom(experience, claim, claim.current.version), left)
}
