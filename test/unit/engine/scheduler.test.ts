import { expect, test } from 'vitest'
import { pathsOverlap } from '../../../core/engine/path-overlap.ts'
import { PheromoneField } from '../../../core/engine/pheromone-field.ts'
import { fieldReading } from '../../../core/engine/rows.ts'
import { endsInQuestion } from '../../../core/plugins/agent.ts'
import { exit, virtualEngine } from './virtual-engine.ts'

const MINUTE = 60_000
const run = 'true'
const activity = (amount: number) => [{ zone: 'herdr', signal: 'activity', amount }]

test('deposits add, halve in each half-life and read zero under epsilon; activity saturates', () => {
  const field = new PheromoneField(1000)
  field.deposit({ zone: 'ci', signal: 'red', amount: 1 }, 0)
  field.deposit({ zone: 'ci', signal: 'red', amount: 1.5 }, 1000)
  expect([1000, 2000, 8000, 9000, -5].map((now) => field.read('ci', 'red', now))).toEqual([
    2,
    1,
    2 / 128,
    0,
    2,
  ])
  field.deposit(activity(7)[0], 0)
  expect(field.read('herdr', 'activity', 0)).toBe(1)
})

test('the boost wakes a stalled task but never one with a missing dependency, and a quiet engine has no timer', async () => {
  const { engine, clock, row, started } = virtualEngine({
    task: { low: { run, base_pressure: 0.3 }, deaf: { run, when: { zone: 'ci', signal: 'red' } } },
  })
  engine.deposit(activity(0.19))
  await clock.advance(0)
  expect(row('low')).toMatchObject({ state: 'pending', pressure: 0.49 })
  expect(clock.timers).toBe(0)
  engine.deposit(activity(1))
  await clock.advance()
  expect(started()).toEqual(['low#1'])
  expect(row('low')).toMatchObject({ pressure: 0.7, boost: 0.4 })
  expect(row('deaf')).toMatchObject({ state: 'pending', pressure: 0 })
})

test('a weak signal caps the pressure of its task, which the boost then lifts', async () => {
  const { engine, clock, row } = virtualEngine({ task: { t: { run, when: { zone: 'ci', signal: 'red' } } } })
  engine.deposit([{ zone: 'ci', signal: 'red', amount: 0.4 }])
  await clock.advance(MINUTE)
  expect(row('t')).toMatchObject({ state: 'pending', pressure: 0.2 })
  engine.deposit(activity(0.3))
  await clock.advance()
  expect(row('t').why).toBe('woken by pane activity: signal 0.20 + boost 0.30 reached the threshold 0.50')
})

test('what was accepted or completed yesterday still wakes a task added today', async () => {
  const { engine, clock, row, task, run: live } = virtualEngine({ task: { a: { run } } })
  await clock.advance(24 * 60 * MINUTE)
  engine.add(live, { ...task('a').descriptor, name: 'needs', needs: ['a'] })
  engine.add(live, { ...task('a').descriptor, name: 'after', when: [{ zone: 'a', signal: 'completion' }] })
  await clock.advance()
  expect([row('needs'), row('after')]).toMatchObject([
    { state: 'accepted', pressure: 1 },
    { state: 'accepted', pressure: 0.5 },
  ])
})

test('failed work deposits completion but wakes nothing that needs it', async () => {
  const { clock, started } = virtualEngine(
    {
      task: {
        a: { run },
        needs: { run, needs: 'a' },
        tidy: { run, when: { zone: 'a', signal: 'completion' } },
      },
    },
    (task) => [1, exit(task.descriptor.name === 'a' ? 1 : 0)],
  )
  await clock.advance()
  expect(started()).toEqual(['a#1', 'tidy#1'])
})

test('the highest pressure goes first and, among equals, the work next to what just finished', async () => {
  const { clock, started } = virtualEngine({
    flock: { parallel: 1 },
    task: {
      far: { run },
      near: { run, needs: 'urgent' },
      urgent: { run, base_pressure: 2 },
      idle: { run, base_pressure: 0.6 },
    },
  })
  await clock.advance()
  expect(started()).toEqual(['urgent#1', 'near#1', 'far#1', 'idle#1'])
})

