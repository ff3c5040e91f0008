import type { ClaimTrace } from '../api/claims.ts'
import { readNoExcerpt } from '../api/excerpts.ts'
import type { Decision } from '../api/speech.ts'
import { agree, beliefsAbout } from './belief.ts'
import { standingVotes, type ClaimRecord } from './claim.ts'
import { messageRow } from './envelope.ts'
import type { Ledger } from './ledger.ts'
import { partyIn } from './party.ts'
import { standingOf } from './standing.ts'
import { applyToClaim, openClaim, type Admitted } from './transitions.ts'

/** The messages on which a commit rests: the checks, the votes and the developer's last word. */
export function basisOfCommit(ledger: Ledger, claim: ClaimRecord): string[] {
  const approves = (id: string) => {
    const message = ledger.messages.get(id)
    return (
      message?.kind === 'decide' && !message.rejected && (message.body as Decision).decision === 'approve'
    )
  }
  const approval = claim.approved ? claim.messages.findLast(approves) : undefined
  const checks = claim.checks.filter(({ version }) => version === claim.current.version)
  return [...[...checks, ...standingVotes(claim)].map(({ id }) => id), ...(approval ? [approval] : [])]
}

/** Replays a claim from its first message, noting the state in which each one left it. */
export function traceOf(ledger: Ledger, claim: ClaimRecord, read = readNoExcerpt): ClaimTrace {
  const steps: ClaimTrace['steps'] = []
  const parties = new Set<string>()
  let replayed: ClaimRecord | undefined
  for (const message of claim.messages.flatMap((id) => ledger.messages.get(id) ?? [])) {
    const admitted = { ...message, sender: ledger.members.get(message.sender)?.participant } as Admitted
    if (!replayed && admitted.kind === 'propose') replayed = openClaim(claim.id, admitted.body, admitted)
    else if (replayed && !message.rejected) applyToClaim(replayed, admitted)
    if (!replayed) continue
    const { state, why } = standingOf(replayed)
    steps.push({ message: messageRow(ledger, message, read), state, why })
    for (const id of [message.sender, ...message.recipients]) parties.add(id)
  }
  const beliefs = beliefsAbout(ledger, claim)
  return {
    participants: [...parties].map((id) => partyIn(ledger, id)),
    steps,
    beliefs,
    agreement: agree(beliefs),
  }
}
