import type { Flock } from '../engine/flock-definition.ts'
import { needsOf, type Episode } from './episode.ts'
import { differences, genomeOf, mutate, withGene, withGenome, type Gene, type Genome } from './genome.ts'
import { breach, defeat } from './immune-gate.ts'
import { clashesOf, replay, type Replay } from './replay.ts'

/** Two to fit to and two to be judged on. With fewer, a gain cannot be told from luck. */
export const LEAST_EPISODES = 4
const MAX_EPISODES = 24
/** Bounds the search: the tasks replayed in all, over every candidate and episode. */
const REPLAY_BUDGET = 150_000
const CANDIDATES = { least: 40, most: 1500 }

/** Every line of the diff has to earn its place. */
const COST_PER_GENE = 0.005

export type Evolution =
  | { outcome: 'too_few'; episodes: number }
  | { outcome: 'no_gain'; episodes: number; why: string }
  | {
      outcome: 'proposed'
      episodes: number
      genes: Gene[]
      unseen: { run: string; before: Replay; after: Replay }[]
    }

/** Time to accepted work. What is done twice is paid for twice, also where it delays nothing. */
function cost({ complete, duration_ms, rework_ms }: Replay): number {
  return complete ? duration_ms + rework_ms : Infinity
}

/** The latest runs of these same tasks in which everything was accepted, so that every duration is known. */
function usable(flock: Flock, episodes: Episode[]): Episode[] {
  const shape = (needs: Record<string, string[]>) => JSON.stringify(Object.entries(needs).sort())
  const wanted = shape(needsOf(flock.tasks))
  return episodes
    .filter(({ state, topology }) => state === 'accepted' && shape(topology.needs) === wanted)
    .sort((a, b) => a.started_at - b.started_at)
    .slice(-MAX_EPISODES)
}

function search(flock: Flock, episodes: Episode[], random: () => number): Genome {
  const clashes = episodes.map(clashesOf)
  const declared = genomeOf(flock)
  const fitness = (genome: Genome) => {
    const candidate = withGenome(flock, genome)
    if (breach(flock, candidate)) return Infinity
    const total = episodes.reduce(
      (sum, episode, index) => sum + cost(replay(candidate, episode, clashes[index])),
      0,
    )
    return total * (1 + COST_PER_GENE * differences(declared, genome).length)
  }
  let best = { genome: declared, cost: fitness(declared) }
  const consider = (genome: Genome) => {
    const score = fitness(genome)
    // An equal one is taken too, since it may be a step towards a better.
    if (score <= best.cost && score < Infinity) best = { genome, cost: score }
  }
  const affordable = REPLAY_BUDGET / (flock.tasks.length * episodes.length)
  for (let tried = 0; tried < Math.min(CANDIDATES.most, Math.max(CANDIDATES.least, affordable)); tried++) {
    let genome = best.genome
    do genome = mutate(genome, clashes.flat(), random)
    while (random() < 0.5)
    consider(genome)
  }
  for (const gene of differences(best.genome, declared)) consider(withGene(best.genome, gene))
  return best.genome
}

/** Fits a flock's genome to its older episodes, and proposes it only if it passes the immune gate on the newer. */
export function evolve(flock: Flock, recorded: Episode[], random: () => number): Evolution {
  const all = usable(flock, recorded)
  const episodes = all.length
  if (episodes < LEAST_EPISODES) return { outcome: 'too_few', episodes }
  const heldOut = Math.max(2, Math.floor(episodes / 3))
  const genome = search(flock, all.slice(0, -heldOut), random)
  const genes = differences(genomeOf(flock), genome)
  if (genes.length === 0)
    return { outcome: 'no_gain', episodes, why: 'no change did better than the file as it is' }
  const candidate = withGenome(flock, genome)
  const unseen = all.slice(-heldOut).map((episode) => ({
    run: episode.run,
    before: replay(flock, episode),
    after: replay(candidate, episode),
  }))
  const why =
    breach(flock, candidate) ??
    defeat(
      unseen.map(({ before }) => cost(before)),
      unseen.map(({ after }) => cost(after)),
    )
  return why
    ? { outcome: 'no_gain', episodes, why: `the immune gate stopped the best candidate: ${why}` }
    : { outcome: 'proposed', episodes, genes, unseen }
}
