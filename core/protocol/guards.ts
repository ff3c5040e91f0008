import type { Envelope, Rejection } from '../api/messages.ts'
import { describeIssues } from '../api/method.ts'
import { KINDS, Speech, type Decision, type Kind } from '../api/speech.ts'
import { hasVoted, type ClaimRecord } from './claim.ts'
import { openEquivocation } from './equivocation.ts'
import { CHECKER_ID, INTEGRATOR_ID, OPERATOR_ID, type Participant, type Role } from './participant.ts'
import { checkGate } from './quorum.ts'
import { obstacleToCommit, standingOf } from './standing.ts'

/** The most messages that panes may send about one claim, so that a looping agent cannot swamp it. */
export const MAX_MESSAGES_PER_CLAIM = 2000

const MAX_VOTES_PER_VERSION = 10

const EVERY_ROLE: Role[] = ['drafter', 'reviewer', 'integrator', 'operator']
const JUDGES: Role[] = ['reviewer', 'integrator', 'operator']

/** Who may send what. Anything may observe, even a check, which has no role. */
const ROLE_GUARDS: Record<Exclude<Kind, 'observe'>, Role[]> = {
  propose: ['drafter', 'operator'],
  critique: JUDGES,
  vote: JUDGES,
  decide: ['integrator', 'operator'],
  commit: EVERY_ROLE,
  handoff: EVERY_ROLE,
}

export function roleProblem(sender: Participant, kind: Kind): string | undefined {
  if (kind === 'observe' || sender.roles.some((role) => ROLE_GUARDS[kind].includes(role))) return undefined
  const has = sender.roles.length > 0 ? `has the role ${sender.roles.join(' and ')}` : 'has no role'
  return `${sender.name} ${has}, so it may not ${kind}. That takes the role ${ROLE_GUARDS[kind].join(' or ')}.`
}

/** The one participant that may say this, where a role is not enough. */
function soleSpeaker(speech: Speech): string | undefined {
  if ('check' in speech.body && speech.body.check) return CHECKER_ID
  if (speech.kind === 'observe' && speech.body.revising !== undefined) return INTEGRATOR_ID
  if (speech.kind === 'critique' && speech.body.cause) return INTEGRATOR_ID
  if (speech.kind === 'critique' && speech.body.ends_on_approval) return OPERATOR_ID
  if (speech.kind === 'commit' && speech.body.act === 'land') return INTEGRATOR_ID
  if (speech.kind !== 'decide') return undefined
  return ['defer', 'withdraw', 'timeout', 'price'].includes(speech.body.decision)
    ? INTEGRATOR_ID
    : OPERATOR_ID
}

function decisionProblem(claim: ClaimRecord, body: Decision): string | undefined {
  switch (body.decision) {
    case 'approve': {
      const { state, why } = standingOf(claim)
      return state === 'ready'
        ? undefined
        : `${claim.id} is ${state}, and only a ready claim can be approved. ${why}`
    }
    case 'unfreeze':
      if (claim.frozen) return undefined
      if (!openEquivocation(claim)) return `${claim.id} is not frozen.`
      return `${claim.id} cannot be unfrozen. ${standingOf(claim).why} To cast it yourself: flk vote ${claim.id} verified`
    case 'dismiss': {
      const critique = claim.critiques.find(({ id, ended }) => id === body.critique && !ended)
      if (!critique) return `${body.critique} is no open critique of ${claim.id}.`
      return (
        critique.cause &&
        'Conflict markers cannot be dismissed. Remove them or, for a fixture that needs them, commit the git attribute conflict-marker-size first.'
      )
    }
    case 'timeout':
      if (claim.gate.review_timeout_ms === undefined)
        return 'Silence is not approval: there is no timeout rule.'
      if (claim.timeouts.includes(body.reviewer)) return `${body.reviewer} has timed out already.`
      if (claim.gate.review.includes(body.reviewer) && !hasVoted(claim, body.reviewer)) return undefined
      return `${body.reviewer} is no silent reviewer of ${claim.id}.`
    default:
      return undefined
  }
}

