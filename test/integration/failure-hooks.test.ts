import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { startRun, taskOf, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const STARTED = { hook: { hook_event_name: 'UserPromptSubmit' } }
const FINISHED = { hook: { hook_event_name: 'Stop' } }
const FAILED = { hook: { hook_event_name: 'StopFailure', error: 'invalid_request' } }

/** Starts a task whose agent has changed a file, and is still working. */
async function startTask(box: Sandbox) {
  box.repository()
  const toy = ToyAgent.install(box)
  appendFileSync(join(box.home, 'agents/toy.toml'), '[launch]\n')
  await startRun(box, '[task.toy]\nagent = "toy"\nprompt = "Go."')
  await expect.poll(() => toy.prompts).toHaveLength(1)
  await toy.until('working')
  box.write({ 'work.txt': 'half' }, (await taskOf(box, 'toy')).folder)
  return toy
}

describe('a turn whose hook reports a failure, on a screen that shows none,', () => {
  test.for(['before the screen', 'after the screen', 'while no host runs'])(
    'makes no claim if the hook runs %s, and the next turn does',
    async (order, { box, expect }) => {
      const toy = await startTask(box)
      await toy.set(STARTED)
      if (order === 'while no host runs') await box.kill()
      if (order !== 'after the screen') await toy.set(FAILED)
      await toy.set({ busy: false, line: 'Done.' })
      await toy.until('idle,failed')
      if (order === 'after the screen') await toy.set(FAILED)

      await untilTask(box, 'toy', { asked: true, why: 'waits for you: its turn failed: invalid_request' })
      expect(await box.json('claim', 'list')).toEqual([])

      await toy.set({ busy: true, ...STARTED })
      await toy.until('working')
      await toy.set(FINISHED)
      await toy.set({ busy: false })
      await untilTask(box, 'toy', { state: 'claimed' })
    },
  )

  test('has its claim withdrawn if no earlier hook said that one would follow', async ({ box, expect }) => {
    const toy = await startTask(box)
    await toy.turn()
    await untilTask(box, 'toy', { state: 'claimed' })
    await toy.set(FAILED)
    await untilTask(box, 'toy', { state: 'failed' })
    expect(await box.json('claim', 'show', 'c1')).toMatchObject({ withdrawn: true })
  })
})
