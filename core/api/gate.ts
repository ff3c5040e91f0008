import { z } from 'zod'

/** Pricing weighs every order in which the optional reviewers could be asked. */
export const MAX_REVIEWERS = 6

const reviewers = z.array(z.string().min(1)).max(MAX_REVIEWERS).default([])

/** What must hold before a claim commits. An open major critique blocks every gate. */
export const Gate = z.strictObject({
  check: z.string().optional(),
  check_timeout_ms: z.number().positive().optional(),
  approve: z.enum(['manual', 'auto']).default('manual'),
  /** Agents, each of which is asked for a review. */
  review: reviewers,
  /** Agents that are asked only when the expected gain beats the cost. */
  optional_review: reviewers,
  /** K of `review`, or one independent voter for each role or agent listed. All of `review` by default. */
  quorum: z
    .union(
      [z.int().min(1), z.array(z.string().min(1)).min(1).max(MAX_REVIEWERS)],
      'give a whole number from 1, or a list of roles and agents',
    )
    .optional(),
  /** The timeout rule: a reviewer that stays silent this long counts as approving. */
  review_timeout_ms: z.number().positive().optional(),
})
export type Gate = z.infer<typeof Gate>
