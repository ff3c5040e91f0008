import { isDeepStrictEqual } from 'node:util'
import { checkMessageSize } from '../../api/bounded-json.ts'
import { describeCritiqueHold } from '../../api/claims.ts'
import type { ReadExcerpt } from '../../api/excerpts.ts'
import { MAX_INBOX, type Envelope, type Message } from '../../api/messages.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Speech } from '../../api/speech.ts'
import { everyoneInvolved, messageRow, signedText, subjectOf, type Subject } from '../../protocol/envelope.ts'
import { ledgerReducer, receive, type Ledger, type LedgerEvent } from '../../protocol/ledger.ts'
import { INTEGRATOR_ID, OPERATOR_ID, type Participant } from '../../protocol/participant.ts'
import { freezeOf } from '../../protocol/standing.ts'
import type { Projection } from '../../api/reducer.ts'
import { Signers } from '../../store/signers.ts'
import type { Caller } from '../caller.ts'
import type { Kernel } from '../kernel.ts'
import type { Participants } from './participants.ts'

export interface Address {
  subject?: Subject
  /** Names of participants. For a message about a claim, everyone involved by default. */
  to?: string[]
  basis?: string[]
}

const NO_SUBJECT: Subject = { claim: null, version: null, digest: null }

/** The one way into the ledger: numbers, signs, guards and logs each message, and hands it to its recipients. */
export class Messages {
  readonly participants: Participants
  readonly ledger: Ledger
  readonly on: Projection<Ledger, LedgerEvent>['on']
  readonly #record: Projection<Ledger, LedgerEvent>['record']
  readonly #signers: Signers
  readonly #readExcerpt: ReadExcerpt

  constructor(kernel: Kernel, participants: Participants) {
    this.participants = participants
    ;({ state: this.ledger, on: this.on, record: this.#record } = kernel.journal.project(ledgerReducer))
    this.#readExcerpt = kernel.excerpts.read
    this.#signers = new Signers(kernel.database, kernel.backlog)
    kernel.router.serve({
      'message.inbox': ({ all }, { caller }) => this.#inbox(participants.of(caller).id, all),
      'message.critique': ({ claim, digest, to, ...body }, { caller }) => {
        const sender = participants.of(caller)
        const subject = this.subject(sender, claim, digest)
        const isMajor = body.severity === 'major'
        const marker = isMajor && sender.id === OPERATOR_ID && { ends_on_approval: true as const }
        const { id } = this.send(sender, { kind: 'critique', body: { ...body, ...marker } }, { subject, to })
        const record = this.ledger.claims.get(claim)
        const freeze = isMajor && record && freezeOf(record)
        return { id, ...(freeze && { held: `${claim} is frozen. ${describeCritiqueHold(freeze)}` }) }
      },
      'message.vote': ({ claim, digest, to, ...body }, { caller }) => {
        const sender = participants.of(caller)
        const subject = this.subject(sender, claim, digest)
        // The developer, speaking to everyone, can only be changing their mind.
        if (sender.id === OPERATOR_ID && !to) {
          body.supersedes ??= this.ledger.claims
            .get(claim)
            ?.votes.findLast((vote) => vote.sender.id === sender.id && vote.digest === subject.digest)?.id
        }
        return { id: this.send(sender, { kind: 'vote', body }, { subject, to }).id }
      },
    })
  }

  /** The version that a sender means: the one it names, the one it was given to review, or the current one. */
  subject(sender: Participant, id: string, digest?: string): Subject {
    const claim = this.ledger.claims.get(id)
    if (!claim) return { ...NO_SUBJECT, claim: id }
    const given = sender.assigned?.claim === id ? claim.versions[sender.assigned.version - 1] : undefined
    if (!given || digest !== undefined) return subjectOf(claim, digest)
    return { claim: id, version: given.version, digest: given.digest }
  }

  observe(caller: Caller, observation: unknown): Envelope {
    return this.send(this.participants.of(caller), { kind: 'observe', body: { observation } })
  }

  /** Puts news from Flock in a pane's inbox. */
  tell(pane: string, notice: string): void {
    const speech = { kind: 'observe', body: { observation: { notice } } } as const
    this.send(this.participants.named(INTEGRATOR_ID), speech, { to: [pane] })
  }

  /** A message that the guards reject is logged all the same, and then refused. */
  send(
    sender: Participant,
    speech: Speech,
    { subject = NO_SUBJECT, to, basis = [] }: Address = {},
  ): Envelope {
    checkMessageSize(speech.body)
    const everyone =
      subject.claim === null ? [] : everyoneInvolved(this.ledger.claims.get(subject.claim), sender.id)
    // Those who are known already need not be looked up: their panes may be long gone.
    const named = (to?.length ? to : everyone.filter((id) => !this.ledger.members.has(id))).map((name) =>
      this.participants.named(name),
    )
    for (const participant of [sender, ...named]) this.#join(participant)
    const recipients = to?.length ? [...new Set(named.map(({ id }) => id))] : everyone

    const unsigned = {
      ...this.#signers.next(sender.id),
      sender: sender.id,
      recipients,
      ...subject,
      basis,
      ...speech,
    }
    const envelope = { ...unsigned, signature: this.#signers.sign(sender.id, signedText(unsigned)) }
    const events = receive(this.ledger, envelope)
    this.#record(...events)
    if (events[0]?.rejected) throw new Refusal(events[0].rejected.why)
    return envelope
  }

  /** Notes that a pane now has the messages that were waiting for it: the first, or those about one claim. */
  handOver(recipient: string, claim?: string): string[] {
    const messages = [...(this.ledger.members.get(recipient)?.waiting ?? [])]
      .filter((id) => claim === undefined || this.ledger.messages.get(id)?.claim === claim)
      .slice(0, MAX_INBOX)
    if (messages.length > 0) this.#record({ type: 'messages.arrived', recipient, messages })
    return messages
  }

  #inbox(recipient: string, all: boolean): Message[] {
    const fresh = this.handOver(recipient)
    // Nothing ever waits for the developer, who receives at once.
    const ids =
      all || recipient === OPERATOR_ID ? (this.ledger.members.get(recipient)?.received ?? []) : fresh
    return ids
      .slice(-MAX_INBOX)
      .flatMap((id) => this.ledger.messages.get(id) ?? [])
      .map((message) => messageRow(this.ledger, message, this.#readExcerpt))
  }

  #join(participant: Participant): void {
    if (isDeepStrictEqual(this.ledger.members.get(participant.id)?.participant, participant)) return
    this.#record({
      type: 'participant.joined',
      participant,
      public_key: this.#signers.publicKey(participant.id),
    })
  }
}
