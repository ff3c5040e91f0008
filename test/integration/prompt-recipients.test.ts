import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe } from 'vitest'
import type { Sandbox } from '../support/sandbox.ts'
import { startRun } from '../support/runs.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const TURN_START_TIMEOUT = { timeout: 60_000, interval: 500 }

/** The toy ignores its arguments, so a first prompt among them starts no turn. */
function installToy(box: Sandbox) {
  const toy = ToyAgent.install(box)
  appendFileSync(join(box.home, 'agents/toy.toml'), '[launch]\nprompt = ["{prompt}"]\n')
  return toy
}

/** Types the toy into an interactive shell, and queues a prompt while it works. */
async function queueInShell(box: Sandbox) {
  const toy = installToy(box)
  await box.json('pane', 'start', '--name', 'toy', '--', 'bash', '--norc')
  await box.json('pane', 'send', 'toy', 'toy\r')
  await toy.until('idle')
  await toy.set({ busy: true })
  await toy.until('working')
  await box.json('pane', 'prompt', 'toy', 'Delete the build', '--queue')
  return toy
}

describe.concurrent('the recipient of a prompt', () => {
  test.for(['running', 'down'])(
    'is not the next agent in the pane, with the host %s',
    async (host, { box, expect }) => {
      const toy = await queueInShell(box)
      if (host === 'down') await box.kill()
      await toy.set({ exit: 0 })
      await expect.poll(async () => (await box.json('pane', 'explain', 'toy')).status.agent).toBeUndefined()
      await box.json('pane', 'send', 'toy', 'toy\r')
      await toy.until('idle')
      await box.json('pane', 'prompt', 'toy', 'Hello')

      expect(toy.prompts).toEqual(['Hello'])
      expect(await box.json('prompt', 'list')).toMatchObject([{ state: 'failed', text: 'Delete the build' }])
      expect(await box.json('needs')).toMatchObject([
        { detail: expect.stringMatching(/has exited.*Delete the build/) },
      ])
    },
  )

  test('gets it after a suspension and fg', async ({ box, expect }) => {
    const toy = await queueInShell(box)
    const [{ recipient }] = await box.json('prompt', 'list')
    process.kill(recipient.pid, 'SIGSTOP')
    await expect
      .poll(() => box.json('prompt', 'list'))
      .toMatchObject([{ state: 'waiting', why: expect.stringContaining('not in the foreground') }])
    await box.json('pane', 'send', 'toy', 'stty raw -echo; fg\r')
    await toy.set({ busy: false })
    await expect.poll(() => toy.prompts).toEqual(['Delete the build'])
  })

  test('is not another conversation of the same process', async ({ box, expect }) => {
    const toy = installToy(box)
    await box.json('agent', 'start', 'toy')
    await toy.until('idle')
    await toy.set({ busy: true, hook: { hook_event_name: 'SessionStart', session_id: 'first' } })
    await toy.until('working')
    await box.json('agent', 'conversations')
    await box.json('pane', 'prompt', 'toy', 'Delete the build', '--queue')
    await toy.set({ busy: false, draft: '/clear' })
    await toy.until('idle')
    await toy.set({ hook: { hook_event_name: 'SessionStart', session_id: 'second' } })
    await expect
      .poll(() => box.json('prompt', 'list'))
      .toMatchObject([{ state: 'failed', why: expect.stringContaining('another conversation') }])
    expect(toy.received).toBe('')
  })
})

describe.concurrent('a prompt that starts no turn', { timeout: 120_000 }, () => {
  test('is in Needs you with its text, and a restart does not repeat it', async ({ box, expect }) => {
    installToy(box)
    const { id, command } = await box.json('agent', 'start', 'toy', '--prompt', 'Go on', '--', '--loud')
    expect(command).toEqual(['toy', '--loud', 'Go on'])
    await expect
      .poll(() => box.json('needs'), TURN_START_TIMEOUT)
      .toMatchObject([{ pane: id, detail: expect.stringMatching(/started no turn.*empty input box.*Go on/) }])
    await box.json('pane', 'close', id)
    expect((await box.json('pane', 'restart', id)).command).toEqual(['toy', '--loud'])
  })

  test('says so if it is in the input box, and is removed once the developer submits it', async ({
    box,
    expect,
  }) => {
    const toy = installToy(box)
    await box.json('agent', 'start', 'toy', '--prompt', 'Go on')
    await toy.until('idle')
    await toy.set({ draft: 'Go on' })
    await expect
      .poll(() => box.json('prompt', 'list'), TURN_START_TIMEOUT)
      .toMatchObject([{ state: 'failed', why: expect.stringContaining('text that was not submitted') }])
    await box.json('pane', 'send', 'toy', '\r')
    await expect.poll(() => box.json('prompt', 'list')).toEqual([])
  })

  test('gives the exit code of an agent that exited first', async ({ box, expect }) => {
    const toy = installToy(box)
    await box.json('agent', 'start', 'toy', '--prompt', 'Go on')
    await toy.until('idle')
    await toy.set({ exit: 3 })
    await expect
      .poll(() => box.json('prompt', 'list'))
      .toMatchObject([{ state: 'failed', why: 'It started no turn: the agent exited with code 3.' }])
  })

  test('puts its task in Needs you, and a retry sends the whole prompt', async ({ box, expect }) => {
    box.repository()
    const toy = installToy(box)
    await startRun(box, '[task.toy]\nagent = "toy"\nprompt = "Fix the build."')
    await expect
      .poll(() => box.json('needs'), TURN_START_TIMEOUT)
      .toMatchObject([{ kind: 'task', detail: expect.stringContaining('started no turn') }])
    await box.json('task', 'retry', 'toy')
    await expect.poll(() => toy.prompts).toEqual([expect.stringContaining('Fix the build.')])
  })

  test('is in Needs you while it is stalled behind a draft', async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    await toy.set({ draft: 'half a thought' })
    await box.json('pane', 'prompt', 'toy', '!go', '--queue')
    await expect
      .poll(() => box.json('needs'), TURN_START_TIMEOUT)
      .toMatchObject([{ unread: true, detail: expect.stringContaining('holds a draft') }])
    await box.json('pane', 'pause', 'toy')
    await expect
      .poll(() => box.json('needs'))
      .toMatchObject([{ detail: expect.stringContaining('is paused') }])
    await box.json('pane', 'resume', 'toy')
    await toy.set({ draft: '' })
    await expect.poll(() => toy.prompts).toEqual(['\\!go'])
    await expect.poll(() => box.json('needs')).toEqual([])
  })
})
