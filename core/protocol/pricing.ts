import type { Pricing } from '../api/speech.ts'
import { updateBelief } from './belief.ts'
import { likelihood, likelihoodRatio, type Experience } from './experience.ts'

/** What correct work is worth, and what one review costs, in the same unit. */
const WORTH = 10
const REVIEW_COST = 1
/** The price of a unit of communication. */
const LAMBDA = 0.5
/** How much less a review is worth for having to wait on an earlier one. */
const GAMMA = 0.9

/** E[U] − λ Σ‖m‖. */
export function netUtility(utility: number, communication: number, lambda = LAMBDA): number {
  return utility - lambda * communication
}

/** R − λC + γ Σ P(s′) V(s′). */
export function bellmanValue(
  { reward, cost }: { reward: number; cost: number },
  successors: { probability: number; value: number }[],
  { lambda = LAMBDA, gamma = GAMMA } = {},
): number {
  const future = successors.reduce((sum, { probability, value }) => sum + probability * value, 0)
  return netUtility(reward, cost, lambda) + gamma * future
}

/** The one-step rule, for a review that raises the chance of correct work from `before` to `after`. */
export function priceOneStep(before: number, after: number): { gain: number; cost: number; net: number } {
  const gain = (after - before) * WORTH
  return { gain, cost: REVIEW_COST, net: netUtility(gain, REVIEW_COST) }
}

/**
 * Prices asking each of some reviewers next. A review gains by catching unsound work, which is then repaired.
 * If it verifies instead, belief rises and the others may still be asked. Asking no one is worth 0.
 */
export function priceReviews(experience: Experience, belief: number, reviewers: string[]): Pricing {
  const options = reviewers.map((reviewer) => {
    const missed = (1 - belief) * likelihood(experience, reviewer, 'verified', 'unsound')
    const step = priceOneStep(belief, 1 - missed)
    const later = priceReviews(
      experience,
      updateBelief(belief, [likelihoodRatio(experience, reviewer, 'verified')]),
      reviewers.filter((other) => other !== reviewer),
    )
    const value = bellmanValue({ reward: step.gain, cost: step.cost }, [
      {
        probability: belief * likelihood(experience, reviewer, 'verified', 'sound') + missed,
        value: Math.max(0, ...later.options.map((option) => option.value)),
      },
    ])
    return { reviewer, chance: 1 - missed, ...step, value }
  })
  const [best] = options.toSorted((a, b) => b.value - a.value)
  const ask = best && best.value > 0 ? best.reviewer : null
  return { ask, belief, worth: WORTH, lambda: LAMBDA, gamma: GAMMA, options }
}
