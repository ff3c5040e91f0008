import { z } from 'zod'
import type { Tuning } from '../api/flock.ts'
import type { Flock } from '../engine/flock-definition.ts'

const TUNED = ['wake_threshold', 'half_life', 'boost_gain', 'boost_cap', 'perception_radius'] as const

/** All that evolve may change in a flock. */
export const Genome = z.object({
  tuning: z.record(z.enum(TUNED), z.number()),
  tasks: z.record(z.string(), z.object({ base_pressure: z.number(), apart: z.array(z.string()) })),
})
export type Genome = z.infer<typeof Genome>

type Tunable = Pick<Flock, 'settings' | 'tasks'>

export function genomeOf({ settings, tasks }: Tunable): Genome {
  return {
    tuning: Object.fromEntries(TUNED.map((key) => [key, settings[key]])) as Tuning,
    tasks: Object.fromEntries(
      tasks.map(({ name, base_pressure, apart }) => [name, { base_pressure, apart }]),
    ),
  }
}

export function withGenome(flock: Flock, { tuning, tasks }: Genome): Flock {
  return {
    ...flock,
    settings: { ...flock.settings, ...tuning },
    tasks: flock.tasks.map((task) => ({ ...task, ...tasks[task.name] })),
  }
}

/** One value of a flock file. */
export type Gene =
  | { task?: undefined; key: (typeof TUNED)[number]; value: number }
  | { task: string; key: 'base_pressure'; value: number }
  | { task: string; key: 'apart'; value: string[] }

export function withGene(genome: Genome, { task, key, value }: Gene): Genome {
  if (task === undefined) return { ...genome, tuning: { ...genome.tuning, [key]: value } }
  return { ...genome, tasks: { ...genome.tasks, [task]: { ...genome.tasks[task], [key]: value } } } as Genome
}

/** The genes that turn one genome into another. */
export function differences(from: Genome, to: Genome): Gene[] {
  const genes: Gene[] = TUNED.filter((key) => from.tuning[key] !== to.tuning[key]).map((key) => ({
    key,
    value: to.tuning[key],
  }))
  for (const [task, { base_pressure, apart }] of Object.entries(to.tasks)) {
    if (base_pressure !== from.tasks[task]?.base_pressure)
      genes.push({ task, key: 'base_pressure', value: base_pressure })
    if (apart.join() !== from.tasks[task]?.apart.join()) genes.push({ task, key: 'apart', value: apart })
  }
  return genes
}

/** Changes one gene at random. `clashes` are the pairs of tasks that may be worth keeping apart. */
export function mutate(genome: Genome, clashes: [string, string][], random: () => number): Genome {
  const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)] as T
  const step = (least: number, most: number) => Math.round((least + random() * (most - least)) * 20) / 20
  const { tuning, tasks } = genome
  const kind = random()
  if (kind < 0.2 && clashes.length > 0) {
    const [task, other] = pick(clashes)
    const apart = tasks[task]?.apart ?? []
    return withGene(genome, {
      task,
      key: 'apart',
      value: apart.includes(other) ? apart.filter((name) => name !== other) : [...apart, other],
    })
  }
  if (kind < 0.8) {
    const [task, { base_pressure }] = pick(Object.entries(tasks))
    const stalled = base_pressure < tuning.wake_threshold
    const value = stalled
      ? step(0, tuning.wake_threshold)
      : step(tuning.wake_threshold, Math.max(1.5, base_pressure))
    return withGene(genome, { task, key: 'base_pressure', value })
  }
  const key = pick(TUNED)
  const values = {
    wake_threshold: step(0.05, 1),
    half_life: Math.max(100, Math.round(tuning.half_life * pick([0.25, 0.5, 2, 4]))),
    boost_gain: step(0.25, 4),
    boost_cap: step(0.05, 1),
    perception_radius: pick([0, 1, 2, 3, 4]),
  }
  return withGene(genome, { key, value: values[key] })
}
