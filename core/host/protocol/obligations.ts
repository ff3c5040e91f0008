import { Refusal } from '../../api/refusal.ts'
import { OPERATOR_ID, partyOf, type Participant } from '../../protocol/participant.ts'
import type { Kernel } from '../kernel.ts'
import { MAX_OPEN_COMMITMENTS, type Commitments } from './commitments.ts'
import type { Messages } from './messages.ts'

/** Serves the speech acts that make, complete and pass on commitments, and the developer's say over them. */
export function serveObligations(kernel: Kernel, messages: Messages, commitments: Commitments): void {
  const { participants } = messages
  const party = (name: string) => partyOf(participants.named(name))
  const about = (sender: Participant, claim?: string) =>
    claim === undefined ? undefined : messages.subject(sender, claim)
  const open = (id: string) => {
    const commitment = commitments.require(id)
    if (commitment.end) throw new Refusal(`${id} is ${commitment.end.state} already.`)
    return commitment
  }
  const owned = (sender: Participant, id: string) => {
    const commitment = open(id)
    if (commitment.key !== null) {
      throw new Refusal(`Flock ends ${id} itself, once its condition holds: ${commitment.condition}`)
    }
    if (sender.id === commitment.owner.id || sender.id === OPERATOR_ID) return commitment
    throw new Refusal(`${id} belongs to ${commitment.owner.name}, and ${sender.name} cannot speak for it.`)
  }

  kernel.router.serve({
    'commitment.list': ({ all }) =>
      [...(all ? commitments.state.all.values() : commitments.state.open)].map(commitments.row),
    'commitment.take': ({ claim, reassign_to, waits_for, ...terms }, { caller }) => {
      const sender = participants.of(caller)
      if ((terms.recovery === 'reassign') !== (reassign_to !== undefined)) {
        throw new Refusal('The rule `reassign` and the participant to reassign to go together.')
      }
      if (commitments.state.open.size >= MAX_OPEN_COMMITMENTS) {
        throw new Refusal(`${MAX_OPEN_COMMITMENTS} commitments are open already. Complete or cancel some.`)
      }
      const others = { waits_for: waits_for.map(party), reassign_to: reassign_to ? party(reassign_to) : null }
      messages.send(
        sender,
        { kind: 'commit', body: { act: 'take', ...terms } },
        {
          subject: about(sender, claim),
          to: [OPERATOR_ID, ...waits_for],
        },
      )
      return commitments.add({ ...terms, ...others, key: null, owner: partyOf(sender), claim: claim ?? null })
    },
    'commitment.satisfy': ({ commitment: id }, { caller }) => {
      const sender = participants.of(caller)
      const commitment = owned(sender, id)
      messages.send(
        sender,
        { kind: 'commit', body: { act: 'satisfy', commitment: id } },
        { to: [OPERATOR_ID] },
      )
      commitments.end(commitment, 'satisfied')
      return commitments.row(commitment)
    },
    'commitment.handoff': ({ to, claim, ...body }, { caller }) => {
      const sender = participants.of(caller)
      const commitment = body.commitment === undefined ? undefined : owned(sender, body.commitment)
      if (!commitment && !claim && !body.task && body.slots.length === 0 && body.payload === undefined) {
        throw new Refusal('Say what you hand off: a commitment, a claim, a task, slots or a payload.')
      }
      const { id } = messages.send(
        sender,
        { kind: 'handoff', body },
        { subject: about(sender, claim), to: [to] },
      )
      if (commitment) commitments.renew(commitment, { owner: party(to) })
      return { id }
    },
    'commitment.extend': ({ commitment: id, deadline_ms }) => {
      commitments.renew(open(id), { deadline_ms })
      return commitments.row(commitments.require(id))
    },
    'commitment.cancel': ({ commitment: id }) => {
      commitments.end(open(id), 'cancelled')
      return commitments.row(commitments.require(id))
    },
  })
}
