import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe } from 'vitest'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { Console } from '../support/console.ts'
import { startRun as startClaimingRun } from '../support/landing.ts'
import { finishNewerRuns } from '../support/newer-runs.ts'
import { open, startRun } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

async function callHost(box: Sandbox, method: any, params: object = {}): Promise<any> {
  const client = await connectHost(new Home(box.home))
  return client.call(method, params).finally(client.close)
}

const formatRows = (rows: any[]) => rows.map(({ title, detail }) => `${title}: ${detail}`).sort()
const listNeeds = async (box: Sandbox) => formatRows(await callHost(box, 'attention.list'))
const listDigest = async (box: Sandbox, list: string) =>
  formatRows((await callHost(box, 'replay.digest', { since: 0 }))[list])

async function restartFlock(box: Sandbox) {
  await box.json('stop')
  await box.json('needs')
}

describe.concurrent('an item of a run', () => {
  test('stays behind 20 newer runs and through flk stop, until it is settled', async ({ box, expect }) => {
    box.repository()
    const failed = await startRun(box, '[task.lint]\nrun = "echo 3 problems; exit 2"\nattempts = 1')
    const blocked = await startClaimingRun(box, { check: 'false' }, { api: { run: 'touch a', attempts: 1 } })
    for (const { id } of [failed, blocked]) await callHost(box, 'run.wait', { run: id })
    await finishNewerRuns(box)
    await restartFlock(box)

    const [claim, failure] = await box.json('needs')
    expect([claim, failure]).toMatchObject([
      { claim: 'c1' },
      { detail: 'failed: exit code 2: 3 problems', unread: true },
    ])
    expect(await listDigest(box, 'failed')).toContain('lint: exit code 2: 3 problems')
    const window = await new Console(box).connect()
    const snapshot = new Promise<any>((resolve) => window.peer.on('view.changed', resolve))
    await window.call('view.watch')
    expect((await snapshot).tasks.put.map(({ id }) => id)).toEqual(
      expect.arrayContaining([claim.task, failure.task]),
    )

    await callHost(box, 'attention.see', { id: failure.id })
    await restartFlock(box)
    expect(await box.json('needs')).toMatchObject([{ claim: 'c1' }])
  })

  test('is listed for the 21st failure once an earlier one is seen', async ({ box, expect }) => {
    const tasks = Array.from({ length: 21 }, (_, index) => `[task.t${index}]\nrun = "false"\nattempts = 1`)
    const { id } = await startRun(box, tasks.join('\n'))
    await callHost(box, 'run.wait', { run: id })
    const first = await box.json('needs')
    expect(first).toHaveLength(20)
    for (const item of first) await callHost(box, 'attention.see', { id: item.id })
    expect(await box.json('needs')).toMatchObject([{ kind: 'notice', unread: true }])
  })

  test('leaves while its task is archived', async ({ box, expect }) => {
    box.repository()
    const run = await startClaimingRun(box, {}, { api: 'touch a', lint: { run: 'false', attempts: 1 } })
    await run.claim('api', 'ready')
    await expect.poll(() => listNeeds(box)).toHaveLength(2)
    const window = await new Console(box).connect()
    let windowRow: any
    window.peer.on('view.changed', ({ claims }) => (windowRow = claims?.put?.[0] ?? windowRow))
    await window.call('view.watch')
    await expect.poll(() => windowRow).toMatchObject({ needs_you: true })
    for (const task of ['api', 'lint']) await box.json('archive', task)
    expect(await listNeeds(box)).toEqual([])
    expect(await box.json('claim', 'list')).toMatchObject([{ needs_you: false }])
    await expect.poll(() => windowRow).toMatchObject({ needs_you: false })
    await box.json('archive', 'api', '--undo')
    await expect.poll(() => windowRow).toMatchObject({ needs_you: true })
    expect(await box.json('needs')).toMatchObject([{ claim: 'c1' }])
  })

  test('names the missing variables of a finished run whose merge they block', async ({ box, expect }) => {
    box.repository()
    box.env.DATABASE_URL = 'staging'
    const run = await startClaimingRun(box, {}, { api: 'touch a' })
    await run.approve('api')
    await run.freed('api')
    await box.json('stop')
    delete box.env.DATABASE_URL
    expect((await box.flk('merge', run.id)).stderr).toContain('is held')
    expect(await box.json('needs')).toMatchObject([
      { kind: 'task', held_run: { run: run.id, variables: ['DATABASE_URL'] } },
    ])
    await box.json('runs', 'resume', run.id, '--drop-env')
    expect(await listNeeds(box)).toEqual([])
  })
})

