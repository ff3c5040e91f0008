import type { Claim, ClaimState, Vote } from '../api/claims.ts'
import { readNoExcerpt } from '../api/excerpts.ts'
import { isAuthor, standingVotes, taskName, type ClaimRecord, type VoteRecord } from './claim.ts'
import type { Ledger } from './ledger.ts'
import { restoreOutput, restoreSummary } from './message-excerpts.ts'
import { partyIn } from './party.ts'
import { independentGroups, partyOf } from './participant.ts'
import { quorumOf } from './quorum.ts'
import { freezeOf, obstacleToCommit, standingOf } from './standing.ts'

const LIGHTS: Record<ClaimState, Claim['light']> = {
  committed: 'green',
  ready: 'green',
  open: 'amber',
  disputed: 'amber',
  blocked: 'red',
  frozen: 'red',
  rejected: 'red',
}

function voteRows(ledger: Ledger, claim: ClaimRecord): (vote: VoteRecord) => Vote {
  const repeats = new Set(
    independentGroups(standingVotes(claim)).flatMap((group) =>
      group.filter((vote) => vote !== group.find(({ verdict }) => verdict === vote.verdict)),
    ),
  )
  const standing = (vote: VoteRecord): Vote['standing'] => {
    if (vote.lapsed) return vote.lapsed
    if (vote.version !== claim.current.version) return 'stale'
    if (isAuthor(claim, vote.sender)) return 'author'
    return repeats.has(vote) ? 'correlated' : 'counted'
  }
  return (vote) => ({
    id: vote.id,
    sender: partyOf(vote.sender),
    version: vote.version,
    at: vote.at,
    verdict: vote.verdict,
    reason: vote.reason,
    recipients: vote.recipients.map((id) => partyIn(ledger, id)),
    standing: standing(vote),
  })
}

function landingOf(claim: ClaimRecord): Claim['landing'] {
  if (claim.end?.state === 'committed') return { ...claim.end, state: 'landed' }
  if (obstacleToCommit(claim)) return null
  return claim.deferred ? { state: 'held', why: claim.deferred } : { state: 'landing' }
}

/** A claim as its card shows it. The row shares nothing that the ledger will change. */
export function claimRow(ledger: Ledger, claim: ClaimRecord, read = readNoExcerpt): Claim {
  const { id, run, workspace, gate, approved, revising, updated_at } = claim
  const standing = standingOf(claim)
  const freeze = claim.end?.state === 'rejected' ? null : freezeOf(claim)
  const voteRow = voteRows(ledger, claim)
  return {
    id,
    run,
    task: taskName(claim),
    task_id: claim.task,
    workspace,
    ...standing,
    light: freeze ? 'red' : LIGHTS[standing.state],
    ...restoreSummary(claim.current, read),
    updated_at,
    versions: claim.versions.map((version) => restoreSummary(version, read)),
    gate,
    checks: claim.checks.map((check) => restoreOutput(check, read)),
    votes: claim.votes.map(voteRow),
    critiques: claim.critiques.map((critique) => ({
      ...critique,
      sender: partyOf(critique.sender),
    })),
    quorum: quorumOf(claim),
    pricings: [...claim.pricings],
    approved,
    freeze,
    equivocations: claim.equivocations.map(({ votes: [first, second], after_commit, lifted_by }) => ({
      sender: partyOf(first.sender),
      votes: [voteRow(first), voteRow(second)],
      after_commit,
      lifted_by,
      also_voted_on: [...(ledger.by_voter.get(first.sender.origin) ?? [])].filter((other) => other !== id),
    })),
    revising,
    withdrawn: claim.end?.state === 'rejected' && claim.end.withdrawn,
    landing: landingOf(claim),
  }
}
