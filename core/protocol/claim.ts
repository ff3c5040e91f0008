import { endsOnApproval, type Check, type ClaimVersion, type Critique } from '../api/claims.ts'
import type { Gate } from '../api/gate.ts'
import type { Pricing, Verdict } from '../api/speech.ts'
import { OPERATOR_ID, type Participant } from './participant.ts'

export interface VoteRecord {
  id: string
  sender: Participant
  recipients: string[]
  version: number
  digest: string
  verdict: Verdict
  reason: string | null
  at: number
  lapsed: 'superseded' | 'revoked' | null
}

export interface CritiqueRecord extends Omit<Critique, 'sender'> {
  sender: Participant
}

export interface EquivocationRecord {
  votes: [VoteRecord, VoteRecord]
  after_commit: boolean
  lifted_by: string | null
}

/** All that has been said about a claim. Its state is derived from this, in standing.ts. */
export interface ClaimRecord {
  id: string
  run: string
  task: string
  workspace: string
  gate: Gate
  current: ClaimVersion
  versions: ClaimVersion[]
  /** The origins of all who have proposed a version. */
  authors: Set<string>
  /** Everyone who has sent or been sent a message about it. */
  parties: Set<string>
  messages: string[]
  /** How many of those, after the first, the guards let through. */
  admitted: number
  checks: Check[]
  votes: VoteRecord[]
  critiques: CritiqueRecord[]
  equivocations: EquivocationRecord[]
  frozen: { reason: string; at: number } | null
  approved: boolean
  /** The reviewers of the current version whose silence the timeout rule has turned into approval. */
  timeouts: string[]
  pricings: Pricing[]
  revising: boolean
  deferred: string | null
  end:
    | { state: 'committed'; commit: string; branch: string | null; at: number }
    | { state: 'rejected'; reason: string | null; withdrawn: boolean }
    | null
  updated_at: number
}

/** The operator may judge its own work. No one else may. */
export function isAuthor(claim: ClaimRecord, { origin }: Participant): boolean {
  return origin !== OPERATOR_ID && claim.authors.has(origin)
}

/** The votes that have a say on the current version, oldest first. */
export function standingVotes(claim: ClaimRecord): VoteRecord[] {
  return claim.votes.filter(
    ({ version, lapsed, sender }) => version === claim.current.version && !lapsed && !isAuthor(claim, sender),
  )
}

/** The open major critiques. */
export function defeaters(claim: ClaimRecord): CritiqueRecord[] {
  return claim.critiques.filter(({ severity, ended }) => severity === 'major' && !ended)
}

/** The operator's open requests for changes to earlier versions, which approving the current version ends. */
export function listRevisedRequests(claim: ClaimRecord): CritiqueRecord[] {
  return claim.critiques.filter((critique) => endsOnApproval(critique, claim.current.version))
}

export function hasVoted(claim: ClaimRecord, agent: string): boolean {
  return claim.votes.some(
    ({ version, sender }) =>
      version === claim.current.version && sender.agent === agent && !isAuthor(claim, sender),
  )
}

export function ownCheck(claim: ClaimRecord): Check | undefined {
  return claim.checks.findLast(({ version, stage }) => version === claim.current.version && stage === 'claim')
}

export function checkHolds(claim: ClaimRecord): boolean {
  const check = ownCheck(claim)
  return !claim.gate.check || check?.state === 'passed' || check?.dismissed === true
}

/** A task's id is RUN/NAME. */
export function taskName({ task }: Pick<ClaimRecord, 'task'>): string {
  return task.slice(task.indexOf('/') + 1)
}
