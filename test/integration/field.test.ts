import { expect } from 'vitest'
import { note, startRun, taskOf, untilTask } from '../support/runs.ts'
import { test } from '../support/test.ts'

const deposit = (zone: string, signal: string, amount = 0.5) =>
  JSON.stringify({ pheromone_deposits: [{ zone, signal, amount }] })
const STALLED = '[task.lint]\nrun = "echo ran >> ~/lint"\nbase_pressure = 0.3\n'

test('new output in a pane wakes a task that is under the threshold, and the task says why', async ({
  box,
}) => {
  await startRun(box, STALLED)
  expect(await taskOf(box, 'lint')).toMatchObject({
    state: 'pending',
    pressure: 0.3,
    why: expect.stringContaining('under the threshold 0.50'),
  })
  const { id } = await box.json('pane', 'start', '--', 'sh', '-c', 'echo compiling the parser; exec cat')
  expect((await untilTask(box, 'lint', 'accepted')).why).toContain('woken by pane activity')
  const { zones, herdr_wake_boost } = await box.json('field')
  expect(zones[`pane/${id}`].activity).toBeGreaterThan(0)
  expect(herdr_wake_boost).toBe(Math.min(0.4, zones.herdr.activity))
  expect(note(box, 'lint')).toBe('ran\n')
})

test("the spec's line wakes a task when it is observed", async ({ box }) => {
  await startRun(box, STALLED)
  await box.json(
    'observe',
    '{"pheromone_deposits": [{"zone": "herdr", "signal": "activity", "amount": 0.5}]}',
  )
  expect(await untilTask(box, 'lint', 'accepted')).toMatchObject({ boost: 0.4, pressure: 0.7 })
})

test('a pane can deposit a signal, capped, but never an outcome', async ({ box }) => {
  const { id } = await startRun(
    box,
    `[task.triage]\nrun = "echo ran >> ~/triage"\nwhen = [{ zone = "ci", signal = "red" }]
     [task.never]\nrun = "true"\nwhen = [{ zone = "ci", signal = "blue" }]
     [task.after]\nrun = "true"\nneeds = ["never"]`,
  )
  box.write({
    lines: [
      deposit(`${id}/never`, 'accepted'),
      deposit('never', 'accepted'),
      deposit('ci', 'red', 1e9),
      '',
    ].join('\n'),
  })
  await box.json('pane', 'start', '--', 'cat', 'lines')
  await untilTask(box, 'triage', 'accepted')
  const { zones } = await box.json('field')
  expect(zones.ci.red).toBeLessThanOrEqual(1)
  expect(zones[`${id}/never`]?.accepted).toBeUndefined()
  expect(await taskOf(box, 'after')).toMatchObject({
    state: 'pending',
    pressure: 0,
    why: 'needs "never", which has not started',
  })

  await box.json('observe', deposit('ci', 'red'))
  expect((await taskOf(box, 'triage')).state).toBe('accepted')
  expect(note(box, 'triage')).toBe('ran\n')
})

test.for([
  ['{nope', 'not JSON'],
  ['[1]', 'expected object'],
  [deposit('ci', 'red', -1), 'amount'],
  [deposit('', 'red'), 'zone'],
  [
    JSON.stringify({
      pheromone_deposits: [
        { zone: 'ci', signal: 'red', amount: 1 },
        { zone: 'a', signal: 'accepted', amount: 1 },
      ],
    }),
    '"accepted" cannot be deposited',
  ],
])('the observation %s is refused and changes nothing', async ([json, cause], { box }) => {
  expect(await box.flk('observe', json)).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(cause),
  })
  expect((await box.json('field')).zones).toEqual({})
})

test("the field outlives the host, and fades by the live run's half-life", async ({ box }) => {
  await box.json('observe', deposit('__proto__', 'constructor', 50))
  await box.kill()
  expect(Object.entries((await box.json('field')).zones)).toEqual([
    ['__proto__', { constructor: expect.any(Number) }],
  ])
  await startRun(box, `[flock]\nhalf_life = "20ms"\n${STALLED}`)
  await expect.poll(async () => Object.keys((await box.json('field')).zones)).toEqual([])
})

test('slots are typed and versioned, and reach the tasks that need their writer', async ({ box }) => {
  await startRun(
    box,
    `[slot.port]\ntype = "integer"\nminimum = 1
     [task.pick]\nrun = "flk slot set port 8080"
     [task.use]\nrun = 'cp "$FLOCK_TASK_DATA" ~/data'\nneeds = ["pick"]\npayload = { retries = 2 }`,
    '--wait',
  )
  expect(JSON.parse(note(box, 'data'))).toMatchObject({
    payload: { retries: 2 },
    dependencies: { pick: { slots: { port: 8080 } } },
  })
  expect((await box.json('slot', 'get', 'last_observation')).value).toMatchObject({
    task: 'use',
    exit_code: 0,
  })

  const refusal = async (...args: string[]) => (await box.flk('slot', 'set', ...args)).stderr
  expect(await refusal('port', '"high"')).toContain('does not fit the schema')
  expect(await refusal('prot', '1')).toContain('Did you mean "port"?')
  expect(await refusal('port', '1', '--if-version', '0')).toContain('is at version 1, not 0')
  expect(await refusal('last_observation', '1')).toContain('Flock alone')
  expect(await box.json('slot', 'set', 'port', '9090', '--if-version', '1')).toMatchObject({ version: 2 })
  expect((await box.flk('slot', 'get', 'port')).stdout).toBe('9090\n')
})
