import { expect, test } from 'vitest'
import { parseFlockFile } from '../../../core/engine/flock-file.ts'
import { episodeOf } from '../../../core/evolve/episode.ts'
import { evolve } from '../../../core/evolve/evolve.ts'
import { editFlockFile } from '../../../core/evolve/flock-edit.ts'
import { breach } from '../../../core/evolve/immune-gate.ts'
import { replay } from '../../../core/evolve/replay.ts'
import { parse } from 'smol-toml'
import { exit, virtualEngine } from './virtual-engine.ts'

const read = (text: string) => parseFlockFile(text, 'flock.toml')
const seeded =
  (state = 1) =>
  () =>
    (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647

const BADLY_TUNED = `[flock]
parallel = 2
[task.a]
run = "true"
[task.b]
run = "true"
[task.c]
run = "true"
[task.d]
run = "true"
[task.long]
run = "true" # the critical path
`
const LONG_LAST = { a: 10, b: 10, c: 10, d: 10, long: 40 }

/** Runs a flock file on the real engine, with tasks that take so many seconds, and gives its episode. */
async function episode(text: string, seconds: Record<string, number>, started_at = 0) {
  const { clock, run, journal } = virtualEngine(parse(text), ({ descriptor }) => [
    seconds[descriptor.name] * 1000,
    exit(0),
  ])
  await clock.advance()
  return {
    ...episodeOf({
      run,
      events: journal.events,
      deposits: [],
      zones: {},
      conflictsOf: () => [],
      environment: {},
    }),
    started_at,
  }
}
const episodes = (text: string, ...all: Record<string, number>[]) =>
  Promise.all(all.map((seconds, index) => episode(text, seconds, index)))

test('a replay with the same tuning takes as long as the run did', async () => {
  const recorded = await episode(BADLY_TUNED, LONG_LAST)
  expect([recorded.wake_stats.duration_ms, replay(read(BADLY_TUNED), recorded).duration_ms]).toEqual([
    60_000, 60_000,
  ])
})

test('a badly tuned flock gets a small diff, with which the engine finishes sooner', async () => {
  const result = evolve(read(BADLY_TUNED), await episodes(BADLY_TUNED, ...Array(4).fill(LONG_LAST)), seeded())
  expect(result.outcome).toBe('proposed')
  const edited = editFlockFile(BADLY_TUNED, result.genes)
  expect(result.genes.length).toBeLessThanOrEqual(3)
  expect((await episode(edited, LONG_LAST)).wake_stats.duration_ms).toBe(40_000)
})

test('with too few episodes, or those of other tasks, nothing is proposed', async () => {
  const three = await episodes(BADLY_TUNED, LONG_LAST, LONG_LAST, LONG_LAST)
  const other = await episode(`${BADLY_TUNED}needs = "a"`, LONG_LAST)
  expect(evolve(read(BADLY_TUNED), [...three, other], seeded())).toEqual({ outcome: 'too_few', episodes: 3 })
})

test('a candidate that wins only on the episodes it was fitted to is stopped', async () => {
  const even = { a: 10, b: 10, c: 10, d: 10, long: 0 }
  const result = evolve(
    read(BADLY_TUNED),
    await episodes(BADLY_TUNED, LONG_LAST, LONG_LAST, even, even),
    seeded(),
  )
  expect(result).toMatchObject({ outcome: 'no_gain', why: expect.stringContaining('unseen episodes') })
})

test('tasks that conflicted are kept apart', async () => {
  const text =
    '[flock]\napprove = "auto"\ncheck = "true"\n[task.a]\nrun = "true"\nworktree = true\n[task.b]\nrun = "true"\nworktree = true\n'
  const one = (start: number, work_ms: number, ended: string) => ({
    start,
    work_ms,
    claim_ms: 100,
    ended,
    activity: [],
  })
  const tasks = {
    a: { files: ['x'], attempts: [one(0, 1000, 'accepted')] },
    b: { files: ['x'], attempts: [one(0, 2000, 'conflict'), one(2100, 2000, 'accepted')] },
  }
  const recorded = {
    state: 'accepted',
    topology: { needs: { a: [], b: [] } },
    pheromone_snapshot: { deposits: [] },
    tasks,
  }
  const result = evolve(read(text), Array(4).fill(recorded), seeded())
  expect(result.genes).toEqual([{ task: 'a', key: 'apart', value: ['b'] }])
  expect(result.unseen[0]).toMatchObject({
    before: { conflicts: 1, duration_ms: 4200 },
    after: { conflicts: 0, duration_ms: 3200 },
  })
})

const DECLARED = `[flock]
parallel = 2
check = "make test"
[task.a]
run = "true"
worktree = true
review = ["codex", "claude"]
quorum = 2
apart = ["low"]
[task.low]
run = "true"
base_pressure = 0.3
needs = ["a"]
`

test.for([
  ['needs = ["a"]', '', 'dependency'],
  ['check = "make test"', '', 'check'],
  ['quorum = 2', 'quorum = 1', 'quorum'],
  ['parallel = 2', 'parallel = 3', 'budget'],
  ['apart = ["low"]', '', 'kept apart'],
  ['0.3', '0.5', 'across the threshold'],
  ['parallel = 2', 'parallel = 2\nwake_threshold = 0.25', 'across the threshold'],
])('the immune gate stops a candidate with %j changed to %j', ([from, to, why]) => {
  expect(breach(read(DECLARED), read(DECLARED.replace(from, to)))).toContain(why)
  expect(breach(read(DECLARED), read(DECLARED.replace('0.3', '0.45')))).toBeUndefined()
})

test.for([
  [
    '[task.a]\r\nrun = "x" # why\r\n',
    '[task.a]\r\nrun = "x" # why\r\nbase_pressure = 0.7\r\n\r\n[flock]\r\nhalf_life = "30s"\r\n',
  ],
  [
    '[flock] # all\n[task.a]\nbase_pressure = 1 # top\nrun = "x"',
    '[flock] # all\nhalf_life = "30s"\n[task.a]\nbase_pressure = 0.7 # top\nrun = "x"',
  ],
  [
    'flock.parallel = 1\ntask.a = { run = "x" }\n',
    'flock.parallel = 1\nflock.half_life = "30s"\ntask.a = { run = "x", base_pressure = 0.7 }\n',
  ],
])('an edit of %j keeps its comments, line ends and style', ([text, expected]) => {
  const genes = [
    { task: 'a', key: 'base_pressure', value: 0.7 },
    { key: 'half_life', value: 30_000 },
  ] as const
  expect(editFlockFile(text, [...genes])).toBe(expected)
})
