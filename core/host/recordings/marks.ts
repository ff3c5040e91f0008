import type { Claim } from '../../api/claims.ts'
import type { Mark } from '../../api/recordings.ts'
import { VERDICT_TONES, type Speech } from '../../api/speech.ts'
import type { Ledger } from '../../protocol/ledger.ts'

type Look = Pick<Mark, 'kind' | 'tone' | 'text'>

function lookOf({ kind, body }: Speech, sender: string, subject: string): Look | undefined {
  switch (kind) {
    case 'propose':
      return { kind: 'claim', tone: 'accent', text: `${sender} proposed ${subject}` }
    case 'vote': {
      const text = body.check
        ? `The check passed on ${subject}`
        : `${sender} voted ${body.verdict} on ${subject}`
      return { kind: 'vote', tone: VERDICT_TONES[body.verdict], text }
    }
    case 'critique': {
      const text = body.check ? `The check failed on ${subject}` : `${sender} objected to ${subject}`
      return body.severity === 'major' ? { kind: 'vote', tone: 'red', text } : undefined
    }
    case 'commit':
      return body.act === 'land' ? { kind: 'landing', tone: 'green', text: `${subject} landed` } : undefined
    case 'decide':
      if (body.decision === 'freeze') return { kind: 'freeze', tone: 'red', text: `${subject} was frozen` }
      if (body.decision === 'unfreeze')
        return { kind: 'freeze', tone: 'amber', text: `${subject} was unfrozen` }
      if (body.decision === 'approve')
        return { kind: 'approval', tone: 'green', text: `${subject} was approved` }
      if (body.decision === 'reject')
        return { kind: 'rejection', tone: 'red', text: `${subject} was rejected` }
  }
  return undefined
}

/** The moments in the life of a claim that the timeline marks. */
export function marksOf(claim: Claim, ledger: Ledger): Mark[] {
  const subject = `${claim.task} (${claim.id})`
  const said = (ledger.claims.get(claim.id)?.messages ?? []).flatMap((id) => {
    const message = ledger.messages.get(id)
    if (!message || message.rejected) return []
    const name = ledger.members.get(message.sender)?.participant.name ?? message.sender
    const look = lookOf(message as Speech, name, subject)
    return look ? { ...look, at: message.at, claim: claim.id, pane: message.sender } : []
  })
  const caught = claim.equivocations.map(({ sender, votes }): Mark => {
    const text = `${subject} was frozen: ${sender.name} contradicted itself`
    return { kind: 'freeze', tone: 'red', text, at: votes[1].at, claim: claim.id, pane: sender.id }
  })
  return [...said, ...caught]
}
