import { isDeepStrictEqual } from 'node:util'
import type { z } from 'zod'
import type { Need } from '../../api/attention.ts'
import type { Claim } from '../../api/claims.ts'
import { Emitter } from '../../api/emitter.ts'
import { Gate } from '../../api/gate.ts'
import { MAX_TEXT } from '../../api/limits.ts'
import { Refusal } from '../../api/refusal.ts'
import {
  CheckReport,
  MAX_CHECK_OUTPUT,
  type CritiqueCause,
  type Decision,
  type Evidence,
  type Speech,
} from '../../api/speech.ts'
import { isCommandSummary } from '../../plugins/command.ts'
import { claimsChanged, currentClaims } from '../../protocol/claim-index.ts'
import { claimRow } from '../../protocol/claim-row.ts'
import { defeaters, type ClaimRecord } from '../../protocol/claim.ts'
import { describeCheck, subjectOf } from '../../protocol/envelope.ts'
import { feedbackOn, type Feedback } from '../../protocol/feedback.ts'
import { roleProblem } from '../../protocol/guards.ts'
import { claimsIn, ledgerReducer } from '../../protocol/ledger.ts'
import { BUILT_IN, CHECKER_ID, INTEGRATOR_ID } from '../../protocol/participant.ts'
import { obstacleToCommit } from '../../protocol/standing.ts'
import { basisOfCommit, traceOf } from '../../protocol/trace.ts'
import type { Attention } from '../attention/attention.ts'
import type { Caller } from '../caller.ts'
import type { Kernel } from '../kernel.ts'
import type { Messages } from './messages.ts'

export interface Proposal {
  author: Caller
  run: string
  /** The task's id, RUN/NAME. */
  task: string
  workspace: string
  summary: string
  title?: string
  on_behalf: boolean
  evidence: Evidence
  /** That of the version before, if left out. */
  gate?: z.input<typeof Gate>
}

function needOf(claim: Claim): Need {
  return {
    id: `claim:${claim.id}:v${claim.version}:${claim.landing?.state ?? claim.state}:${claim.equivocations.length}`,
    kind: 'claim',
    title: claim.task,
    detail: claim.why,
    since: claim.updated_at,
    workspace: claim.workspace,
    claim: claim.id,
    task: claim.task_id,
  }
}

/** Claims as the rest of the host sees them. Each change is a signed message, sent through `Messages`. */
export class Claims {
  readonly changed = new Emitter<Claim>()
  /** The runs that the window shows, now or at a past moment. */
  runsInView: (at?: number) => string[] = () => []
  readonly #kernel: Kernel
  readonly #messages: Messages
  /** A row is built once after each change. */
  #rows = new WeakMap<ClaimRecord, Claim>()

