import type { Need } from '../../api/attention.ts'
import type { Pane } from '../../api/panes.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { UNKNOWN_RESET_MS } from '../../plugins/agent.ts'
import { AFTER_LIMIT, MAX_RUNNING_REVIEWS, nextReviewStep, VOTE_REMINDER } from '../../plugins/review.ts'
import { assignmentOf, reviewKey, type Assignment } from '../../protocol/assignment.ts'
import type { ClaimRecord } from '../../protocol/claim.ts'
import { hasAnswered, nextPricing, reviewIsDue } from '../../protocol/review-demand.ts'
import type { Prompts } from '../agents/prompts.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import { Reviewers, type ReviewerParts } from './reviewers.ts'

/** `flk stop` interrupts the panes and then closes the host. The pause lets it, before a review starts again. */
const RESTART_MS = 2000

type Parts = ReviewerParts & { prompts: Prompts; attention: Attention }

/** Sees to it that each version of a claim gets the reviews that its gate asks for. */
export class Reviews {
  readonly #kernel: Kernel
  readonly #parts: Parts
  readonly #reviewers: Reviewers
  /** The claims that may still need a review, or have a reviewer to send away. */
  readonly #watched = new Set<string>()
  // Each of these is by assignment.
  readonly #busy = new Map<string, 'launch' | 'close'>()
  readonly #unstartable = new Map<string, string>()
  readonly #forgiven = new Map<string, number>()
  /** By pane. */
  readonly #nudges = new Map<string, AbortController>()
  /** By claim. */
  readonly #environmentWaits = new Map<string, AbortController>()
  #stuck = new Map<string, Need>()
  #wake: { at: number; cancel(): void } | undefined

