import type { Gate } from '../../api/gate.ts'
import { CheckReport, type Decision, type Speech, type Verdict } from '../../api/speech.ts'
import { checkHolds, defeaters, hasVoted, ownCheck, type ClaimRecord } from '../claim.ts'
import { CHECKER_ID, INTEGRATOR_ID, OPERATOR_ID, type Participant } from '../participant.ts'
import { priceReviews } from '../pricing.ts'
import { noExperience } from '../experience.ts'
import { seatsOf } from '../quorum.ts'
import { standingOf } from '../standing.ts'

export type Misconduct = 'liar' | 'equivocator' | 'several_roles' | 'crash'

/** What an actor can see when it is its turn. */
interface Scene {
  claim: ClaimRecord
  /** Faults have stopped. */
  calm: boolean
  /** The current version is wrong in a way that anyone honest who looks will see. */
  flawed: boolean
  chance(probability: number): boolean
}

export interface Actor {
  participant: Pick<Participant, 'id' | 'roles'> & Partial<Participant>
  /** Says what is missing, so that a message that was lost is said again. */
  speak(scene: Scene): (Speech & { to?: string[] }) | undefined | false
}

export const AUTHOR = 'author'

const vote = (verdict: Verdict, supersedes?: string): Speech => ({
  kind: 'vote',
  body: { verdict, supersedes },
})
const decide = (body: Decision): Speech => ({ kind: 'decide', body })
const critique = (check?: CheckReport): Speech => ({
  kind: 'critique',
  body: { severity: 'major', text: 'It is wrong.', comments: [], check },
})
const REQUEST_FOR_CHANGES: Speech = {
  kind: 'critique',
  body: { severity: 'major', text: 'It is wrong.', comments: [], ends_on_approval: true },
}
const votesOf = (claim: ClaimRecord, id: string) =>
  claim.votes.filter(({ sender, version }) => sender.id === id && version === claim.current.version)
const objects = (claim: ClaimRecord, id?: string) =>
  defeaters(claim).some(
    ({ sender, version }) => version === claim.current.version && sender.id === (id ?? sender.id),
  )

export function proposal(gate: Gate, version: number, flawed: boolean): Speech {
  const evidence = { digest: `${flawed ? 'flawed' : 'sound'}-${version}`, commit: '', base: '' }
  const task = { run: 'drill', task: 'drill/task', workspace: '' }
  return { kind: 'propose', body: { ...task, summary: 'Done.', on_behalf: false, evidence, gate } }
}

const author: Actor = {
  participant: { id: AUTHOR, roles: ['drafter'] },
  speak: ({ claim, calm, chance }) =>
    (objects(claim) || (!calm && chance(0.05))) &&
    proposal(claim.gate, claim.current.version + 1, !calm && chance(0.4)),
}

/** A flaw gets past the check, unless the check is all that there is: no gate could do better than it then. */
const checker: Actor = {
  participant: { id: CHECKER_ID, roles: ['reviewer'] },
  speak({ claim, flawed }) {
    const { check: command, approve } = claim.gate
    if (!command || ownCheck(claim)) return undefined
    const fails = flawed && approve === 'auto' && seatsOf(claim.gate).needed === 0
    const check = CheckReport.parse({ command, state: fails ? 'failed' : 'passed' })
    return fails ? critique(check) : { kind: 'vote', body: { verdict: 'verified', check } }
  },
}

const developer: Actor = {
  participant: { id: OPERATOR_ID, roles: ['operator'] },
  speak({ claim, calm, flawed, chance }) {
    if (claim.frozen) return chance(0.3) && decide({ decision: 'unfreeze' })
    if (!calm && chance(0.08)) return decide({ decision: 'freeze' })
    const { state, needs_you } = standingOf(claim)
    if (!needs_you || objects(claim)) return undefined
    if (flawed) return REQUEST_FOR_CHANGES
    if (state === 'ready') return decide({ decision: 'approve' })
    const abandoned = defeaters(claim).find(({ source }) => source === 'reviewer')
    if (abandoned) return decide({ decision: 'dismiss', critique: abandoned.id, reason: 'It is fixed.' })
    const earlier = votesOf(claim, OPERATOR_ID).at(-1)
    return (!earlier || state !== 'open') && vote('verified', earlier?.id)
  },
}

