import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import type { Gate } from '../../api/gate.ts'
import type { Envelope } from '../../api/messages.ts'
import { BUILT_IN } from '../participant.ts'
import { Rehearsal } from '../rehearsal.ts'
import { standingOf } from '../standing.ts'
import { AUTHOR, castFor, proposal, type Actor, type Misconduct } from './cast.ts'
import { Witness } from './witness.ts'

const FAULTY_STEPS = 150
/** Many times what a claim needs once faults have stopped. */
const CALM_STEPS = 3000

export interface Faults {
  misconduct?: Misconduct
  dropped?: boolean
  delayed?: boolean
  repeated?: boolean
  reordered?: boolean
}

export interface Breach {
  /** `safety` and `progress` are the protocol's promises. `flawed_work` lands where the rule itself is too weak. */
  kind: 'safety' | 'progress' | 'flawed_work'
  what: string
}

/** Plays one claim through one seeded schedule of faults, and then of calm. */
export function playSchedule(gate: Gate, faults: Faults, seed: number): Breach | undefined {
  const generator = xoroshiro128plus(seed)
  // Neighbouring seeds start alike.
  generator.jump()
  const random = () => uniformFloat64(generator)
  const below = (count: number) => Math.floor(random() * count)
  const chance = (probability: number) => random() < probability

  const cast = castFor(gate, faults.misconduct)
  const origins = new Map(cast.map(({ participant }) => [participant.id, participant.origin]))
  const witness = new Witness(gate, (sender) => origins.get(sender) ?? sender)
  const stage = new Rehearsal()
  for (const { participant } of cast) if (!BUILT_IN.has(participant.id)) stage.join(participant)
  const opening = stage.compose(AUTHOR, proposal(gate, 1, chance(0.7)))
  stage.deliver(opening)
  witness.hear(opening)

  const { claim } = stage
  const flawed = () => claim.current.digest.startsWith('flawed')
  const inFlight: { envelope: Envelope; due: number; echo?: boolean }[] = []
  const heard = new Set<string>()
  for (let step = 0; step < FAULTY_STEPS + CALM_STEPS; step++) {
    const calm = step >= FAULTY_STEPS
    const strikes = (fault: boolean | undefined) => !calm && fault === true && chance(0.3)

    const { participant, speak } = cast[below(cast.length)] as Actor
    const busy = inFlight.some(({ envelope, echo }) => !echo && envelope.sender === participant.id)
    const said = !busy && speak({ claim, calm, flawed: flawed(), chance })
    if (said) {
      const { to, ...speech } = said
      const envelope = stage.compose(participant.id, speech, to)
      const due = step + (strikes(faults.delayed) ? below(60) : 0)
      if (!strikes(faults.dropped)) inFlight.push({ envelope, due })
      if (strikes(faults.repeated)) inFlight.push({ envelope, due: due + below(30), echo: true })
    }

    const shuffled = faults.reordered && !calm
    const due = inFlight.filter((message) => message.due <= step)
    const next = shuffled ? chance(0.4) && due[below(due.length)] : due[0]
    if (!next) continue
    inFlight.splice(inFlight.indexOf(next), 1)
    if (stage.deliver(next.envelope) !== 'admitted') continue
    if (heard.has(next.envelope.id)) return { kind: 'safety', what: 'a repeated message took effect twice' }
    heard.add(next.envelope.id)
    if (claim.end) {
      const objection = witness.objection()
      if (objection) return { kind: 'safety', what: objection }
      return flawed() ? { kind: 'flawed_work', what: 'flawed work landed' } : undefined
    }
    witness.hear(next.envelope)
  }
  return { kind: 'progress', what: `it did not land once faults had stopped (${standingOf(claim).why})` }
}