  constructor(kernel: Kernel, parts: Parts) {
    this.#kernel = kernel
    this.#parts = parts
    this.#reviewers = new Reviewers(kernel, parts)
    const { claims, commitments, panes, attention } = parts
    claims.changed.on(({ id }) => this.#watch(id))
    commitments.changed.on(({ key }) => this.#watch(assignmentOf(key)?.claim))
    panes.changed.on(({ key }) => this.#watch(assignmentOf(key)?.claim))
    attention.source('reviews', () => [...this.#stuck.values()])
    kernel.router.serve({ 'claim.review': ({ claim }) => this.#askAgain(claim) })
    for (const { id } of claims.current()) this.#watch(id)
  }

  #watch(id: string | undefined): void {
    const claim = this.#parts.messages.ledger.claims.get(id ?? '')
    if (!claim || claim.gate.review.length + claim.gate.optional_review.length === 0) return
    this.#watched.add(claim.id)
    this.#lookAt(this.#kernel.clock.now())
  }

  #record(id: string): ClaimRecord {
    return this.#parts.messages.ledger.claims.get(id) as ClaimRecord
  }

  /** Never at once: each step changes what it is told about, and the engine may be about to start a revision. */
  #lookAt(at: number): void {
    if (this.#wake && this.#wake.at <= at) return
    const { clock } = this.#kernel
    this.#wake?.cancel()
    this.#wake = { at, cancel: clock.after(Math.max(0, at - clock.now()), () => this.#reconcile()) }
  }

  #reconcile(): void {
    const { claims, messages, attention } = this.#parts
    this.#wake = undefined
    this.#stuck = new Map()
    for (const id of this.#watched) {
      const claim = this.#record(id)
      const { gate, current } = claim
      if (claim.end) {
        this.#watched.delete(id)
        this.#environmentWaits.get(id)?.abort()
      }
      // Oldest first, since each version's reviewer must have left the checkout before the next comes.
      for (const reviewer of [...gate.review, ...gate.optional_review]) {
        claim.versions.every(({ version }) => this.#advance(claim, { claim: id, version, reviewer }))
      }
      const gaveUp = (reviewer: string) =>
        this.#stuck.has(reviewKey({ claim: id, version: current.version, reviewer }, 0))
      const pricing = nextPricing(messages.ledger.experience, this.#record(id), gaveUp)
      if (pricing) claims.decide(id, { decision: 'price', pricing })
    }
    attention.touch()
  }

  /** Takes one step. Says whether the reviewer's checkout is free. */
  #advance(claim: ClaimRecord, assignment: Assignment): boolean {
    const { claims, commitments, panes } = this.#parts
    const { reviewer, version } = assignment
    const name = reviewKey(assignment, 0)
    if (this.#busy.has(name)) return false
    const attempts = this.#reviewers.attempts(assignment)
    const pane = attempts.at(-1)
    const key = reviewKey(assignment, attempts.length)
    const current = version === claim.current.version
    const next = nextReviewStep({
      moot: !current || claim.end !== null || claim.timeouts.includes(reviewer),
      due: current && reviewIsDue(claim, reviewer),
      answered: current && hasAnswered(claim, reviewer),
      timeout_rule: claim.gate.review_timeout_ms !== undefined && claim.gate.review.includes(reviewer),
      spent: attempts.slice(this.#forgiven.get(name)).filter(({ interrupted }) => !interrupted).length,
      latest: pane && {
        pane,
        commitment: this.#reviewers.commitment(claim, assignment, attempts.length, pane),
      },
    })
    if (next.step !== 'wait_for_limit') commitments.release(key)

    if (next.step === 'launch') this.#launch(claim, assignment, pane)
    if (next.step === 'give_up') this.#giveUp(claim, assignment, next.why, pane)
    if (next.step === 'time_out') claims.decide(claim.id, { decision: 'timeout', reviewer })
    if (next.step === 'end') commitments[next.as === 'satisfied' ? 'satisfy' : 'cancel'](key)
    if (!pane) return true
    // A reminder that came after the verdict would invite a second one, which is an equivocation.
    if (next.step !== 'remind' && next.step !== 'wait_for_limit') {
      this.#nudges.get(pane.id)?.abort()
      this.#nudges.delete(pane.id)
    }
    if (next.step === 'close') this.#work(assignment, 'close', () => panes.close(pane.id))
    if (next.step === 'remind') this.#nudge(pane, VOTE_REMINDER, 'reminder')
    if (next.step === 'wait_for_limit') {
      commitments.hold(key)
      const reset = pane.status?.failure?.resets_at ?? 0
      const until = reset > pane.state_since ? reset : pane.state_since + UNKNOWN_RESET_MS
      if (until > this.#kernel.clock.now()) this.#lookAt(until)
      else this.#nudge(pane, AFTER_LIMIT, `limit/${until}`)
    }
    return pane.closed
  }

  #nudge({ id }: Pane, text: string, key: string): void {
    const nudge = this.#nudges.get(id) ?? new AbortController()
    this.#nudges.set(id, nudge)
    this.#parts.prompts.offer(id, text, { key, signal: nudge.signal })
  }

  #launch(claim: ClaimRecord, assignment: Assignment, previous: Pane | undefined): void {
    const name = reviewKey(assignment, 0)
    const problem = this.#unstartable.get(name)
    if (problem) return this.#giveUp(claim, assignment, problem)
    if (!this.#parts.environments.isAvailable(claim.run)) return this.#waitForEnvironment(claim)
    const restart = previous?.interrupted ? (previous.exited_at ?? 0) + RESTART_MS : 0
    if (restart > this.#kernel.clock.now()) return this.#lookAt(restart)
    const owing = [...this.#parts.commitments.state.open].filter(
      ({ key, overdue_at, owner }) =>
        assignmentOf(key) && overdue_at === null && this.#parts.panes.get(owner.id)?.state !== 'exited',
    )
    const starting = [...this.#busy.values()].filter((work) => work === 'launch')
    if (owing.length + starting.length >= MAX_RUNNING_REVIEWS) return
    this.#work(assignment, 'launch', async () => {
      try {
        await this.#reviewers.launch(claim, assignment)
        const attempts = this.#reviewers.attempts(assignment)
        const pane = attempts.at(-1)
        if (pane) this.#reviewers.commitment(this.#record(claim.id), assignment, attempts.length, pane)
      } catch (error) {
        this.#unstartable.set(name, messageOf(error))
      }
    })
  }

  /** Outside `#busy`, so that a held run takes none of the `MAX_RUNNING_REVIEWS` from the others. */
  #waitForEnvironment({ id, run }: ClaimRecord): void {
    if (this.#environmentWaits.has(id)) return
    const wait = new AbortController()
    this.#environmentWaits.set(id, wait)
    this.#kernel.background(`The review of ${id}`, async () => {
      try {
        await this.#parts.environments.of(run, wait.signal)
        this.#watch(id)
      } catch (error) {
        if (!wait.signal.aborted) throw error
      } finally {
        this.#environmentWaits.delete(id)
      }
    })
  }

  #work(assignment: Assignment, kind: 'launch' | 'close', work: () => Promise<unknown>): void {
    const name = reviewKey(assignment, 0)
    this.#busy.set(name, kind)
    this.#kernel.background(`The review of ${assignment.claim}`, async () => {
      await work().finally(() => this.#busy.delete(name))
      this.#watch(assignment.claim)
    })
  }

  #giveUp(claim: ClaimRecord, assignment: Assignment, why: string, pane?: Pane): void {
    const { reviewer } = assignment
    if (!reviewIsDue(claim, reviewer)) return
    const name = reviewKey(assignment, 0)
    this.#stuck.set(name, {
      id: `${name}:${pane?.id}`,
      kind: 'claim',
      title: `${reviewer} did not review ${claim.id}`,
      detail: `${why.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, '.')} Ask again with \`flk claim review ${claim.id}\`, or vote in its place.`,
      since: pane?.state_since ?? claim.updated_at,
      workspace: claim.workspace,
      claim: claim.id,
      pane: pane?.closed ? undefined : pane?.id,
    })
  }

  #askAgain(id: string) {
    const { gate, version } = this.#parts.claims.require(id)
    const stuck = [...gate.review, ...gate.optional_review]
      .map((reviewer) => ({ claim: id, version, reviewer }))
      .filter((assignment) => this.#stuck.has(reviewKey(assignment, 0)))
    if (stuck.length === 0)
      throw new Refusal(`No review of ${id} has failed, so there is none to ask for again.`)
    for (const assignment of stuck) {
      const attempts = this.#reviewers.attempts(assignment).length
      this.#unstartable.delete(reviewKey(assignment, 0))
      this.#forgiven.set(reviewKey(assignment, 0), attempts)
      this.#parts.commitments.cancel(reviewKey(assignment, attempts))
    }
    this.#watch(id)
    return { reviewers: stuck.map(({ reviewer }) => reviewer) }
  }
}
