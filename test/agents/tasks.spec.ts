import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Sandbox } from '../support/sandbox.ts'
import { ROOT } from '../support/sandbox.ts'
import { AGENTS, drop, edit, expect, httpError, mcp, quota, say, shell, stall, test, write } from './test.ts'

const tasksOf = async (box: Sandbox) =>
  Object.fromEntries((await box.json('task', 'list')).map((task) => [task.name, task]))
const until = (box: Sandbox, name: string, expected: object) =>
  expect.poll(async () => (await tasksOf(box))[name]).toMatchObject(expected)
const untilClaims = (box: Sandbox, ...expected: object[]) =>
  expect.poll(() => box.json('claim', 'list')).toMatchObject(expected)

test('a diamond of all four agents lands, though one fails its check once and two change the same line', async ({
  box,
  model,
}) => {
  box.configure({ allowEdits: true })
  box.repository({
    '.gitignore': '.env\nprepared\n',
    '.env': 'KEY=1\n',
    'routes.txt': 'home\n',
    'check.sh': '#!/bin/sh\ntest -e .env -a -e prepared && ! grep -r "FIXME\\|<<<<<<<" --include=*.txt .\n',
    'flock.toml': `
      [flock]
      setup = "touch prepared"
      copy = [".env"]
      check = "./check.sh"
      approve = "auto"
      [slot.table]
      type = "string"
      [task.schema]
      agent = "claude"
      prompt = "Write the schema."
      [task.orders]
      agent = "codex"
      prompt = "Add orders."
      needs = ["schema"]
      [task.users]
      agent = "opencode"
      prompt = "Add users."
      needs = ["schema"]
      [task.docs]
      agent = "gemini"
      prompt = "Write the docs."
      payload = { tone = "plain" }
      needs = ["orders", "users"]`,
  })
  const afterOrders = stall()
  model.on('Write the schema.', [
    write('schema.txt', 'FIXME\n'),
    mcp('slot_set', { name: 'table', value: 'sales' }),
    say('Wrote it.'),
  ])
  model.on('schema.txt:FIXME', [edit('schema.txt', 'FIXME', 'sales'), say('Mended.')])
  const bothStarted = stall()
  model.on('Add orders.', [bothStarted, edit('routes.txt', 'home', 'home orders'), say('Added.')])
  model.on('Add users.', [edit('routes.txt', 'home', 'home users'), afterOrders, say('Added.')])
  model.on(/conflict/i, [write('routes.txt', 'home orders users\n'), say('Resolved.')])
  model.on('Write the docs.', [write('docs.txt', 'Two routes.\n'), say('Written.')])

  const { id, branch } = await box.json('run')
  await afterOrders.reached
  bothStarted.release()
  await until(box, 'users', { notices: [expect.stringContaining('"orders" landed changes to routes.txt')] })
  afterOrders.release()
  await until(box, 'docs', { state: 'accepted' })

  const tasks = await tasksOf(box)
  expect(Object.values(tasks).map(({ attempts_used }) => attempts_used)).toEqual([2, 1, 2, 1])
  expect((await box.json('pane', 'list')).map(({ name }) => name).sort()).toEqual([
    'docs',
    'orders',
    'schema',
    'users',
  ])
  const promptsOf = (agent: string) =>
    model.requests.findLast((request) => request.agent === agent).prompts.join('\n')
  expect(promptsOf('codex')).toContain('"table": "sales"')
  expect(promptsOf('gemini')).toContain('"tone": "plain"')
  expect(promptsOf('opencode')).toContain('which this task also edits')
  expect(box.git('ls-tree', '--name-only', branch).split('\n')).not.toContain('.env')
  expect(box.git('status', '--short')).toBe('')
  await box.json('merge', id)
  const read = (name: string) => readFileSync(join(box.project, name), 'utf8')
  expect(['schema.txt', 'routes.txt', 'docs.txt'].map(read)).toEqual([
    'sales\n',
    'home orders users\n',
    'Two routes.\n',
  ])
})

