import type { Gate } from '../../api/gate.ts'
import { seatsOf } from '../quorum.ts'
import { playSchedule, type Faults } from './schedule.ts'

const SCENARIOS: Record<string, Faults> = {
  liar: { misconduct: 'liar' },
  equivocator: { misconduct: 'equivocator' },
  several_roles: { misconduct: 'several_roles' },
  crash: { misconduct: 'crash' },
  dropped: { dropped: true },
  delayed: { delayed: true },
  repeated: { repeated: true },
  reordered: { reordered: true },
}

interface ScenarioResult {
  scenario: string
  held: boolean
  schedules: number
  failures: number
  /** The first failure, which `--seed` with one schedule plays again. */
  example: { seed: number; what: string } | null
}

export interface DrillResult {
  held: boolean
  scenarios: ScenarioResult[]
  advice: string | null
}

function adviceFor(gate: Gate): string {
  const remedies = [
    ...(seatsOf(gate).needed < 2 ? ['ask for two independent reviewers'] : []),
    ...(gate.review_timeout_ms === undefined ? [] : ['drop the review timeout']),
    'set approve = "manual"',
  ]
  return `One faulty reviewer is enough to get past this rule. To mend it, ${remedies.join(', or ')}.`
}

/** Runs a gate against each kind of fault, in a scratch state. */
export function drill(gate: Gate, { seed, schedules }: { seed: number; schedules: number }): DrillResult {
  const scenarios = Object.entries(SCENARIOS).map(([scenario, faults]): ScenarioResult => {
    let failures = 0
    let example: ScenarioResult['example'] = null
    for (let next = seed; next < seed + schedules; next++) {
      const breach = playSchedule(gate, faults, next)
      if (!breach) continue
      failures += 1
      example ??= { seed: next, what: breach.what }
    }
    return { scenario, held: failures === 0, schedules, failures, example }
  })
  const held = scenarios.every((result) => result.held)
  return { held, scenarios, advice: held ? null : adviceFor(gate) }
}
