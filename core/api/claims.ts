import { z } from 'zod'
import { Gate } from './gate.ts'
import { Message, Name, Party } from './messages.ts'
import type { Methods } from './method.ts'
import {
  CheckReport,
  CritiqueCause,
  Evidence,
  LineComment,
  Pricing,
  Severity,
  Text,
  Verdict,
} from './speech.ts'

export const ClaimState = z.enum(['committed', 'rejected', 'frozen', 'blocked', 'disputed', 'ready', 'open'])
export type ClaimState = z.infer<typeof ClaimState>

/** The id of the message that said it, who sent that, and about which version. */
const Said = z.object({ id: z.string(), sender: Party, version: z.number(), at: z.number() })

export const ClaimVersion = Evidence.extend({
  version: z.number(),
  summary: z.string(),
  summary_excerpt: z.string().optional(),
  /** What the work was for, where the summary is only an agent's reply. */
  title: z.string().optional(),
  author: Party,
  /** Flock proposed it when the author's turn ended. */
  on_behalf: z.boolean(),
  at: z.number(),
})
export type ClaimVersion = z.infer<typeof ClaimVersion>

export const Check = CheckReport.extend({
  /** The message that reported it. For a failure, that is also the id of its critique. */
  id: z.string(),
  version: z.number(),
  started_at: z.number(),
  ended_at: z.number().nullable(),
  dismissed: z.boolean(),
})
export type Check = z.infer<typeof Check>

export const Vote = Said.extend({
  verdict: Verdict,
  reason: z.string().nullable(),
  recipients: z.array(Party),
  /** Only a `counted` vote adds to the quorum. `correlated` repeats a source that is counted already. */
  standing: z.enum(['counted', 'correlated', 'author', 'stale', 'superseded', 'revoked']),
})
export type Vote = z.infer<typeof Vote>

export const Critique = Said.extend({
  source: z.enum(['check', 'landing', 'reviewer', 'operator']),
  severity: Severity,
  text: z.string(),
  comments: z.array(LineComment),
  cause: CritiqueCause.optional(),
  /** The operator's request for changes, which ends when they approve a later version. */
  ends_on_approval: z.literal(true).optional(),
  /** Null while it is open. */
  ended: z
    .object({
      how: z.enum(['verified', 'dismissed', 'superseded', 'approved']),
      /** The vote that ended it. Should that vote lapse, the critique is open again. */
      vote: z.string().optional(),
      reason: z.string().nullable(),
      at: z.number(),
    })
    .nullable(),
})
export type Critique = z.infer<typeof Critique>

export const Equivocation = z.object({
  sender: Party,
  /** The two signed votes, the earlier one first. */
  votes: z.tuple([Vote, Vote]),
  after_commit: z.boolean(),
  /** The independent vote that lifted its freeze. */
  lifted_by: z.string().nullable(),
  /** The audit of the sender: the other claims on which it has voted. */
  also_voted_on: z.array(z.string()),
})
export type Equivocation = z.infer<typeof Equivocation>

/** Besides its history, a claim carries the fields of its current version. */
export const Claim = ClaimVersion.extend({
  id: z.string(),
  run: z.string(),
  /** The task's name. */
  task: z.string(),
  task_id: z.string(),
  workspace: z.string(),
  state: ClaimState,
  why: z.string(),
  light: z.enum(['green', 'amber', 'red']),
  /** Nothing more will happen to it until the developer acts. */
  needs_you: z.boolean(),
  updated_at: z.number(),
  versions: z.array(ClaimVersion),
  gate: Gate,
  /** The latest result for each version, stage and command. */
  checks: z.array(Check),
  votes: z.array(Vote),
  critiques: z.array(Critique),
  quorum: z.object({
    needed: z.number(),
    met: z.boolean(),
    seats: z.array(z.object({ name: z.string(), filled_by: Party.nullable(), timed_out: z.boolean() })),
  }),
  /** Each decision on an optional review of the current version, the latest last. */
  pricings: z.array(Pricing),
  approved: z.boolean(),
  /** A committed claim has one too, if an equivocation was found after the commit. */
  freeze: z
    .object({ cause: z.enum(['operator', 'equivocation']), reason: z.string(), at: z.number() })
    .nullable(),
  equivocations: z.array(Equivocation),
  /** The author is at work on another version. */
  revising: z.boolean(),
  /** It was taken back, as when its task is cancelled. Its state is `rejected`. */
  withdrawn: z.boolean(),
  landing: z
    .discriminatedUnion('state', [
      z.object({ state: z.literal('landing') }),
      z.object({ state: z.literal('held'), why: z.string() }),
      z.object({
        state: z.literal('landed'),
        commit: z.string(),
        branch: z.string().nullable(),
        at: z.number(),
      }),
    ])
    .nullable(),
})
export type Claim = z.infer<typeof Claim>