test('a task sees the global zones, and other tasks only within the radius', async () => {
  const chain = {
    a: { run },
    b: { run, needs: 'a' },
    c: { run, needs: 'b' },
    d: { run, needs: 'c' },
    lone: { run },
  }
  const { engine, clock, task, run: live } = virtualEngine({ task: chain })
  await clock.advance()
  const seen = () => Object.keys(fieldReading(engine.moment(), live, task('d')).zones).sort()
  expect(seen()).toEqual(['command', 'r/b', 'r/c', 'r/d'])
  engine.touch(task('lone'), ['x.ts'])
  engine.touch(task('d'), ['x.ts'])
  expect(seen()).toContain('r/lone')
})

test('a rate limit holds every task of that agent, spends no attempt, and lifts when the clock jumps past it', async () => {
  const prompts = []
  const agent = (name: string) => ({ agent: name, prompt: 'Go', attempts: 1 })
  const { clock, row, started } = virtualEngine(
    { flock: { parallel: 1 }, task: { a: agent('claude'), b: agent('claude'), c: agent('codex') } },
    (task, work) => {
      prompts.push(work.follow_up)
      const failure = { kind: 'rate_limit', cause: 'limit', resets_at: 300 * MINUTE }
      return [
        1,
        task.id === 'r/a' && task.attempt === 1
          ? { outcome: 'failed', failure, output: '' }
          : { outcome: 'finished', output: '' },
      ]
    },
  )
  await clock.advance(MINUTE)
  expect(started()).toEqual(['a#1', 'c#1'])
  expect(row('b').why).toContain('claude is rate-limited until')
  clock.time += 300 * MINUTE
  await clock.advance()
  expect(row('a')).toMatchObject({ state: 'claimed', attempts_used: 1 })
  expect(prompts.at(-1)).toContain('The rate limit has lifted')
})

test('a turn that the network broke is continued once, and then the developer is asked', async () => {
  const broken = { outcome: 'failed', failure: { kind: 'network', cause: 'reset' }, output: '' }
  const { clock, row, started } = virtualEngine({ task: { a: { agent: 'claude', prompt: 'Go' } } }, () => [
    1,
    broken,
  ])
  await clock.advance()
  expect(started()).toEqual(['a#1', 'a#2'])
  expect(row('a')).toMatchObject({ asked: true, claim: null, why: 'waits for you: its turn failed: reset' })
})

test('delegation stops at its depth limit, and fails only the task that went too far', async () => {
  const endless = {
    manifest: { primary_zone: 'endless' },
    encodeTask: () => ({ kind: 'none' }),
    verifyGoal: (_, { task }) => ({
      summary: '',
      next_action: { kind: 'Delegate', tasks: { [`${task.name}x`]: { plugin: 'endless' } } },
    }),
  }
  const { clock, row } = virtualEngine({ task: { a: { plugin: 'endless' }, other: { run } } }, undefined, {
    endless,
  })
  await clock.advance()
  expect(row('axxxxx')).toMatchObject({
    state: 'failed',
    why: expect.stringContaining('the limit is 5 levels'),
  })
  expect([row('a').state, row('other').state]).toEqual(['pending', 'accepted'])
})

test.for([
  ['src/api/**', 'src/api/orders.ts', true],
  ['src/api', './src/api/v1/orders.ts', true],
  ['**/*.ts', 'src/**', true],
  ['src/{api,web/ui}/**', 'src/web/ui/a.ts', true],
  ['src/api/**', 'src/apiary/**', false],
  ['src/*.ts', 'src/api/*.ts', false],
  ['**/*.ts', '**/*.md', false],
  ['README.md', 'docs/**', false],
] as const)('%s and %s overlap: %s', ([a, b, overlap]) => {
  expect([pathsOverlap([a], [b]), pathsOverlap([b], [a])]).toEqual([overlap, overlap])
})

test.for([
  ['Done. Should I add tests too?', true],
  ['Which one do you want?\n\n1. Postgres\n2. SQLite\n', true],
  ['**Keep the old name?** Tell me and I will go on.', true],
  ['Why did it fail? A typo.\n\nI fixed it.', false],
  ['It now reads `a?.b` and:\n```\nx ? y : z\n```', false],
  ['See https://example.com/?q=1 for more.', false],
] as const)('%j ends in a question: %s', ([reply, question]) => {
  expect(endsInQuestion(reply)).toBe(question)
})