describe.concurrent('an unread item of a pane', () => {
  test('survives flk stop and the restart of its pane, and a seen one does not return', async ({
    box,
    expect,
  }) => {
    const [done, seen, broken, asking] = await Promise.all(
      ['done', 'seen', 'broken', 'asking'].map((name) => ToyAgent.start(box, name)),
    )
    await Promise.all([done.turn(), seen.turn(), broken.turn('! The line is down', 'failed')])
    await asking.ask('May I?')
    await expect.poll(() => listNeeds(box)).toHaveLength(4)
    const { id } = (await box.json('needs')).find(({ title }) => title === 'seen')
    await callHost(box, 'attention.see', { id })

    await restartFlock(box)
    const unread = ['broken: The line is down', 'done: It has finished.']
    expect(await listNeeds(box)).toEqual(['asking: It was interrupted while it asked: May I?', ...unread])
    for (const toy of [done, seen, broken, asking]) await toy.restart()
    expect(await listNeeds(box)).toEqual(unread)

    await broken.turn()
    await expect.poll(() => listNeeds(box)).toEqual(['broken: It has finished.', 'done: It has finished.'])
    for (const item of await box.json('needs')) await callHost(box, 'attention.see', { id: item.id })
    expect(await listNeeds(box)).toEqual([])
  })

  test('survives work that its restarted agent shows while it starts', async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    await toy.turn()
    await expect.poll(() => listNeeds(box)).toHaveLength(1)
    await restartFlock(box)
    await toy.restart()
    await toy.set({ busy: true })
    await toy.until('working')
    expect(await listNeeds(box)).toEqual([])
    await restartFlock(box)
    expect(await listNeeds(box)).toEqual(['toy: It has finished.'])
  })

  test('keeps its reply once the agent is quit in a shell or replaced, until a prune', async ({
    box,
    expect,
  }) => {
    const toy = ToyAgent.install(box)
    appendFileSync(join(box.home, 'agents/toy.toml'), '[launch]\n')
    await box.json('pane', 'start', '--name', 'toy')
    await box.json('pane', 'send', 'toy', 'toy\r')
    await toy.until('idle')
    await toy.set({ busy: true })
    await toy.until('working')
    await toy.set({ hook: { hook_event_name: 'Stop', last_assistant_message: 'Renamed it.' } })
    await toy.set({ busy: false })
    const items = [{ kind: 'finished', last_reply: 'Renamed it.' }]
    await expect.poll(() => box.json('needs')).toMatchObject(items)

    await toy.set({ exit: 0 })
    await expect.poll(async () => (await box.json('pane', 'list'))[0].status.agent).toBeUndefined()
    expect(await box.json('needs')).toMatchObject(items)
    await restartFlock(box)
    await box.json('pane', 'restart', 'toy')
    await box.json('pane', 'send', 'toy', 'toy\r')
    await toy.until('idle')
    expect(await box.json('needs')).toMatchObject(items)
    expect(await listDigest(box, 'finished')).toEqual(['toy: Renamed it.'])

    await box.json('pane', 'close', 'toy')
    await callHost(box, 'recording.prune', { pane: 'toy' })
    expect(await listDigest(box, 'finished')).toEqual(['toy: Finished its turn.'])
  })

  test('survives the exit of its agent', async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    await toy.turn()
    await expect.poll(() => listNeeds(box)).toHaveLength(1)
    await toy.set({ exit: 0 })
    await toy.until('exited')
    expect(await listNeeds(box)).toEqual(['toy: It has finished.'])
  })
})

