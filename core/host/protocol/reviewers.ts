import type { Commitment } from '../../api/commitments.ts'
import type { Pane } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import type { EngineState } from '../../engine/engine-state.ts'
import { getShortGoal } from '../../engine/task-descriptor.ts'
import { REVIEW_ATTEMPTS, REVIEW_DEADLINE_MS, reviewPrompt } from '../../plugins/review.ts'
import { reviewKey, type Assignment } from '../../protocol/assignment.ts'
import { ownCheck, type ClaimRecord } from '../../protocol/claim.ts'
import { subjectOf } from '../../protocol/envelope.ts'
import { INTEGRATOR_ID } from '../../protocol/participant.ts'
import { objectionsOf } from '../../protocol/review-demand.ts'
import type { Agents } from '../agents/agents.ts'
import type { Kernel } from '../kernel.ts'
import type { Checkouts } from '../landing/checkouts.ts'
import type { Panes } from '../panes/panes.ts'
import type { RunEnvironments } from '../runs/run-environments.ts'
import type { Claims } from './claims.ts'
import type { Commitments } from './commitments.ts'
import type { Messages } from './messages.ts'

export interface ReviewerParts {
  engineState: EngineState
  environments: RunEnvironments
  panes: Panes
  agents: Agents
  checkouts: Checkouts
  messages: Messages
  claims: Claims
  commitments: Commitments
}

/** Starts reviewing agents, each on its own checkout and under a commitment. */
export class Reviewers {
  readonly #kernel: Kernel
  readonly #parts: ReviewerParts

  constructor(kernel: Kernel, parts: ReviewerParts) {
    this.#kernel = kernel
    this.#parts = parts
  }

  /** The pane of each attempt so far. */
  attempts(assignment: Assignment): Pane[] {
    const found: Pane[] = []
    for (let pane; (pane = this.#parts.panes.byKey(reviewKey(assignment, found.length + 1)));)
      found.push(pane)
    return found
  }

  async launch(record: ClaimRecord, assignment: Assignment): Promise<void> {
    const { agents, checkouts, claims } = this.#parts
    const { reviewer } = assignment
    const claim = claims.require(record.id)
    // The author's hook would run as the reviewer, and could cast its vote.
    const planted = agents.configAmong(reviewer, await checkouts.claimedFiles(claim))
    if (planted)
      throw new Refusal(
        `The claim changes ${planted}, from which ${reviewer} would load code, so it was not started`,
      )
    const earlier = objectionsOf(record, reviewer).flatMap(({ text, comments }) => [
      text,
      ...comments.map((at) => `${at.path}:${at.line}: ${at.text}`),
    ])
    const task = this.#parts.engineState.tasks.get(claim.task_id)
    const start = {
      agent: reviewer,
      cwd: await checkouts.forReview(claim, reviewer),
      key: reviewKey(assignment, this.attempts(assignment).length + 1),
      name: `${reviewer} on ${claim.id}${claim.version > 1 ? ` v${claim.version}` : ''}`,
      prompt: reviewPrompt(claim, task && getShortGoal(task.descriptor), earlier),
      environment: await this.#parts.environments.of(claim.run),
      task: claim.task_id,
      workspace: claim.workspace,
    }
    // After a crash, a claim that was not on disk would leave its id, and so this reviewer's vote, to another.
    await this.#kernel.backlog.drained()
    await this.#kernel.setbacks.outlast(() =>
      agents.launch({ ...start, purpose: 'review', roles: ['reviewer'] }),
    )
  }

  /** The commitment of an attempt. The first look takes it on, and logs the handoff of the claim. */
  commitment(claim: ClaimRecord, assignment: Assignment, attempt: number, pane: Pane): Commitment {
    const { commitments, messages } = this.#parts
    const key = reviewKey(assignment, attempt)
    const known = commitments.get(key)
    if (known) return known
    const { review, review_timeout_ms } = claim.gate
    const taken = commitments.take({
      key,
      owner: pane.id,
      condition: `A verdict on version ${assignment.version} of ${claim.id}`,
      claim: claim.id,
      deadline_ms: (review.includes(assignment.reviewer) && review_timeout_ms) || REVIEW_DEADLINE_MS,
      recovery: attempt < REVIEW_ATTEMPTS ? 'retry' : 'escalate',
    })
    if (!claim.end && claim.current.version === assignment.version) {
      const check = ownCheck(claim)
      messages.send(
        messages.participants.named(INTEGRATOR_ID),
        { kind: 'handoff', body: { commitment: taken.id, task: claim.task, slots: [] } },
        { subject: subjectOf(claim), to: [pane.id], basis: check && [check.id] },
      )
      messages.handOver(pane.id)
    }
    return taken
  }
}
