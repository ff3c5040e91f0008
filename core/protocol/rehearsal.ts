import type { Envelope, Rejection } from '../api/messages.ts'
import type { Speech } from '../api/speech.ts'
import type { ClaimRecord } from './claim.ts'
import { everyoneInvolved, subjectOf } from './envelope.ts'
import { ledgerReducer, receive, type LedgerEvent } from './ledger.ts'
import { BUILT_IN, type Participant } from './participant.ts'

const CLAIM = 'c1'

/** One claim in a scratch ledger, under the real guards and reducer. Sending and arriving are separate steps. */
export class Rehearsal {
  readonly ledger = ledgerReducer.initial()
  readonly #numbers = new Map<string, number>()
  #sent = 0
  #seq = 0

  constructor() {
    for (const participant of BUILT_IN.values()) this.join(participant)
  }

  get claim(): ClaimRecord {
    const claim = this.ledger.claims.get(CLAIM)
    if (!claim) throw new Error('Nothing has been proposed.')
    return claim
  }

  join(participant: Pick<Participant, 'id' | 'roles'> & Partial<Participant>): void {
    const { id } = participant
    const alone = { name: id, origin: id, agent: null, model: null, assigned: null }
    this.#apply({ type: 'participant.joined', participant: { ...alone, ...participant }, public_key: '' })
  }

  /** Addresses a message to the claim as it is now. */
  compose(sender: string, speech: Speech, to?: string[]): Envelope {
    const claim = this.ledger.claims.get(CLAIM)
    const subject =
      speech.kind === 'propose'
        ? { claim: CLAIM, version: (claim?.current.version ?? 0) + 1, digest: speech.body.evidence.digest }
        : subjectOf(this.claim)
    const number = (this.#numbers.get(sender) ?? 0) + 1
    this.#numbers.set(sender, number)
    const recipients = to ?? everyoneInvolved(claim, sender)
    return {
      id: `m${++this.#sent}`,
      sender,
      number,
      recipients,
      ...subject,
      basis: [],
      signature: '',
      ...speech,
    }
  }

  deliver(envelope: Envelope): Rejection | 'admitted' | 'repeated' {
    const [event] = receive(this.ledger, envelope)
    if (!event) return 'repeated'
    this.#apply(event)
    return event.rejected ?? 'admitted'
  }

  /** A pane reads all that is waiting for it. */
  read(recipient: string): void {
    const messages = [...(this.ledger.members.get(recipient)?.waiting ?? [])]
    this.#apply({ type: 'messages.arrived', recipient, messages })
  }

  #apply(event: LedgerEvent): void {
    this.#seq += 1
    ledgerReducer.apply(this.ledger, { ...event, seq: this.#seq, at: this.#seq })
  }
}
