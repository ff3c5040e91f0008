import type { Party } from '../api/messages.ts'
import type { PaneRole } from '../api/panes.ts'

export const OPERATOR_ID = 'operator'
export const CHECKER_ID = 'checker'
export const INTEGRATOR_ID = 'integrator'

export type Role = PaneRole | 'operator'

export interface Participant extends Party {
  roles: Role[]
  /** Who it really is. A pane shares it with the panes that it starts, and a reviewer with its successors. */
  origin: string
  agent: string | null
  model: string | null
  /** A reviewer that Flock started speaks only of the version that it was given. */
  assigned: { claim: string; version: number } | null
}

const own = (id: string, roles: Role[]): [string, Participant] => [
  id,
  { id, name: id, roles, origin: id, agent: null, model: null, assigned: null },
]

/** The participants that are no pane. They receive a message the moment that it is logged. */
export const BUILT_IN: ReadonlyMap<string, Participant> = new Map([
  own(OPERATOR_ID, ['operator']),
  own(CHECKER_ID, ['reviewer']),
  own(INTEGRATOR_ID, ['integrator']),
])

export function partyOf({ id, name }: Party): Party {
  return { id, name }
}

/** Whether two reports on the same evidence are one piece of support. An unknown model may be any. */
export function correlated(a: Participant, b: Participant): boolean {
  if (a.origin === b.origin) return true
  return (
    a.agent !== null && a.agent === b.agent && (a.model === null || b.model === null || a.model === b.model)
  )
}

/** Sorts reports into groups such that no two groups are correlated. Each keeps the order of arrival. */
export function independentGroups<Report extends { sender: Participant }>(reports: Report[]): Report[][] {
  let groups: Report[][] = []
  for (const report of reports) {
    const linked = groups.filter((group) => group.some(({ sender }) => correlated(sender, report.sender)))
    groups = [...groups.filter((group) => !linked.includes(group)), [...linked.flat(), report]]
  }
  return groups
}
