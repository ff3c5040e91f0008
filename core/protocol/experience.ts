import type { Verdict } from '../api/speech.ts'
import { ownCheck, standingVotes, type ClaimRecord } from './claim.ts'
import { BUILT_IN, CHECKER_ID, type Participant } from './participant.ts'

type Counts = Record<Verdict, number>
type Outcome = 'sound' | 'unsound'

/** How past versions turned out, and what each kind of reporter had said of them. */
export interface Experience extends Record<Outcome, number> {
  reporters: Map<string, Record<Outcome, Counts>>
}

/** The smallest whole counts that give the likelihood ratios 3, 1/3 and 1/9. */
const untried = (): Record<Outcome, Counts> => ({
  sound: { verified: 15, unsure: 1, refuted: 1 },
  unsound: { verified: 5, unsure: 3, refuted: 9 },
})

/** A prior of 0.6, with the weight of ten outcomes. */
export function noExperience(): Experience {
  return { sound: 6, unsound: 4, reporters: new Map() }
}

/** Panes come and go, so a track record belongs to their agent. */
export function reporterOf({ agent, id }: Participant): string {
  return agent ?? (BUILT_IN.has(id) ? id : 'pane')
}

export function priorOf({ sound, unsound }: Experience): number {
  return sound / (sound + unsound)
}

/** The chance that a reporter gives a verdict, for work that is in truth sound or unsound. */
export function likelihood(
  experience: Experience,
  reporter: string,
  verdict: Verdict,
  truth: Outcome,
): number {
  const counts = (experience.reporters.get(reporter) ?? untried())[truth]
  return counts[verdict] / (counts.verified + counts.unsure + counts.refuted)
}

export function likelihoodRatio(experience: Experience, reporter: string, verdict: Verdict): number {
  return (
    likelihood(experience, reporter, verdict, 'sound') / likelihood(experience, reporter, verdict, 'unsound')
  )
}

/** Notes how the current version of a claim turned out. */
export function learn(experience: Experience, claim: ClaimRecord, outcome: Outcome): void {
  const reports = new Map(standingVotes(claim).map(({ sender, verdict }) => [reporterOf(sender), verdict]))
  const check = ownCheck(claim)?.state
  if (check && check !== 'running') reports.set(CHECKER_ID, check === 'passed' ? 'verified' : 'refuted')
  experience[outcome] += 1
  for (const [reporter, verdict] of reports) {
    const record = experience.reporters.get(reporter) ?? untried()
    record[outcome][verdict] += 1
    experience.reporters.set(reporter, record)
  }
}
