import { describe, vi } from 'vitest'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`
const queued = (box: Sandbox) => () => box.json('prompt', 'list')

/** Queues "go", whose paste opens a dialog, and answers that dialog with Enter. The text stays in the box. */
async function leavePromptInBox(box: Sandbox) {
  const toy = await ToyAgent.start(box)
  await toy.set({ askOnPaste: 'Delete it all?' })
  await box.json('pane', 'prompt', 'toy', 'go', '--queue')
  await vi.waitUntil(async () => (await queued(box)())[0].state === 'failed', { timeout: 60_000 })
  await toy.set({ askOnPaste: '' })
  await box.json('pane', 'send', 'toy', '\r')
  await toy.until('idle')
  return toy
}

describe.concurrent('prompts', () => {
  test('a prompt is pasted, submitted and confirmed, and cannot break out of its paste', async ({
    box,
    expect,
  }) => {
    const toy = await ToyAgent.start(box)
    const text = 'one\r\n\x1b[201~\rtwo \x1b\x1b[201~[201~\x9b201~\x03 \x1b[31mré\x1b[0md'
    expect(await box.json('pane', 'prompt', 'toy', text)).toEqual({ turn: 1 })
    expect(toy.prompts).toEqual(['one\n\ntwo [201~ réd'])
    expect(toy.received).toBe(`${pasted(toy.prompts[0])}\r`)
    await toy.set({ busy: false })
    expect((await toy.until('idle')).turn).toMatchObject({ count: 1, outcome: 'finished' })
  })

  test('a turn has begun when it asks at once, with no work to be seen', async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    await toy.set({ askOnPrompt: 'May I?', answerAtOnce: true })
    expect(await box.json('pane', 'prompt', 'toy', 'go')).toEqual({ turn: 1 })
    expect(toy.received).toBe(`${pasted('go')}\r`)
    const { dialog } = await toy.until('blocked')
    await box.json('pane', 'answer', 'toy', '2', '--dialog', dialog.id)
    expect((await toy.until('idle')).turn).toMatchObject({ count: 1, outcome: 'interrupted' })
  })

  test('a blocked, unknown or paused pane is refused and gets no byte', async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    const refusal = async (text = 'go') => {
      const { code, stderr } = await box.flk('pane', 'prompt', 'toy', text)
      return code === 1 && stderr
    }
    expect(await refusal(' \n')).toContain('The prompt is empty')
    await box.json('pane', 'pause', 'toy')
    expect(await refusal()).toContain('is paused')
    await box.json('pane', 'resume', 'toy')
    await toy.ask('Delete it all?')
    expect(await refusal()).toContain('is blocked: Delete it all?')
    await toy.set({ covered: true })
    await toy.until('unknown')
    expect(await refusal()).toContain('is unknown')
    expect(toy.received).toBe('')
  })

  test('a dialog that opens after the paste gets no Enter', async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    await toy.set({ askOnPaste: 'Delete it all?' })
    const { code, stderr } = await box.flk('pane', 'prompt', 'toy', 'go')
    expect([code, stderr]).toEqual([1, expect.stringContaining('not submitted, because a dialog opened')])
    expect(toy.received).toBe(pasted('go'))
  })

  test('a prompt left in the input box is no longer listed once the developer submits it', async ({
    box,
    expect,
  }) => {
    const toy = await leavePromptInBox(box)
    await box.json('pane', 'prompt', 'toy', 'next', '--queue')
    await expect.poll(queued(box)).toMatchObject([
      { state: 'failed', why: expect.stringContaining('a dialog opened') },
      { state: 'waiting', why: expect.stringContaining('An earlier prompt is still in the input box') },
    ])
    await box.kill()
    await box.json('pane', 'send', 'toy', '\r')
    await expect.poll(queued(box)).toMatchObject([{ text: 'next' }])
    await toy.set({ busy: false })
    await expect.poll(queued(box)).toEqual([])
    expect(toy.prompts).toEqual(['go', 'next'])
  })

  test('a prompt that the developer clears from the input box stays listed as failed', async ({
    box,
    expect,
  }) => {
    const toy = await leavePromptInBox(box)
    await box.json('pane', 'send', 'toy', '\x15')
    await expect.poll(() => toy.until('idle')).toMatchObject({ draft: false })
    await box.json('pane', 'send', 'toy', 'other\r')
    await toy.turn()
    expect(toy.prompts).toEqual(['other'])
    expect(await queued(box)()).toMatchObject([{ state: 'failed', text: 'go' }])
  })

  test('a lost Enter is sent again, and the paste is not', async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    await toy.set({ entersToLose: 1 })
    await box.json('pane', 'prompt', 'toy', 'go')
    expect(toy.received.replace(/\r{2,}$/, '<Enters>')).toBe(`${pasted('go')}<Enters>`)
    expect(toy.prompts).toEqual(['go'])
  })

  test('a prompt waits in view while a draft is in the box, and goes once it is cleared', async ({
    box,
    expect,
  }) => {
    const toy = await ToyAgent.start(box)
    await box.json('pane', 'send', 'toy', 'half a thought')
    const prompting = box.flk('pane', 'prompt', 'toy', 'go')
    await expect.poll(queued(box)).toMatchObject([{ state: 'waiting', why: 'The input box holds a draft.' }])
    const impatient = await box.flk('pane', 'prompt', 'toy', 'later', '--timeout', '1')
    expect([impatient.code, impatient.stderr]).toEqual([1, expect.stringContaining('nothing was written')])
    expect(toy.received).toBe('half a thought')
    await box.json('pane', 'send', 'toy', '\x15')
    expect((await prompting).code).toBe(0)
    expect(toy.prompts).toEqual(['go'])
    expect(await queued(box)()).toEqual([])
  })

  test('queued prompts outlast a dialog and a killed host, go in order, and can be cancelled', async ({
    box,
    expect,
  }) => {
    const toy = await ToyAgent.start(box)
    await toy.ask('Delete it all?')
    const queue = (text: string) => box.json('pane', 'prompt', 'toy', text, '--queue')
    const [, second] = [await queue('first'), await queue('second'), await queue('third')]
    await box.json('prompt', 'cancel', second.id)
    await box.kill()
    await expect
      .poll(queued(box))
      .toMatchObject([{ text: 'first', why: expect.stringContaining('blocked') }, { text: 'third' }])
    expect(toy.received).toBe('')

    await toy.set({ question: '' })
    await expect.poll(() => toy.received, { interval: 5 }).toContain('first')
    await box.kill()
    await expect.poll(queued(box)).toMatchObject([{ text: 'third', why: 'The agent is working.' }])
    await toy.set({ busy: false })
    await expect.poll(queued(box)).toEqual([])
    expect(toy.received).toBe(`${pasted('first')}\r${pasted('third')}\r`)
  })

  test('a queued prompt whose agent exits stays in view as failed, and Needs you says so', async ({
    box,
    expect,
  }) => {
    const toy = await ToyAgent.start(box)
    await toy.set({ busy: true })
    await toy.until('working')
    await box.json('pane', 'prompt', 'toy', 'go', '--queue')
    await toy.set({ exit: 0 })
    await expect.poll(queued(box)).toMatchObject([{ state: 'failed', text: 'go' }])
    expect(JSON.stringify(await box.json('needs'))).toContain('A prompt was not delivered')
  })

  test("a pane may neither prompt nor answer another's agent", async ({ box, expect }) => {
    const toy = await ToyAgent.start(box)
    const { id } = await toy.ask('Delete it all?')
    const tries = `flk pane prompt toy go; flk pane prompt toy go --queue; flk pane answer toy 1 --dialog ${id}`
    await box.json('pane', 'start', '--name', 'eager', '--size', '200x20', '--', 'sh', '-c', tries)
    await box.json('pane', 'wait', 'eager', '--until', 'exited')
    expect((await box.flk('pane', 'read', 'eager')).stdout.match(/developer/g)).toHaveLength(3)
    expect(toy.received).toBe('')
  })
})