/** What one participant would make of a claim, from the messages that it has sent and received. */
export const Belief = z.object({
  participant: Party,
  /** The latest version that it knows of. */
  version: z.number(),
  belief: z.number(),
  stale: z.boolean(),
  decision: z.enum(['accept', 'hold']),
})
export type Belief = z.infer<typeof Belief>

export const ClaimTrace = z.object({
  participants: z.array(Party),
  /** Every message about the claim, rejected ones too, each with the state in which it left the claim. */
  steps: z.array(z.object({ message: Message, state: ClaimState, why: z.string() })),
  beliefs: z.array(Belief),
  /** Whether all projected decisions are the same. */
  agreement: z.boolean(),
})
export type ClaimTrace = z.infer<typeof ClaimTrace>

const one = z.strictObject({ claim: Name })
const decided = one.extend({ digest: Name.optional(), reason: Text.optional() })

/** It has landed or been rejected, and neither can be undone. */
export function isSettled({ state }: Claim): boolean {
  return state === 'committed' || state === 'rejected'
}

/** Whether `critique` is an open request for changes that an approval of `version` would end. It blocks nothing. */
export function endsOnApproval(critique: Omit<Critique, 'sender'>, version: number): boolean {
  return critique.ends_on_approval === true && !critique.ended && critique.version < version
}

/** The failed checks of the current version that still block it. */
export function listFailedChecks(claim: Claim): Check[] {
  return claim.checks.filter(
    ({ version, stage, state, dismissed }) =>
      version === claim.version && stage !== 'base' && state === 'failed' && !dismissed,
  )
}

/** Says when a major critique that is sent during `freeze` reaches the author. */
export function describeCritiqueHold({ cause }: NonNullable<Claim['freeze']>): string {
  const until = cause === 'operator' ? 'the claim is unfrozen' : 'an independent vote lifts the freeze'
  return `The request for changes is held until ${until}.`
}

export const claimMethods = {
  'claim.list': {
    summary: 'Lists the claims, oldest first.',
    access: 'anyone',
    params: z.strictObject({ run: Name.optional() }),
    result: z.array(Claim),
  },
  'claim.show': {
    summary: 'Gives a claim: its state and why, its versions, check results, votes and critiques.',
    access: 'anyone',
    tool: 'claim',
    params: one,
    result: Claim,
  },
  'claim.trace': {
    summary: 'Gives the messages about a claim step by step, and what each participant believes.',
    access: 'anyone',
    /** With `at`, as of that moment. */
    params: one.extend({ at: z.number().min(0).optional() }),
    result: ClaimTrace,
  },
  'claim.approve': {
    summary:
      'Approves a ready claim, which ends your requests for changes to its earlier versions, and answers once it has landed or is held. `digest` may be left out while there is one version.',
    access: 'operator',
    params: decided,
    result: Claim,
  },
  'claim.freeze': {
    summary: 'Holds a claim and what depends on it, and voids its approval.',
    access: 'operator',
    params: decided,
    result: Claim,
  },
  'claim.unfreeze': {
    summary: 'Lifts a manual freeze. Only an independent `verified` vote lifts that of an equivocation.',
    access: 'operator',
    params: decided,
    result: Claim,
  },
  'claim.reject': {
    summary: 'Rejects a claim, which ends its task.',
    access: 'operator',
    params: decided,
    result: Claim,
  },
  'claim.review': {
    summary: 'Starts afresh each reviewer that could not start, or that gave no verdict.',
    access: 'operator',
    params: one,
    result: z.object({ reviewers: z.array(z.string()) }),
  },
  'claim.dismiss': {
    summary: 'Ends an open critique, a failed check included, with a reason.',
    access: 'operator',
    params: one.extend({ critique: Name, reason: Text }),
    result: Claim,
  },
} satisfies Methods