test('a waiting prompt is listed with its current reason, unannounced, until it is delivered', async ({
  box,
  expect,
}) => {
  const toy = await ToyAgent.start(box)
  await toy.set({ draft: 'half a thought' })
  await box.json('pane', 'prompt', 'toy', 'Delete the build', '--queue')
  await expect
    .poll(() => box.json('needs'))
    .toMatchObject([{ unread: false, detail: expect.stringMatching(/holds a draft.*Delete the build/) }])
  await box.json('pane', 'pause', 'toy')
  await expect.poll(() => listNeeds(box)).toEqual([expect.stringContaining('is paused')])
  await box.json('pane', 'resume', 'toy')
  await toy.set({ draft: '' })
  await expect.poll(() => toy.prompts).toEqual(['Delete the build'])
  await expect.poll(() => listNeeds(box)).toEqual([])
})

test('a prompt that flk stop fails says so', async ({ box, expect }) => {
  const toy = await ToyAgent.start(box)
  await toy.set({ busy: true })
  await toy.until('working')
  await box.json('pane', 'prompt', 'toy', 'Delete the build', '--queue')
  await restartFlock(box)
  await expect.poll(() => listNeeds(box)).toEqual([expect.stringMatching(/`flk stop`.*Delete the build/)])
})

describe.concurrent('While you were away', () => {
  test('keeps the failure of a pane that was closed or restarted, until its output is pruned', async ({
    box,
    expect,
  }) => {
    const start = (name: string, script: string) =>
      box.json('pane', 'start', '--name', name, '--', 'sh', '-c', script)
    await start('closed', 'exit 2')
    await start('restarted', 'test -e ~/fixed && exec cat; exit 3')
    await start('trapping', 'trap "exit 1" HUP TERM; echo ready; read line')
    for (const name of ['closed', 'restarted']) await box.json('pane', 'wait', name, '--until', 'exited')
    const toy = await ToyAgent.start(box)
    await toy.turn('! The line is down', 'failed')
    open(box, 'fixed')
    await box.json('pane', 'restart', 'restarted')
    for (const name of ['closed', 'trapping', 'toy']) await box.json('pane', 'close', name)
    await toy.restart()
    await box.json('pane', 'close', 'toy')

    const exits = ['closed: Exited with 2.', 'restarted: Exited with 3.']
    expect(await listDigest(box, 'failed')).toEqual([...exits, 'toy: The line is down'])
    await callHost(box, 'recording.prune', { pane: 'toy' })
    expect(await listDigest(box, 'failed')).toEqual([...exits, 'toy: Its turn failed.'])
  })

  test('drops the interruption of an idle agent once it is brought back', async ({ box, expect }) => {
    const [idle, busy] = await Promise.all(['idle', 'busy'].map((name) => ToyAgent.start(box, name)))
    await busy.set({ busy: true })
    await busy.until('working')
    await restartFlock(box)
    expect(await listDigest(box, 'failed')).toEqual(['busy: Was interrupted.', 'idle: Was interrupted.'])
    await Promise.all([idle.restart(), busy.restart()])
    expect(await listDigest(box, 'failed')).toEqual(['busy: Was interrupted.'])
  })

  test('says what a task did, and keeps the failure of one that was retried', async ({ box, expect }) => {
    const command = 'test -e ~/fixed'
    const { id } = await startRun(box, `[task.build]\nrun = "${command}"\nattempts = 1`)
    await callHost(box, 'run.wait', { run: id })
    open(box, 'fixed')
    await box.json('task', 'retry', 'build')
    await expect.poll(() => listDigest(box, 'finished')).toEqual([`build: Ran: ${command}`])
    expect(await listDigest(box, 'failed')).toEqual(['build: exit code 1'])
  })
})