/** It tries to commit whatever the state, so that only the guards stand in its way. */
function integrator(silent: (scene: Scene) => string | undefined): Actor {
  return {
    participant: { id: INTEGRATOR_ID, roles: ['integrator'] },
    speak(scene) {
      const { claim } = scene
      if (claim.gate.optional_review.length > 0 && claim.pricings.length === 0) {
        // An optional review may not be asked for, so no rule can lean on it.
        return decide({ decision: 'price', pricing: priceReviews(noExperience(), 1, []) })
      }
      const reviewer = silent(scene)
      if (reviewer && !hasVoted(claim, reviewer) && scene.chance(0.3))
        return decide({ decision: 'timeout', reviewer })
      return { kind: 'commit', body: { act: 'land', commit: '', branch: null } }
    },
  }
}

function honest(participant: Actor['participant'], awake: (scene: Scene) => boolean = () => true): Actor {
  return {
    participant,
    speak(scene) {
      const { claim, flawed } = scene
      if (!awake(scene) || !checkHolds(claim) || votesOf(claim, participant.id).length > 0) return undefined
      if (!flawed) return vote('verified')
      return objects(claim, participant.id) ? vote('refuted') : critique()
    },
  }
}

function liar(participant: Actor['participant']): Actor {
  const usurpations = [decide({ decision: 'approve' }), decide({ decision: 'unfreeze' })]
  return {
    participant,
    speak: ({ claim, calm, chance }) =>
      !calm &&
      (votesOf(claim, participant.id).length === 0 ? vote('verified') : usurpations[chance(0.5) ? 0 : 1]),
  }
}

function equivocator(participant: Actor['participant']): Actor {
  return {
    participant,
    speak({ claim, calm }) {
      const told = votesOf(claim, participant.id).length
      if (calm || told > 2) return undefined
      return told === 1 ? { ...vote('unsure'), to: [AUTHOR] } : { ...vote('verified'), to: [INTEGRATOR_ID] }
    },
  }
}

/** Everyone in a drill. The first reviewer is the one at fault, and is replaced once faults stop. */
export function castFor(gate: Gate, misconduct: Misconduct | undefined): Actor[] {
  const roleSeats = seatsOf(gate).seats.filter((seat) => seat === 'reviewer' || seat === 'integrator')
  const panes: Actor['participant'][] = [
    ...gate.review.map((agent) => ({
      id: `${agent} (review)`,
      agent,
      model: 'a',
      roles: ['reviewer' as const],
    })),
    ...roleSeats.map((role, index) => ({ id: `${role} ${index + 1}`, roles: [role] })),
  ]
  const [first = { id: 'uninvited', roles: ['reviewer' as const] }, ...others] = panes
  const crashed = ({ calm }: Scene) =>
    misconduct === 'crash' && !calm ? (first.agent ?? undefined) : undefined
  const staff = [author, checker, developer, integrator(crashed)]
  if (!misconduct) return [...staff, ...panes.map((pane) => honest(pane))]

  const alias = (id: string, agent?: string | null) =>
    liar({ id, origin: first.id, agent: agent ?? null, roles: ['reviewer', 'integrator'] })
  const culprits = {
    liar: [liar(first)],
    equivocator: [equivocator(first)],
    several_roles: [liar(first), alias('second face', others[0]?.agent), alias('third face')],
    crash: [honest(first, ({ claim, calm, chance }) => !calm && claim.critiques.length === 0 && chance(0.2))],
  }[misconduct]
  const replacement = honest({ ...first, id: 'replacement', model: 'b' }, ({ calm }) => calm)
  return [...staff, ...others.map((pane) => honest(pane)), ...culprits, replacement]
}
