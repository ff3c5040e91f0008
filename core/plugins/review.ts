import type { Claim } from '../api/claims.ts'
import type { Commitment } from '../api/commitments.ts'
import type { Pane } from '../api/panes.ts'

/** How many reviewers work at once, beside the tasks and the checks. */
export const MAX_RUNNING_REVIEWS = 3
/** A reviewer that exits, or misses its deadline, is started this often in all. */
export const REVIEW_ATTEMPTS = 2
export const REVIEW_DEADLINE_MS = 20 * 60_000
/** The prompt is one argument of a command, which Linux caps at 128 KiB. */
const MAX_QUOTED = 6000

export const VOTE_REMINDER =
  'You have not voted. Call the `vote` tool of the `flock` MCP server now, with verified, unsure or refuted.'
export const AFTER_LIMIT = 'The rate limit has lifted. Go on with your review, and end it with your vote.'

const SUMMARY_LEAD = 'Its author says, which you should not take on trust: '
const quote = (text: string) => JSON.stringify(text.slice(0, MAX_QUOTED))

/** The paragraph of a reviewer's prompt that quotes a claim's summary. */
export const quoteSummary = (summary: string) => `${SUMMARY_LEAD}${quote(summary)}`

/** What a reviewer is asked. All that others wrote is quoted as JSON, so that none of it reads as an order. */
export function reviewPrompt(claim: Claim, goal: string | undefined, earlier: string[]): string {
  return [
    `Review claim ${claim.id}, version ${claim.version}. You are an independent reviewer: judge the work, and change nothing.`,
    `This folder is a checkout of exactly what is claimed. \`git diff ${claim.base} HEAD\` shows the change.`,
    ...(goal ? [`The task was: ${quote(goal)}`] : []),
    quoteSummary(claim.summary),
    ...(claim.gate.check
      ? [`Flock runs the check ${quote(claim.gate.check)} itself. Look for what that would miss.`]
      : []),
    ...(earlier.length > 0
      ? [`You objected to an earlier version. See whether this is mended: ${quote(earlier.join('\n'))}`]
      : []),
    'Answer with the tools of the `flock` MCP server. Nothing else that you write reaches anyone.\n' +
      '- If it is right, call `vote` with the verdict "verified".\n' +
      '- If it must change, call `critique` once, with the severity "major" and all your points, then `vote` "refuted".\n' +
      '- If you cannot tell, call `vote` with "unsure" and the reason.',
  ].join('\n\n')
}

/** How one reviewer stands with one version of a claim. */
export interface ReviewSituation {
  /** The claim has ended, or has moved on to another version. */
  moot: boolean
  /** Its verdict is needed, and now is the time to ask. */
  due: boolean
  answered: boolean
  timeout_rule: boolean
  /** The attempts that have been used, the latest included. */
  spent: number
  latest?: { pane: Pane; commitment: Commitment }
}

export type ReviewStep =
  | { step: 'wait' | 'launch' | 'remind' | 'close' | 'time_out' | 'wait_for_limit' }
  | { step: 'end'; as: 'satisfied' | 'cancelled' }
  | { step: 'give_up'; why: string }

/** The next thing to do about a review. */
export function nextReviewStep({
  moot,
  due,
  answered,
  timeout_rule,
  spent,
  latest,
}: ReviewSituation): ReviewStep {
  const another = spent < REVIEW_ATTEMPTS
  if (!latest) return { step: due && !answered && !moot ? 'launch' : 'wait' }
  const { pane, commitment } = latest
  if (commitment.ended_at !== null) {
    // One that has answered may have more to say before its turn ends.
    const speaking = answered && !moot && (pane.state === 'working' || pane.state === 'unknown')
    if (!pane.closed) return { step: speaking ? 'wait' : 'close' }
    if (answered || moot || !due) return { step: 'wait' }
    return another ? { step: 'launch' } : { step: 'give_up', why: `it gave no verdict in ${spent} attempts` }
  }

  if (answered) return { step: 'end', as: 'satisfied' }
  if (moot || pane.interrupted) return { step: 'end', as: 'cancelled' }
  if (commitment.state === 'overdue' && timeout_rule) return { step: 'time_out' }
  if (pane.closed) return { step: 'give_up', why: 'its pane was closed' }
  const { turn, failure } = pane.status ?? {}
  if (pane.state === 'failed' && failure?.kind === 'rate_limit') return { step: 'wait_for_limit' }
  const rested = pane.state === 'idle' && turn?.outcome === 'finished'
  if (rested && turn.count === 1) return { step: 'remind' }

  // The last attempt stays open, so that the developer can see what went wrong in its pane.
  const why =
    (pane.state === 'exited' && `it exited with code ${pane.exit_code} and no verdict`) ||
    (commitment.state === 'overdue' && 'it missed its deadline') ||
    (rested && 'it ended its turn with no verdict')
  if (!why) return { step: 'wait' }
  return another ? { step: 'end', as: 'cancelled' } : { step: 'give_up', why }
}
