import { once } from 'node:events'
import { signIn } from '../support/sign-in.ts'
import { Supervised } from './supervised.ts'
import { edit, expect, shell, test, write } from './test.ts'

const createLines = (prefix: string) =>
  Array.from({ length: 60 }, (_, index) => `${prefix}${index}`).join('\n')

const createProse = (length: number) => 'Rename each word here. '.repeat(length).slice(0, length - 3) + 'END'

/**
 * The lengths lie on both sides of those at which a paste is collapsed: 150 characters in OpenCode, 500 in
 * Gemini CLI, 800 in Claude Code and 1,000 in Codex.
 */
const LONG_PROMPTS = [
  { cols: 40, rows: 12, prompts: [createProse(145), createProse(499), '漢字のテスト😀'.repeat(18)] },
  { cols: 43, rows: 13, prompts: [`1. ${createProse(190)}\n\n2. ${createProse(190)}`, createProse(1001)] },
  { cols: 61, rows: 18, prompts: [createProse(799)] },
  { cols: 40, rows: 21, prompts: [`${createLines('Step ')}\n\nThe last paragraph.`] },
]

for (const agent of ['claude', 'codex', 'gemini', 'opencode']) {
  test(`${agent}: a dialog can be answered from Needs you only if the pane shows all of it`, async ({
    box,
    model,
  }) => {
    box.repository({ 'colour.txt': 'red\n' })
    model.on('Long command', [shell(createLines('touch file'))])
    model.on('Long file', [write('long.txt', `${createLines('line ')}\n`)])
    model.on('Short edit', [edit('colour.txt', 'red', 'green')])
    const pane = new Supervised(box, await box.json('pane', 'start', '--agent', agent, '--size', '61x22'))

    for (const prompt of ['Long command', 'Long file']) {
      await pane.reaches({ status: { takes_input: true } })
      await pane.prompt(prompt)
      await pane.reaches({ status: { dialog: { truncated: true, options: [] } } })
      // An agent may still be drawing the dialog, and an answer to an earlier drawing is refused as changed.
      const answerDialog = async () => {
        const { dialog } = await pane.need('blocked')
        return box.flk('pane', 'answer', pane.id, '1', '--dialog', dialog.id)
      }
      await expect.poll(answerDialog).toMatchObject({ code: 1, stderr: expect.stringContaining('cut off') })
      await pane.type('\x1b')
      await pane.endsTurn('interrupted')
    }

    await pane.prompt('Short edit')
    expect(await pane.dialog()).toMatchObject({
      truncated: false,
      detail: expect.stringMatching(/red[^]*green/),
    })
    await pane.answer('permission', /^(yes|allow once)/i)
    await pane.endsTurn('finished')
    expect(box.git('status', '--porcelain')).toContain('M colour.txt')
  })

  test(`${agent}: a prompt that is taller than the input box is submitted`, async ({ box, model }) => {
    box.repository()
    const { open } = await signIn(await box.serve())
    const pane = new Supervised(box, await box.json('pane', 'start', '--agent', agent, '--size', '40x12'))
    const terminal = open(`/terminal/${pane.id}`)
    await once(terminal, 'message')

    for (const { prompts, ...size } of LONG_PROMPTS) {
      terminal.send(JSON.stringify({ type: 'layout', ...size }))
      await pane.reaches({ size, status: { takes_input: true } })
      for (const prompt of prompts) {
        await pane.prompt(prompt)
        await pane.endsTurn('finished')
        expect(model.requests.at(-1)?.prompts.at(-1)).toContain(prompt)
      }
    }
  })
}
