import type { Party } from '../api/messages.ts'

/** One participant waiting for another: because a commitment says so, or for a revision after a critique. */
export interface Wait {
  from: Party
  to: Party
  on: { commitment: string } | { critique: string; claim: string }
}

/** The shortest wait-for cycle that begins with a wait, if there is one. */
export function cycleThrough(first: Wait, waits: Wait[]): Wait[] | undefined {
  const paths = new Map([[first.to.id, [first]]])
  // A Map's iterator also visits what is added meanwhile, which makes this a breadth-first search.
  for (const [at, path] of paths) {
    if (at === first.from.id) return path
    for (const wait of waits) {
      if (wait.from.id === at && !paths.has(wait.to.id)) paths.set(wait.to.id, [...path, wait])
    }
  }
  return undefined
}

export function describeDeadlock(cycle: Wait[]): { cycle: string[]; way_out: string } {
  const names = cycle.map(({ from }) => from.name)
  const exits = cycle.map(({ from, on }) =>
    'commitment' in on
      ? `release ${from.name} (flk commitment cancel ${on.commitment})`
      : `dismiss the critique of ${from.name} (flk claim dismiss ${on.claim} ${on.critique} --reason TEXT)`,
  )
  return { cycle: [...names, ...names.slice(0, 1)], way_out: `Break one link: ${exits.join(', or ')}.` }
}