for (const agent of AGENTS.filter((name) => name !== 'gemini')) {
  test(`${agent} reads the field and its task, delegates and proposes through flk mcp`, async ({
    box,
    model,
  }) => {
    box.configure({ allowEdits: true })
    box.repository({
      'flock.toml': `[task.main]\nagent = "${agent}"\nprompt = "Do the main part."\npayload = "the-payload"\n[task.far]\nrun = "true"`,
    })
    const farDone = stall()
    model.on('Do the main part.', [
      farDone,
      mcp('field'),
      mcp('task_context'),
      mcp('delegate', { name: 'rest', prompt: 'Do the rest.', needs: ['main'] }),
      write('main.txt', 'main\n'),
      mcp('propose', { summary: 'The main part' }),
      say('Proposed.'),
    ])
    const { id } = await box.json('run')
    await until(box, 'far', { state: 'accepted' })
    await box.json('observe', '{"pheromone_deposits":[{"zone":"ci","signal":"red","amount":50}]}')
    farDone.release()
    await until(box, 'main', { state: 'claimed' })
    await untilClaims(box, { task: 'main', version: 1, summary: 'The main part', on_behalf: false })
    expect((await tasksOf(box)).rest).toMatchObject({ state: 'pending', agent, needs: ['main'] })
    const [field, context] = model.requests.at(-1).results
    expect(field).toContain('red')
    expect(field).not.toContain(`${id}/far`)
    expect(context).toContain('the-payload')
  })
}

test('a turn that fails, is interrupted, changes nothing or asks lands nothing by itself, and dialogs go to Needs you', async ({
  box,
  model,
}) => {
  box.configure({ allowEdits: true })
  const names = ['fails', 'interrupted', 'idle', 'asks', 'permits']
  const tasks = names.map((name) => `[task.${name}]\nagent = "claude"\nprompt = "Task ${name}."`)
  box.repository({ 'flock.toml': `[flock]\ncheck = "true"\napprove = "auto"\n${tasks.join('\n')}` })
  const thinking = stall()
  model.on('Task fails.', [write('a.txt', 'half\n'), httpError(400)])
  model.on('Task interrupted.', [write('b.txt', 'half\n'), thinking])
  model.on('Task idle.', [say('There is nothing to do.')])
  model.on('Task asks.', [write('c.txt', 'c\n'), say('Should I keep the old name?')])
  model.on('Task permits.', [shell('node --eval 0'), say('Ran it.')])
  model.on('Go on now.', [write('e.txt', 'e\n'), say('Done now.')])
  await box.json('run')

  await thinking.reached
  await box.json('pane', 'send', 'interrupted', '\x1b')
  await until(box, 'interrupted', { asked: true, why: expect.stringContaining('interrupted') })
  await until(box, 'fails', { asked: true, why: expect.stringContaining('failed') })
  await until(box, 'idle', { asked: true, why: expect.stringContaining('changed nothing') })
  await untilClaims(box, { task: 'asks', state: 'ready', needs_you: true })
  await expect
    .poll(() => box.json('needs'))
    .toContainEqual(expect.objectContaining({ kind: 'blocked', title: 'permits' }))
  expect(await box.json('needs')).toContainEqual(
    expect.objectContaining({ title: 'idle', last_reply: 'There is nothing to do.' }),
  )

  await box.json('task', 'reply', 'idle', 'Go on now.')
  await until(box, 'idle', { state: 'accepted', attempts_used: 1 })
})

test('a conversation goes on: a follow-up revises an open claim, and starts a new one after a landing and a stop', async ({
  box,
  model,
}) => {
  box.configure({ allowEdits: true })
  box.repository()
  const revising = stall()
  model.on('Add a file', [write('a.txt', 'a\n'), say('Added a.')])
  model.on('Add b too', [revising, write('b.txt', 'b\n'), say('Added b.')])
  model.on('Use capitals', [edit('b.txt', 'b', 'B'), say('Capitals it is.')])
  model.on('Now c', [write('c.txt', 'c\n'), say('Added c.')])
  const { id } = await box.json('new', '--agent', 'codex', '--branch', 'my-feature', 'Add a file')
  await untilClaims(box, { version: 1, state: 'ready', summary: 'Added a.', on_behalf: true })

  await box.json('pane', 'prompt', 'add-a-file', 'Add b too')
  await untilClaims(box, { version: 1, revising: true })
  revising.release()
  await untilClaims(box, { version: 2, state: 'ready', revising: false })
  await box.json('critique', 'c1', '--severity', 'major', 'Use capitals')
  await untilClaims(box, { version: 3, revising: false })
  await box.json('claim', 'approve', 'c1', '--digest', (await box.json('claim', 'show', 'c1')).digest)
  await until(box, 'add-a-file', { state: 'accepted', attempts_used: 1 })

  await box.json('stop')
  await box.json('task', 'reply', 'add-a-file', 'Now c')
  await untilClaims(box, { state: 'committed' }, { state: 'ready' })
  expect(model.requests.at(-1).prompts.join('\n')).toContain('Add b too')
  expect((await box.json('diff', 'c2')).files.map(({ path }) => path)).toEqual(['c.txt'])
  await box.json('claim', 'approve', 'c2')
  expect(box.git('ls-tree', '--name-only', 'my-feature').split('\n')).toEqual([
    'README.md',
    'a.txt',
    'b.txt',
    'c.txt',
  ])
  expect((await box.json('runs'))[0]).toMatchObject({ id, state: 'accepted' })
})

