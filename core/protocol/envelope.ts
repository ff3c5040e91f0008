import type { ReadExcerpt } from '../api/excerpts.ts'
import { isHookCheck } from '../api/hook-checks.ts'
import type { Envelope, Message } from '../api/messages.ts'
import { Speech, type CheckReport, type Decision } from '../api/speech.ts'
import type { ClaimRecord } from './claim.ts'
import type { Ledger, Logged } from './ledger.ts'
import { restoreEnvelope } from './message-excerpts.ts'
import { partyIn } from './party.ts'
import { CHECKER_ID, INTEGRATOR_ID, OPERATOR_ID } from './participant.ts'
import { gist } from './standing.ts'

/** The shortest start of a digest that names it. */
const MIN_DIGEST_PREFIX = 4

export type Unsigned = Omit<Envelope, 'signature'>
export type Subject = Pick<Envelope, 'claim' | 'version' | 'digest'>

/** What a signature covers. */
export function signedText(envelope: Unsigned): string {
  const { id, sender, number, recipients, kind, claim, version, digest, basis, body } = envelope
  return JSON.stringify([id, sender, number, recipients, kind, claim, version, digest, basis, body])
}

/** The version of a claim that has a digest, or else the current one. */
export function subjectOf(claim: ClaimRecord, digest?: string): Subject {
  const named = (full: string) =>
    digest === undefined || full === digest || (digest.length >= MIN_DIGEST_PREFIX && full.startsWith(digest))
  const found = claim.versions.findLast((version) => named(version.digest))
  return { claim: claim.id, version: found?.version ?? null, digest: found?.digest ?? digest ?? null }
}

/** The recipients of a message about a claim that names none. */
export function everyoneInvolved(claim: ClaimRecord | undefined, sender: string): string[] {
  const involved = new Set([OPERATOR_ID, INTEGRATOR_ID, ...(claim?.parties ?? [])])
  return [...involved].filter((id) => id !== sender && id !== CHECKER_ID)
}

export function describeCheck({ stage, command, state, exit_code, timed_out }: CheckReport): string {
  const where = { claim: '', landing: " once merged with the run's branch", base: ' on the base' }[stage]
  const isHooks = isHookCheck({ command })
  const subject = isHooks ? `The ${command}` : `The check \`${gist(command)}\``
  const failed = timed_out ? 'timed out' : `failed${exit_code === null ? '' : ` with exit code ${exit_code}`}`
  return `${subject} ${{ running: 'started', passed: 'passed', failed }[state]}${isHooks ? '' : where}.`
}

function because(text: string, reason: string | null | undefined): string {
  return reason ? `${text}: ${gist(reason)}` : text
}

function describeDecision(body: Decision): string {
  switch (body.decision) {
    case 'dismiss':
      return because(`dismiss ${body.critique}`, body.reason)
    case 'defer':
      return body.reason === null ? 'take the landing up again' : because('hold the landing', body.reason)
    case 'timeout':
      return `count the silence of ${body.reviewer} as approval, by the timeout rule`
    case 'price':
      return body.pricing.ask ? `ask ${body.pricing.ask} for an optional review` : 'ask for no further review'
    default:
      return because(body.decision, body.reason)
  }
}

function describe(envelope: Unsigned): string {
  const { data: speech } = Speech.safeParse(envelope)
  if (!speech) return ''
  if ('check' in speech.body && speech.body.check) return describeCheck(speech.body.check)
  const { kind, body } = speech
  switch (kind) {
    case 'observe':
      if (body.revising === undefined) return gist(JSON.stringify(body.observation) ?? '')
      return body.revising ? 'the author is revising it' : 'the author is no longer revising it'
    case 'propose':
      return because(
        `version ${envelope.version}${body.on_behalf ? ', proposed by Flock' : ''}`,
        body.summary,
      )
    case 'critique':
      return because(body.severity, body.text || body.comments[0]?.text)
    case 'vote':
      return because(body.verdict + (body.supersedes ? `, in place of ${body.supersedes}` : ''), body.reason)
    case 'decide':
      return describeDecision(body)
    case 'commit':
      if (body.act === 'land') return `land as ${body.commit.slice(0, 12)}`
      return body.act === 'take' ? because('take on', body.condition) : `${body.commitment} is done`
    case 'handoff': {
      const payload = body.payload === undefined ? undefined : JSON.stringify(body.payload)
      return gist([body.commitment, body.task, ...body.slots, payload].filter(Boolean).join(', '))
    }
  }
}

export function messageRow(ledger: Ledger, stored: Logged, read: ReadExcerpt): Message {
  const message = restoreEnvelope(stored, read)
  return { ...message, sender_name: partyIn(ledger, message.sender).name, text: describe(message) }
}