  constructor(kernel: Kernel, messages: Messages, attention: Attention) {
    this.#kernel = kernel
    this.#messages = messages
    kernel.excerpts.deleted.on(() => (this.#rows = new WeakMap()))
    messages.on((event) => {
      if (event.type !== 'message.logged' || event.rejected || event.envelope.claim === null) return
      this.#rows.delete(this.#record(event.envelope.claim))
      kernel.views.touch('claims')
      attention.touch()
      this.changed.emit(this.require(event.envelope.claim))
    })
    // Clients count `needs_you`, so it must agree with Needs you, which hides the claim of an archived task.
    const toClientRow = (claim: Claim): Claim =>
      claim.needs_you && attention.isHidden(needOf(claim)) ? { ...claim, needs_you: false } : claim
    kernel.views.provide('claims', () => this.inView().map(toClientRow))
    attention.source('claims', () =>
      this.#listed(messages.ledger.undecided)
        .filter((claim) => claim.needs_you)
        .map(needOf),
    )
    kernel.router.serve({
      'claim.list': ({ run }) =>
        (run === undefined ? Array.from(messages.ledger.claims.values(), this.#row) : this.ofRun(run)).map(
          toClientRow,
        ),
      'claim.trace': ({ claim, at }) => {
        const ledger = at === undefined ? messages.ledger : kernel.journal.stateAt(ledgerReducer, at)
        return traceOf(ledger, this.#record(claim, ledger), kernel.excerpts.read)
      },
      'claim.show': ({ claim }, { caller }) => {
        if (caller.kind === 'pane') messages.handOver(caller.pane, claim)
        return toClientRow(this.require(claim))
      },
    })
  }

  get(id: string): Claim | undefined {
    return this.#messages.ledger.claims.has(id) ? this.require(id) : undefined
  }

  require(id: string): Claim {
    return this.#row(this.#record(id))
  }

  /** The latest claim of a task. */
  ofTask(task: string): Claim | undefined {
    const id = this.#messages.ledger.by_task.get(task)?.at(-1)
    return id === undefined ? undefined : this.require(id)
  }

  allOfTask(task: string): Claim[] {
    return this.#listed(this.#messages.ledger.by_task.get(task))
  }

  ofRun(run: string): Claim[] {
    return this.#listed(this.#messages.ledger.by_run.get(run))
  }

  /** The undecided claims, and the latest decided ones. Nothing is left to do about any other. */
  current(): Claim[] {
    return this.#listed(currentClaims(this.#messages.ledger))
  }

  inView(): Claim[] {
    return this.#listed(currentClaims(this.#messages.ledger, this.runsInView()))
  }

  /** At least those that changed between two moments. */
  changedBetween(from: number, to: number): Claim[] {
    return this.#listed(claimsChanged(this.#messages.ledger, from, to))
  }

  /** Refuses, and logs the attempt, before any work is done for a caller that may not propose. */
  requireDrafter(caller: Caller): void {
    const sender = this.#messages.participants.of(caller)
    if (!roleProblem(sender, 'propose')) return
    const evidence = { digest: '', commit: '', base: '' }
    const body = {
      run: '',
      task: '',
      workspace: '',
      summary: '',
      on_behalf: false,
      evidence,
      gate: Gate.parse({}),
    }
    this.#messages.send(sender, { kind: 'propose', body })
  }

  /** Gives the task's open claim a new version, or opens a claim. Proposing the same work again changes nothing. */
  propose({ author, ...proposal }: Proposal): Claim {
    const { ledger, participants } = this.#messages
    const latest = ledger.claims.get(ledger.by_task.get(proposal.task)?.at(-1) ?? '')
    const open = latest?.end ? undefined : latest
    const gate = Gate.parse(JSON.parse(JSON.stringify(proposal.gate ?? latest?.gate ?? {})))
    const { digest, base } = proposal.evidence
    const same = latest?.current.digest === digest && latest.current.base === base
    if (same && (open ? isDeepStrictEqual(gate, open.gate) : latest.end?.state === 'committed')) {
      this.setRevising(latest.id, false)
      return this.require(latest.id)
    }
    const claim = open?.id ?? `c${ledger.claim_count + 1}`
    const sender = participants.of(author)
    // A version made from an edit by hand repeats the summary of the last pane that proposed.
    const earlierAuthor = open?.versions.findLast((version) => !BUILT_IN.has(version.author.id))?.author.id
    const summaryAuthor = BUILT_IN.has(sender.id) ? (earlierAuthor ?? sender.id) : sender.id
    const body = { ...proposal, gate, ...this.#storeSummary(proposal, summaryAuthor) }
    const subject = { claim, version: (open?.current.version ?? 0) + 1, digest }
    const basis = open ? defeaters(open).map(({ id }) => id) : []
    this.#messages.send(sender, { kind: 'propose', body }, { subject, basis })
    return this.require(claim)
  }

  /** A report on a version that has been replaced, or one that repeats the last, is dropped. */
  reportCheck(id: string, version: number, report: z.input<typeof CheckReport>): void {
    const output = report.output?.slice(-MAX_CHECK_OUTPUT).toWellFormed() ?? ''
    const toComparable = (one: z.input<typeof CheckReport>) =>
      CheckReport.parse({ ...one, output_excerpt: '' })
    const { run, checks } = this.require(id)
    const reported = toComparable({ ...report, output })
    const repeated = checks.some(
      (known) => known.version === version && isDeepStrictEqual(toComparable(known), reported),
    )
    if (repeated || !this.#isCurrent(id, version)) return
    const { excerpts, clock } = this.#kernel
    const source = { run, pane: reported.pane, at: clock.now() }
    const check = {
      ...reported,
      output: '',
      output_excerpt: output ? excerpts.save(output, [source]) : undefined,
    }
    if (check.state === 'running' || check.stage === 'base') {
      this.#say(CHECKER_ID, id, { kind: 'observe', body: { check } })
    } else if (check.state === 'passed') {
      this.#say(CHECKER_ID, id, { kind: 'vote', body: { verdict: 'verified', check } })
    } else {
      const body = { severity: 'major' as const, text: describeCheck(check), comments: [], check }
      this.#say(CHECKER_ID, id, { kind: 'critique', body })
    }
  }

  /** The integrator's major critique, such as a conflict. A new version ends it, and so does a rerun unless it has a `cause`. */
  object(id: string, version: number, objection: string, cause?: CritiqueCause): void {
    const text = objection.slice(0, MAX_TEXT)
    if (!this.#isCurrent(id, version) || defeaters(this.#record(id)).some((open) => open.text === text))
      return
    this.#say(INTEGRATOR_ID, id, { kind: 'critique', body: { severity: 'major', text, comments: [], cause } })
  }

  /** Says why a landing is held, or with null that it no longer is. Approving again clears it too. */
  defer(id: string, reason: string | null): void {
    if (this.#record(id).deferred !== reason) this.decide(id, { decision: 'defer', reason })
  }

  withdraw(id: string, reason: string): void {
    this.decide(id, { decision: 'withdraw', reason })
  }

  /** A decision of the integrator. A claim that has ended takes none. */
  decide(id: string, body: Decision): void {
    if (!this.#record(id).end) this.#say(INTEGRATOR_ID, id, { kind: 'decide', body })
  }

  mayCommit(id: string, digest?: string): boolean {
    const claim = this.#record(id)
    return (digest ?? claim.current.digest) === claim.current.digest && !obstacleToCommit(claim)
  }

  /** Tests the gate and the digest once more, and refuses if either fails. */
  commit(id: string, landed: { digest: string; commit: string; branch?: string | null }): Claim {
    const claim = this.#record(id)
    this.#messages.send(
      this.#messages.participants.named(INTEGRATOR_ID),
      { kind: 'commit', body: { act: 'land', commit: landed.commit, branch: landed.branch ?? null } },
      { subject: subjectOf(claim, landed.digest), basis: basisOfCommit(this.#messages.ledger, claim) },
    )
    return this.require(id)
  }

  feedback(id: string): Feedback | undefined {
    return feedbackOn(this.#record(id), this.#kernel.excerpts.read)
  }

  /** While it is set, the claim lands only if the developer approves it. A new version clears it. */
  setRevising(id: string, revising: boolean): void {
    const claim = this.#record(id)
    if (claim.end || claim.revising === revising) return
    const author = claim.current.author.id
    if (revising && !BUILT_IN.has(author)) this.#messages.handOver(author, id)
    this.#say(INTEGRATOR_ID, id, { kind: 'observe', body: { revising } })
  }

  /** Why a committed claim must hold its undispatched dependents and `flk merge`, if it must. */
  holds(id: string): string | undefined {
    const { state, freeze } = this.require(id)
    return state === 'committed' && freeze ? `${id} is frozen: ${freeze.reason}` : undefined
  }

  readonly #row = (claim: ClaimRecord): Claim => {
    const row = this.#rows.get(claim) ?? claimRow(this.#messages.ledger, claim, this.#kernel.excerpts.read)
    this.#rows.set(claim, row)
    return row
  }

  /** A summary that Flock gives on a pane's behalf is that pane's reply or output, so it stays out of the chain. */
  #storeSummary({ run, task, title, on_behalf, ...proposal }: Omit<Proposal, 'author'>, author: string) {
    const summary = proposal.summary.slice(0, MAX_TEXT)
    const name = task.slice(run.length + 1)
    if (!on_behalf || isCommandSummary(name, summary)) return { summary }
    const { excerpts, clock } = this.#kernel
    const source = { run, pane: BUILT_IN.has(author) ? null : author, at: clock.now() }
    return { summary: title ? '' : name, summary_excerpt: excerpts.save(summary, [source]) }
  }

  #listed(ids: Iterable<string> = []): Claim[] {
    return claimsIn(this.#messages.ledger, ids).map(this.#row)
  }

  #record(id: string, ledger = this.#messages.ledger): ClaimRecord {
    const claim = ledger.claims.get(id)
    if (!claim) throw new Refusal(`There is no claim "${id}". \`flk claim list\` shows them.`)
    return claim
  }

  #isCurrent(id: string, version: number): boolean {
    const { end, current } = this.#record(id)
    return !end && current.version === version
  }

  #say(speaker: string, id: string, speech: Speech): void {
    const subject = subjectOf(this.#record(id))
    this.#messages.send(this.#messages.participants.named(speaker), speech, { subject })
  }
}