test('a run that spends its token budget on its last task says so in Needs you', async ({ box, model }) => {
  box.configure({ allowEdits: true })
  box.repository({
    'flock.toml': '[flock]\ntoken_budget = 1\n[task.a]\nagent = "claude"\nprompt = "Write a."',
  })
  model.on('Write a.', [write('a.txt', 'x\n'), say('Written.')])
  await box.json('run')
  await expect
    .poll(() => box.json('needs'))
    .toContainEqual(expect.objectContaining({ detail: 'paused: its token budget is spent' }))
})

test('a spent token budget pauses the run and its agent, and resuming loses nothing', async ({
  box,
  model,
}) => {
  box.configure({ allowEdits: true })
  const agent = (name: string) => `[task.${name}]\nagent = "claude"\nprompt = "Write ${name}."\n`
  box.repository({
    'flock.toml': `[flock]\ncheck = "true"\napprove = "auto"\ntoken_budget = 1\n${agent('a')}${agent('b')}needs = "a"`,
  })
  model.on(/Write (\w)\./, (prompt) => [
    write(`${/Write (\w)\./.exec(prompt)[1]}.txt`, 'x\n'),
    say('Written.'),
  ])
  expect(await box.flk('run', '--wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('token budget'),
  })
  await box.json('pane', 'wait', 'a', '--until', 'paused')
  expect((await tasksOf(box)).b.state).toBe('pending')
  await expect
    .poll(async () => {
      await box.json('runs', 'resume')
      return (await tasksOf(box)).b.state
    })
    .toBe('accepted')
})

test('one night: ten dependent tasks meet a rate limit, a dropped connection and a clock jump, and all are accepted', async ({
  box,
  model,
}) => {
  box.configure({ allowEdits: true })
  // The cue is kept off a prompt's first line: that becomes a commit's subject, which later agents send too.
  const tasks = Array.from({ length: 10 }, (_, index) => {
    const needs = [index - 1 - (index % 2), index - 3]
      .filter((other) => other >= 0)
      .map((other) => `"t${other}"`)
    return `[task.t${index}]\nagent = "${index % 3 === 2 ? 'codex' : 'claude'}"\nprompt = "Add a part.\\nWrite part ${index}."\nneeds = [${needs}]\nattempts = 1\ndeadline = "20m"\nrecovery = "retry"`
  })
  box.repository({ 'flock.toml': `[flock]\ncheck = "ls part*"\n${tasks.join('\n')}` })
  const limit = quota(new Date(Date.now() + 30 * 60_000))
  const connection = drop()
  const trouble = { 4: [limit], 5: [connection] }
  const partOf = ({ prompts }) => /Write part (\d)/.exec(prompts.join('\n'))[1]
  model.on(/Write part \d/, (_, request) => [
    ...(trouble[partOf(request)] ?? []),
    write(`part${partOf(request)}`, 'x\n'),
    say('Written.'),
  ])
  model.on('Continue the task', (_, request) => [write(`part${partOf(request)}`, 'x\n'), say('Written.')])
  await box.serve('--require', join(ROOT, 'test/support/jumping-clock.cjs'))

  const started = await box.flk('run', '--approve', 'auto')
  expect(started.stdout).not.toContain('wait for your approval')
  await until(box, 't4', {
    state: 'pending',
    attempts_used: 0,
    why: expect.stringContaining('claude is rate-limited until'),
  })
  process.kill((await box.json('status')).host_pid, 'SIGUSR2')
  await until(box, 't9', { state: 'accepted' })
  await expect.poll(async () => (await box.json('runs'))[0].state).toBe('accepted')

  await connection.reached
  expect(Object.values(await tasksOf(box)).map(({ attempts_used }) => attempts_used)).toEqual(
    Array(10).fill(1),
  )
  expect(await box.json('pane', 'list')).toHaveLength(10)
  const [{ branch }] = await box.json('runs')
  expect(box.git('ls-tree', '--name-only', branch).match(/part/g)).toHaveLength(10)
})