function stateProblem(claim: ClaimRecord, speech: Speech, sender: Participant): string | undefined {
  if (speech.kind === 'decide') return decisionProblem(claim, speech.body)
  if (speech.kind === 'commit' && speech.body.act === 'land') return obstacleToCommit(claim)
  if (speech.kind !== 'vote') return undefined
  const { supersedes, verdict } = speech.body
  const own = claim.votes.filter((vote) => vote.sender.id === sender.id)
  // The limit is on each verdict, so that it cannot hide an equivocation.
  const repeats = own.filter((vote) => vote.version === claim.current.version && vote.verdict === verdict)
  if (repeats.length >= MAX_VOTES_PER_VERSION && sender.id !== OPERATOR_ID) {
    return `You have voted ${verdict} on this version ${repeats.length} times. Once is enough.`
  }
  if (supersedes === undefined || own.some(({ id }) => id === supersedes)) return undefined
  return `${supersedes} is no vote of yours on ${claim.id}, so you cannot supersede it.`
}

function staleness(claim: ClaimRecord, { version, digest }: Envelope): string | undefined {
  if (version === claim.current.version && digest === claim.current.digest) return undefined
  const now = `${claim.id} is at version ${claim.current.version}, with the digest ${claim.current.digest}.`
  if (digest === null) return `${now} Look at it, then name it with --digest.`
  return version === null
    ? `No version has the digest ${digest}. ${now}`
    : `Version ${version} is stale. ${now}`
}

/** Says why a message may not change shared state, or nothing if it may. */
export function admit(
  envelope: Envelope,
  sender: Participant,
  claim: ClaimRecord | undefined,
): Rejection | undefined {
  const reject = (cause: Rejection['cause'], why: string | undefined) => (why ? { cause, why } : undefined)
  if (!KINDS.some((kind) => kind === envelope.kind)) {
    return reject('grammar', `"${envelope.kind}" is none of the seven kinds: ${KINDS.join(', ')}.`)
  }
  const { data: speech, error } = Speech.safeParse(envelope)
  if (!speech) return reject('grammar', describeIssues(error))

  const sole = soleSpeaker(speech) ?? sender.id
  if (sole !== sender.id) return reject('role', `Only the ${sole} may say that, and ${sender.name} is not.`)
  const forbidden = roleProblem(sender, speech.kind)
  if (forbidden) return reject('role', forbidden)
  const { assigned } = sender
  const elsewhere =
    envelope.claim !== assigned?.claim || (envelope.version ?? assigned.version) !== assigned.version
  if (assigned && envelope.claim !== null && elsewhere) {
    const given = `version ${assigned.version} of ${assigned.claim}`
    return reject('role', `${sender.name} was asked to review ${given}, and nothing else.`)
  }

  if (speech.kind === 'propose') {
    if (envelope.version !== (claim?.current.version ?? 0) + 1) {
      return reject('stale', 'Another version was proposed meanwhile.')
    }
    return reject('state', claim?.end ? `${claim.id} is ${claim.end.state}.` : checkGate(speech.body.gate))
  }
  if (!claim) {
    const free = envelope.claim === null && soleSpeaker(speech) === undefined
    if (free && speech.kind !== 'vote' && speech.kind !== 'critique') return undefined
    return reject('state', `There is no claim "${envelope.claim}".`)
  }
  // Votes are still heard after the commit, which is how a late equivocation is found.
  if (claim.end && !(speech.kind === 'vote' && claim.end.state === 'committed')) {
    return reject('state', `${claim.id} is ${claim.end.state} already.`)
  }
  if (claim.admitted >= MAX_MESSAGES_PER_CLAIM && sender.id !== OPERATOR_ID && !soleSpeaker(speech)) {
    return reject(
      'state',
      `${claim.id} has had ${MAX_MESSAGES_PER_CLAIM} messages, and takes no more from panes.`,
    )
  }
  return reject('stale', staleness(claim, envelope)) ?? reject('state', stateProblem(claim, speech, sender))
}
