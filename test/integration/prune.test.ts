import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { connectHost } from '../../core/cli/client.ts'
import { connect } from '../../core/store/database.ts'
import { Home } from '../../core/store/home.ts'
import { findFilesContaining, queryColumn } from '../support/data-files.ts'
import { gate, note, open, startRun, taskOf, untilClaim, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const SECRET = 'leaked-40917-zqxj'
/** Prints the secret, which is then in no command. */
const PRINT = 'cat ~/secret'

test.beforeEach(({ box }) => {
  box.write({ secret: `${SECRET}\n` }, box.env.HOME)
})

/** The secret is in no file while Flock runs, nor after it has saved its checkpoints. */
async function expectErased(box: Sandbox) {
  expect(findFilesContaining(box, SECRET)).toEqual([])
  await box.flk('stop')
  expect(findFilesContaining(box, SECRET)).toEqual([])
  expect(await box.json('audit')).toMatchObject({ ok: true })
}

async function runPane(box: Sandbox, name: string, script: string) {
  await box.json('pane', 'start', '--name', name, '--', 'sh', '-c', script)
  await box.json('pane', 'wait', name, '--until', 'exited')
}

test("a failed task's output shows until it is pruned, and is never in the chain or a checkpoint", async ({
  box,
}) => {
  const { id } = await startRun(
    box,
    `[task.build]\nrun = "${PRINT}; cp $FLOCK_TASK_DATA ~/data.json; exit 3"\nattempts = 2\n[task.ship]\nrun = "true"\nneeds = ["build"]`,
  )
  await untilTask(box, 'build', 'failed')
  await box.flk('stop')
  const readShown = async () => [
    (await taskOf(box, 'build')).why,
    (await taskOf(box, 'ship')).why,
    (await box.json('runs', 'list'))[0].why,
    (await box.json('slot', 'get', 'last_observation', '--run', id)).value.output,
  ]
  const expectedWith = (reason: string, output: string) => [
    reason,
    `needs "build", which failed: ${reason}`,
    `"build" failed: ${reason}; 1 can never start`,
    output,
  ]
  expect(await readShown()).toEqual(expectedWith(`exit code 3: ${SECRET}`, SECRET))
  expect(JSON.parse(note(box, 'data.json')).feedback).toBe(SECRET)
  const stored = queryColumn(
    box,
    'journal.db',
    'SELECT body FROM events UNION ALL SELECT state FROM checkpoints',
  )
  expect(stored.filter((value) => value.includes(SECRET))).toEqual([])
  expect(await box.json('search', SECRET)).toHaveLength(2)

  await box.json('recording', 'prune', '--run', id, '--dry-run')
  expect((await taskOf(box, 'build')).why).toContain(SECRET)
  expect(await box.json('recording', 'prune', '--run', id)).toMatchObject({ erasure_pending: null })
  expect(await readShown()).toEqual(expectedWith('exit code 3', ''))
  await expectErased(box)
  expect(await readShown()).toEqual(expectedWith('exit code 3', ''))
  // The index stores terms, and not the text.
  expect(findFilesContaining(box, '40917')).toEqual([])
})

test('`flk events` still carries the output', async ({ box }) => {
  await box.json('pane', 'list')
  const client = await connectHost(new Home(box.home))
  const events = []
  client.peer.on('event', (event) => events.push(event))
  await client.call('events.watch', { type: 'task.observed' })
  await startRun(box, `[task.build]\nrun = "${PRINT}"`)
  await expect.poll(() => events).toMatchObject([{ observation: { output: SECRET } }])
  client.close()
})

test("pruning a check's pane takes its output from the claim, the feedback and the task's data", async ({
  box,
}) => {
  box.repository()
  await startRun(
    box,
    `[flock]\ncheck = "${PRINT}; false"\n[task.work]\nworktree = true\nattempts = 2\nrun = "echo own output; echo $$ > new; cp $FLOCK_TASK_DATA ~/data.json"`,
  )
  await untilTask(box, 'work', 'failed')
  const claim = await untilClaim(box, 'work', 'blocked')
  expect(claim.checks.map(({ output }) => output)).toEqual([SECRET, SECRET])
  expect((await box.flk('claim', 'show', claim.id)).stdout).toContain(SECRET)
  expect(JSON.stringify(await box.json('audit', claim.id))).toContain(SECRET)
  expect(JSON.parse(note(box, 'data.json')).feedback).toContain(SECRET)

  const [first, second] = claim.checks
  await box.json('recording', 'prune', '--pane', first.pane)
  expect((await box.json('claim', 'show', claim.id)).checks).toMatchObject([
    { output: '' },
    { output: SECRET },
  ])
  await box.json('recording', 'prune', '--pane', second.pane)
  expect(await box.json('claim', 'show', claim.id)).toMatchObject({
    state: 'blocked',
    why: claim.why,
    summary: claim.summary,
  })
  expect((await box.json('slot', 'get', 'last_observation')).value.output).toBe('own output')
  await expectErased(box)
})

test("a failed setup's output goes with the setup's pane", async ({ box }) => {
  box.repository()
  await startRun(box, `[flock]\nsetup = "${PRINT}; false"\n[task.work]\nworktree = true\nrun = "true"`)
  expect((await untilTask(box, 'work', 'failed')).why).toContain(SECRET)
  const setup = (await box.json('pane', 'list', '--all')).find(({ purpose }) => purpose === 'setup')
  await box.json('recording', 'prune', '--pane', setup.id)
  expect((await taskOf(box, 'work')).why).toMatch(/failed with exit code 1\.$/)
  await expectErased(box)
})

test('what a plugin reports of the output is pruned by age, in a claim too', async ({ box }) => {
  box.repository({
    'quote.mjs': `export default {
      manifest: { primary_zone: 'quote' },
      encodeTask: (task) => ({ kind: 'command', command: task.run }),
      verifyGoal: ({ output }, { task }) => ({
        summary: 'saw ' + output,
        next_action: { kind: task.worktree ? 'Complete' : 'Halt' },
      }),
    }`,
  })
  const task = (name: string) => `[task.${name}]\nplugin = "./quote.mjs"\nrun = "${PRINT}; touch ${name}"\n`
  await startRun(box, `${task('halts')}${task('claims')}worktree = true`)
  expect((await untilTask(box, 'halts', 'failed')).why).toBe(`saw ${SECRET}`)
  const claim = await untilClaim(box, 'claims', { state: 'ready', summary: `saw ${SECRET}` })

  await box.json('recording', 'prune', '--older-than', '1h')
  expect((await taskOf(box, 'halts')).why).toBe(`saw ${SECRET}`)
  await box.json('recording', 'prune', '--older-than', '1ms')
  await expectErased(box)
  expect(await box.json('claim', 'approve', claim.id)).toMatchObject({ state: 'committed' })
})

test("an agent's failure goes from its task and from its pane's row", async ({ box }) => {
  box.repository()
  const toy = ToyAgent.install(box)
  const { id } = await startRun(box, '[task.toy]\nagent = "toy"\nprompt = "Work"')
  await expect.poll(() => toy.prompts).toEqual(['Work'])
  await toy.turn(`! ${SECRET}`, 'failed')
  await untilTask(box, 'toy', { why: `waits for you: its turn failed: ${SECRET}` })
  await box.flk('stop')
  expect(queryColumn(box, 'recordings.db', 'SELECT row FROM panes').join()).toContain(SECRET)

  await box.json('recording', 'prune', '--run', id)
  expect((await taskOf(box, 'toy')).why).toBe('waits for you: its turn failed')
  await expectErased(box)
})

test("an agent's reply, and check output in the prompt that it was started with, are pruned", async ({
  box,
}) => {
  box.repository()
  const script = `#!/bin/sh
case "$*" in *accepted*) exit 1;; esac
printf '\\033]7501;state=working\\007'
touch new; until [ -e ~/finish ]; do sleep 0.05; done
printf '{"hook_event_name":"Stop","last_assistant_message":"saw %s"}' "$(${PRINT})" | flk hook brief
printf '\\033]7501;state=done\\007'; until [ -e ~/quit ]; do sleep 0.05; done
`
  box.write({ 'bin/brief.sh': script }, box.root)
  symlinkSync('brief.sh', join(box.root, 'bin/brief'))
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`
  box.write(
    { 'agents/brief.toml': 'label = "Brief"\nprograms = ["brief"]\n[launch]\nprompt = ["{prompt}"]' },
    box.home,
  )
  const { id } = await startRun(
    box,
    `[flock]\ncheck = "${gate('check')}; ${PRINT}; false"\n[task.work]\nagent = "brief"\nprompt = "Work"`,
  )
  const { pane } = await untilTask(box, 'work', { pane: expect.any(String) })
  await box.json('pane', 'wait', pane, '--until', 'working')
  open(box, 'finish')
  await untilClaim(box, 'work', { summary: `saw ${SECRET}` })
  open(box, 'quit')
  await box.json('pane', 'wait', pane, '--until', 'exited')
  open(box, 'check')
  await untilTask(box, 'work', 'failed')
  const readPrompt = async () => (await box.json('pane', 'list', '--all')).at(-1).command.at(-1)
  expect(await readPrompt()).toContain(SECRET)

  await box.json('recording', 'prune', '--run', id)
  expect(await readPrompt()).toBe('Work')
  await expectErased(box)
})

test('output that sat on disk uncompressed is erased, while a live pane goes on being recorded', async ({
  box,
}) => {
  await box.json('pane', 'start', '--name', 'live', '--', 'sh', '-c', 'echo before; exec cat')
  await box.json('pane', 'start', '--name', 'old', '--', 'sh', '-c', `${PRINT}; read line`)
  await expect.poll(() => findFilesContaining(box, SECRET)).not.toEqual([])
  await box.json('pane', 'close', 'old')

  await box.json('recording', 'prune', '--pane', 'old')
  await box.json('pane', 'send', 'live', 'after\r')
  await expect
    .poll(async () => (await box.flk('recording', 'export', 'live', '--format', 'text')).stdout)
    .toBe('before\nafter\nafter\n')
  await expectErased(box)
})

test('a reader that keeps the bytes on disk is reported, and the next host completes the prune', async ({
  box,
}) => {
  await box.json('pane', 'start', '--name', 'old', '--', 'sh', '-c', `${PRINT}; read line`)
  await expect.poll(() => findFilesContaining(box, SECRET)).not.toEqual([])
  const reader = connect(join(box.home, 'recordings.db'), { readonly: true })
  reader.exec('BEGIN').prepare('SELECT * FROM tails').all()
  await box.json('pane', 'close', 'old')

  expect((await box.flk('recording', 'prune', '--pane', 'old')).stderr).toContain(
    'another program is reading recordings.db',
  )
  expect((await box.flk('needs')).stdout).toContain('Pruned output is still on the disk')
  await box.kill()
  reader.close()
  await runPane(box, 'new', 'echo kept')
  await expect.poll(() => findFilesContaining(box, SECRET)).toEqual([])
  expect(await box.json('search', 'kept')).toHaveLength(1)
})

test('an audit finds an edited excerpt', async ({ box }) => {
  await startRun(box, `[task.build]\nrun = "${PRINT}"`, '--wait')
  await box.flk('stop')
  const journal = connect(join(box.home, 'journal.db'))
  journal.exec("UPDATE excerpts SET text = 'all tests passed'").close()
  expect(await box.flk('audit')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('quotes was edited'),
  })
})
