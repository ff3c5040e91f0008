import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { note, startRun, taskOf } from '../support/runs.ts'
import { ROOT } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const EXAMPLE = readFileSync(join(ROOT, 'resources/examples/flaky-tests.mjs'), 'utf8')

test('the example plugin fills its slot and delegates, and is accepted when its delegates are', async ({
  box,
}) => {
  box.write({ 'flaky-tests.mjs': EXAMPLE })
  await startRun(
    box,
    `[task.triage]\nplugin = "./flaky-tests.mjs"\nrun = "echo 'FAIL adds $(up)'; false"\npayload = { again = 'echo "$TEST" >> ~/log' }
     [task.ship]\nrun = "echo shipped >> ~/log"\nneeds = ["triage"]`,
    '--wait',
  )
  expect(note(box, 'log')).toBe('adds $(up)\nshipped\n')
  expect((await box.json('slot', 'get', 'failures')).value).toEqual(['adds $(up)'])
  expect((await box.json('field')).zones.tests).toMatchObject({
    red: expect.any(Number),
    coordination: expect.any(Number),
  })
})

const plugin = (verify: string) =>
  `export default { manifest: { primary_zone: 'z', slots: { n: { type: 'number' } } }, encodeTask: () => ({ kind: 'none' }), async verifyGoal(_, context) { ${verify} } }`

test('a plugin that throws, exits, breaks a schema or answers nonsense fails its own task only', async ({
  box,
}) => {
  const faults = {
    throws: [plugin('throw new Error("out of cheese")'), 'failed in verifyGoal: out of cheese'],
    exits: [plugin('process.exit(7)'), 'exited with 7'],
    mistyped: [plugin('await context.blackboardSet("n", "one")'), 'does not fit the schema of slot "n"'],
    forges: [
      plugin('await context.deposit([{ zone: "x", signal: "accepted", amount: 1 }])'),
      'cannot be deposited',
    ],
    nonsense: [plugin('return { summary: "", next_action: { kind: "Win" } }'), 'report is not valid'],
    broken: ['export default {', 'failed in load'],
  }
  const tasks = Object.keys(faults).map((name) => `[task.${name}]\nplugin = "./${name}.mjs"`)
  box.write(Object.fromEntries(Object.entries(faults).map(([name, [source]]) => [`${name}.mjs`, source])))
  box.write({ 'flock.toml': `${tasks.join('\n')}\n[task.sound]\nrun = "true"` })
  expect((await box.flk('run', '--wait')).code).toBe(1)
  expect(await box.json('task', 'list')).toMatchObject([
    ...Object.values(faults).map(([, why]) => ({ state: 'failed', why: expect.stringContaining(why) })),
    { name: 'sound', state: 'accepted' },
  ])
})

test('a plugin that spins for ever is ended at its timeout, and the host goes on', async ({ box }) => {
  box.write({
    'spins.mjs': 'for (;;);',
    'flock.toml':
      '[flock]\nplugin_timeout = "500ms"\n[task.spins]\nplugin = "./spins.mjs"\n[task.sound]\nrun = "true"',
  })
  expect(await box.flk('run', '--wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no answer within plugin_timeout'),
  })
  expect((await taskOf(box, 'sound')).state).toBe('accepted')
})

test('a program of its own imports the engine, with types, and runs a goal with no host', async ({ box }) => {
  mkdirSync(join(box.project, 'node_modules'))
  symlinkSync(ROOT, join(box.project, 'node_modules/flock'))
  box.write({
    'flaky-tests.mjs': EXAMPLE,
    'wrong.mts':
      "import type { NextAction } from 'flock'\n// @ts-expect-error\nexport const next: NextAction = { kind: 'Win' }",
    'main.mjs': `import { FlockEngine } from 'flock'
      import triage from './flaky-tests.mjs'
      const goal = { task: { tests: { plugin: 'triage', run: 'echo FAIL a; false', payload: { again: 'true' } } } }
      const { state, tasks, slots } = await new FlockEngine({ plugins: { triage } }).runGoal(goal)
      console.log(state, tasks.map(({ name }) => name).join(), slots.failures)`,
  })
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd: box.project, env: box.env, encoding: 'utf8' })
  expect(run(process.execPath, 'main.mjs')).toBe("accepted tests,again-1 [ 'a' ]\n")
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--allowJs', '--checkJs', '--module', 'nodenext']
  expect(run(join(ROOT, 'node_modules/.bin/tsc'), ...flags, 'main.mjs', 'wrong.mts')).toBe('')
  expect((await box.json('status')).host_pid).toBeNull()
})
