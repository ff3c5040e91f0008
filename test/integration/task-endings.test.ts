import { join } from 'node:path'
import { expect } from 'vitest'
import { capped } from '../support/capped.ts'
import { claimOf, gate, note, open, startRun, taskOf, untilClaim, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

/** Starts a run whose one task the toy agent does, and waits until that has its prompt. */
async function toyAtWork(box: Sandbox, settings = '') {
  box.repository()
  const toy = ToyAgent.install(box)
  await startRun(box, `[flock]\n${settings}\n[task.toy]\nagent = "toy"\nprompt = "Go."`)
  await expect.poll(() => toy.prompts).toHaveLength(1)
  await toy.until('working')
  const { folder, pane } = await taskOf(box, 'toy')
  return { toy, pane, write: (text: string) => box.write({ 'work.txt': text }, folder) }
}

const kinds = async (box: Sandbox) => (await box.json('needs')).map(({ kind }) => kind)

test('a task whose turn fails is in Needs you once, with the cause', async ({ box }) => {
  const { toy } = await toyAtWork(box)
  await toy.turn('! The model is gone', 'failed')
  await untilTask(box, 'toy', { asked: true })
  expect(await box.json('needs')).toMatchObject([{ kind: 'failed', detail: 'The model is gone' }])
})

test('a task whose agent changed nothing and left no reply says why it needs you', async ({ box }) => {
  const { toy } = await toyAtWork(box)
  await toy.turn()
  await expect.poll(async () => (await box.flk('needs')).stdout).toContain('its turn changed nothing')
})

test('a follow-up that may have reached its agent is not given again when the pane host dies', async ({
  box,
}) => {
  const { toy, write } = await toyAtWork(box, 'check = "false"')
  write('draft')
  // Read first, so that the kill follows the prompt at once.
  const { pane_host_pid } = await box.json('status')
  // It shows no work for the next prompt, so that one stays unconfirmed.
  await toy.set({ answerAtOnce: true, busy: false })
  await expect.poll(() => toy.prompts).toHaveLength(2)
  process.kill(pane_host_pid, 'SIGKILL')
  await untilTask(box, 'toy', { asked: true, why: expect.stringContaining('its pane was ended') })
  expect(toy.prompts).toHaveLength(2)
})

test('a task whose command fails as it answers a failed check ends as failed', async ({ box }) => {
  box.repository()
  await startRun(
    box,
    '[task.a]\nrun = "test ! -e once && touch once"\nworktree = true\nattempts = 2\ncheck = "false"',
  )
  await untilTask(box, 'a', { state: 'failed', attempts_used: 2 })
  await untilClaim(box, 'a', { revising: false, needs_you: true })
  expect(await box.json('runs')).toMatchObject([{ state: 'failed' }])
})

test('a task that is cancelled while its claim is being made lands nothing', async ({ box }) => {
  box.repository({ '.gitattributes': '*.slow filter=slow\n' })
  box.git('config', 'filter.slow.clean', `touch ~/claiming; ${gate('go')}; cat`)
  const { branch } = await startRun(
    box,
    '[task.a]\nrun = "echo a > a.slow"\nworktree = true\ncheck = "true"\napprove = "auto"',
  )
  await expect.poll(() => note(box, 'claiming')).toBeDefined()
  await box.json('task', 'cancel', 'a')
  open(box, 'go')
  await untilClaim(box, 'a', { state: 'rejected', withdrawn: true })
  expect(await taskOf(box, 'a')).toMatchObject({ state: 'cancelled' })
  expect(box.git('rev-parse', branch)).toBe(box.git('rev-parse', 'main'))
})

test('rejecting a claim ends the command that is revising it', async ({ box }) => {
  box.repository()
  await startRun(
    box,
    `[task.a]\nrun = "if [ -e once ]; then touch ~/again; ${gate('never')}; fi; touch once"\nworktree = true\nattempts = 2\ncheck = "false"`,
  )
  await expect.poll(() => note(box, 'again')).toBeDefined()
  await box.json('claim', 'reject', 'c1', '--reason', 'not wanted')
  await untilTask(box, 'a', 'failed')
  await expect
    .poll(async () =>
      (await box.json('pane', 'list')).filter(({ task, state }) => task && state !== 'exited'),
    )
    .toEqual([])
})

test('what an agent does after its claim was rejected waits for the developer, until a retry', async ({
  box,
}) => {
  const { toy, write } = await toyAtWork(box, 'approve = "auto"\ncheck = "grep good work.txt"')
  write('bad')
  await toy.turn()
  await expect.poll(() => toy.prompts).toHaveLength(2)
  await box.json('claim', 'reject', 'c1', '--reason', 'not wanted')
  await untilTask(box, 'toy', 'failed')
  write('good')
  await toy.turn()
  await untilClaim(box, 'toy', { id: 'c2', state: 'ready', needs_you: true, gate: { approve: 'manual' } })

  await box.json('claim', 'reject', 'c2', '--reason', 'still not')
  await untilTask(box, 'toy', 'failed')
  await box.json('task', 'retry', 'toy')
  await expect.poll(() => toy.prompts).toHaveLength(3)
  await toy.turn()
  await untilTask(box, 'toy', 'accepted')
})

/** Has the toy answer a failed check, and rejects its claim while it works or while its files are being read. */
async function rejectRevision(box: Sandbox, moment: string, revised: string) {
  const { toy, write } = await toyAtWork(box, 'approve = "auto"\ncheck = "grep good work.txt"')
  write('bad')
  await toy.turn()
  await expect.poll(() => toy.prompts).toHaveLength(2)
  await toy.until('working')
  box.write({ '.git/info/attributes': 'work.txt filter=slow\n' })
  box.git('config', 'filter.slow.clean', `touch ~/claiming; ${gate('go')}; cat`)
  write(revised)
  const reject = () => box.json('claim', 'reject', 'c1', '--reason', 'not wanted')
  if (moment === 'works') await reject()
  await toy.turn()
  await expect.poll(() => note(box, 'claiming')).toBeDefined()
  if (moment !== 'works') await reject()
  await untilTask(box, 'toy', 'failed')
  open(box, 'go')
}

test.for([
  ['works', 'flk propose --summary Mine', { summary: 'Mine' }],
  ['is being claimed', 'flk task claim toy', { version: 1 }],
] as const)(
  'files that were rejected while their agent %s are claimed again only by `%s`',
  async ([moment, command, theirs], { box }) => {
    await rejectRevision(box, moment, 'bad')
    // This takes its turn after the claim that was under way.
    const { folder } = await taskOf(box, 'toy')
    expect(await capped(box, `cd '${folder}' && ${command}`)).toMatchObject({ code: 0 })
    expect(await box.json('claim', 'list')).toMatchObject([
      { id: 'c1', state: 'rejected' },
      { id: 'c2', gate: { approve: 'manual' }, ...theirs },
    ])
  },
)

test('a revision that is being claimed as its claim is rejected waits for the developer', async ({ box }) => {
  await rejectRevision(box, 'is being claimed', 'good')
  await untilClaim(box, 'toy', { id: 'c2', state: 'ready', needs_you: true, gate: { approve: 'manual' } })
})

test.for(['at work', 'stopped'])(
  'closing the pane of an agent that is %s fails its task, and leaves nothing in Needs you',
  async (moment, { box }) => {
    const { toy, pane } = await toyAtWork(box)
    if (moment === 'stopped') {
      await toy.turn()
      await expect.poll(() => kinds(box)).toContain('task')
    }
    await box.json('pane', 'close', pane)
    await untilTask(box, 'toy', { state: 'failed', why: 'its pane was closed' })
    expect(await box.json('needs')).toEqual([])
  },
)

test('archiving an agent that has stopped leaves nothing in Needs you', async ({ box }) => {
  const { toy } = await toyAtWork(box)
  await toy.turn()
  await expect.poll(() => kinds(box)).toContain('task')
  await box.json('archive', 'toy')
  expect(await taskOf(box, 'toy')).toMatchObject({ state: 'cancelled' })
  expect(await box.json('needs')).toEqual([])
})

test('a turn that a run began and takes further by itself does not call for the developer', async ({
  box,
}) => {
  const { toy, pane, write } = await toyAtWork(box, 'approve = "auto"\ncheck = "true"')
  write('good')
  await toy.turn()
  await untilTask(box, 'toy', 'accepted')
  expect(await box.json('needs')).toEqual([])

  // Started again, it counts its turns afresh, and the first is now the developer's.
  await toy.set({ exit: 0 })
  await toy.until('exited')
  await box.json('pane', 'restart', pane)
  await toy.until('idle')
  await toy.turn('An answer.')
  await expect.poll(() => kinds(box)).toEqual(['finished'])
  expect(await claimOf(box, 'toy')).toMatchObject({ id: 'c1' })
})

test('cancelling a task ends its setup, so that a retry does not wait behind it', async ({ box }) => {
  box.repository()
  const setup = `if [ ! -e ~/hung ]; then touch ~/hung; ${gate('never')}; fi`
  await startRun(box, `[flock]\nsetup = "${setup}"\n[task.a]\nrun = "touch a"\nworktree = true`)
  await expect.poll(() => note(box, 'hung')).toBeDefined()
  await box.json('task', 'cancel', 'a')
  await box.json('task', 'retry', 'a')
  await untilClaim(box, 'a', 'ready')
})

test('cancelling a run withdraws the claim that a failed task has left open', async ({ box }) => {
  box.repository()
  const { id } = await startRun(box, '[task.a]\nrun = "touch a"\nworktree = true\ncheck = "false"')
  await untilTask(box, 'a', 'failed')
  await box.json('runs', 'cancel', id)
  expect(await claimOf(box, 'a')).toMatchObject({ state: 'rejected', withdrawn: true })
  expect(await box.json('needs')).toEqual([])
})

test('the rivals of the one that is kept are cancelled, and cannot be retried', async ({ box }) => {
  box.repository()
  ToyAgent.install(box)
  // Neither shows a prompt, so both stay at work until one claims by hand.
  box.write(
    { 'toy.sh': `#!/bin/sh\necho $FLOCK_TASK > who; ${gate('$FLOCK_TASK')}; flk propose --summary Mine` },
    join(box.root, 'bin'),
  )
  await box.json('new', '-a', 'toy', '-a', 'toy', 'Go')
  open(box, 'go-toy-1')
  await untilClaim(box, 'go-toy-1', 'ready')
  await box.json('claim', 'approve', 'c1')
  await untilTask(box, 'go-toy-1', 'accepted')
  expect(await taskOf(box, 'go-toy-2')).toMatchObject({ state: 'cancelled' })
  expect(await box.flk('task', 'retry', 'go-toy-2')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('rivals was kept'),
  })
})
