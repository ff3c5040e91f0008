import { isAuthor, type ClaimRecord, type EquivocationRecord, type VoteRecord } from './claim.ts'
import { correlated } from './participant.ts'

export function openEquivocation(claim: ClaimRecord): EquivocationRecord | undefined {
  return claim.equivocations.find(({ lifted_by }) => lifted_by === null)
}

function lapse(claim: ClaimRecord, vote: VoteRecord, how: NonNullable<VoteRecord['lapsed']>): void {
  vote.lapsed = how
  for (const critique of claim.critiques) {
    if (critique.ended?.vote === vote.id) critique.ended = null
  }
  for (const equivocation of claim.equivocations) {
    if (equivocation.lifted_by === vote.id) equivocation.lifted_by = null
  }
}

function verify(claim: ClaimRecord, vote: VoteRecord): void {
  for (const critique of claim.critiques) {
    if (critique.ended || critique.sender.origin !== vote.sender.origin) continue
    critique.ended = { how: 'verified', vote: vote.id, reason: vote.reason, at: vote.at }
  }
  if (isAuthor(claim, vote.sender)) return
  for (const equivocation of claim.equivocations) {
    if (!correlated(equivocation.votes[0].sender, vote.sender)) equivocation.lifted_by ??= vote.id
  }
}

/** Adds a vote, comparing it with all that its sender has signed about the same digest. */
export function castVote(claim: ClaimRecord, vote: VoteRecord, changesMind: boolean): void {
  const sameOrigin = ({ sender }: VoteRecord) => sender.origin === vote.sender.origin
  const earlier = claim.votes.filter(
    ({ sender, digest, lapsed }) => sender.id === vote.sender.id && digest === vote.digest && !lapsed,
  )
  claim.votes.push(vote)
  if (claim.equivocations.some(({ votes }) => sameOrigin(votes[0]))) return lapse(claim, vote, 'revoked')

  // A change of mind counts only against the votes whose every recipient is told of it.
  for (const old of changesMind ? earlier : []) {
    if (old.recipients.every((id) => vote.recipients.includes(id))) lapse(claim, old, 'superseded')
  }
  const contradicted = earlier.find(({ lapsed, verdict }) => !lapsed && verdict !== vote.verdict)
  if (contradicted) {
    for (const own of claim.votes.filter(sameOrigin)) lapse(claim, own, 'revoked')
    claim.equivocations.push({
      votes: [contradicted, vote],
      after_commit: claim.end !== null,
      lifted_by: null,
    })
  } else if (vote.verdict === 'verified') {
    verify(claim, vote)
  }
  if (openEquivocation(claim)) claim.approved = false
}
