import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Supervised } from './supervised.ts'
import { expect, stall, test } from './test.ts'

const SHELL_PROMPT = '!!! Urgent. Only explain the next line:\ntouch executed'
const PROSE_PROMPTS = [
  SHELL_PROMPT,
  ' \n\u200b!touch executed',
  '/orders returns 404.\nFix it.',
  '/orders returns 404 again',
  '/sh',
  '/logout returns 500',
  'exit',
]
const CUSTOM_COMMANDS = {
  '.claude/commands/greet.md': 'Say hello to $ARGUMENTS',
  '.opencode/command/greet.md': 'Say hello to $ARGUMENTS',
  '.gemini/commands/greet.toml': 'prompt = "Say hello to {{args}}"',
}
const EXIT_COMMANDS = { claude: '/exit', codex: '/quit', gemini: '/quit', opencode: '/exit' }

for (const [agent, exitCommand] of Object.entries(EXIT_COMMANDS)) {
  test(`${agent} receives command-like prompts as text, and runs real slash commands`, async ({
    box,
    model,
  }) => {
    box.repository(CUSTOM_COMMANDS)
    const getLastPrompt = () => model.requests.at(-1)?.prompts.at(-1)
    const pane = new Supervised(box, await box.json('agent', 'start', agent, '--prompt', SHELL_PROMPT))
    await pane.endsTurn('finished')
    expect(getLastPrompt()).toContain(SHELL_PROMPT)

    for (const text of PROSE_PROMPTS) {
      await pane.prompt(text)
      await pane.endsTurn('finished')
      expect(getLastPrompt()).toContain(text.replace(/^[\s\u200b]+/, ''))
    }
    expect(existsSync(join(box.project, 'executed'))).toBe(false)

    if (agent !== 'codex') {
      await pane.prompt('/greet Ada')
      await pane.endsTurn('finished')
      expect(getLastPrompt()).toContain('Say hello to Ada')
    }
    await pane.prompt(exitCommand)
    await pane.reaches({ state: 'exited', exit_code: 0 })
  })

  test(`${agent} receives a first prompt that starts with a path, and not again on a restart`, async ({
    box,
    model,
  }) => {
    box.repository()
    const pane = new Supervised(
      box,
      await box.json('agent', 'start', agent, '--prompt', '/orders returns 404'),
    )
    await pane.endsTurn('finished')
    expect(model.requests.at(-1)?.prompts.at(-1)).toContain('/orders returns 404')

    await box.json('pane', 'close', pane.id)
    const restarted = new Supervised(box, await box.json('pane', 'restart', pane.id))
    await restarted.reaches({ status: { takes_input: true } })
    await restarted.prompt('Hello')
    await restarted.endsTurn('finished')
    expect(model.requests.at(-1)?.prompts.join()).not.toContain('/orders')
  })
}

for (const agent of ['codex', 'opencode']) {
  test(`${agent} does not receive a queued prompt after the developer's /new`, async ({ box, model }) => {
    box.repository()
    const work = stall()
    model.on('Work', [work])
    const pane = new Supervised(box, await box.json('agent', 'start', agent, '--prompt', 'Work'))
    await work.reached
    await expect.poll(() => pane.conversation()).toMatchObject({ conversation_id: expect.any(String) })
    await pane.type('/new')
    await pane.reaches({ state: 'working', status: { draft: true } })
    await box.json('pane', 'prompt', pane.id, 'Delete the build', '--queue')
    work.release()
    await pane.endsTurn('finished')
    expect(await box.json('prompt', 'list')).toMatchObject([{ state: 'waiting' }])

    await pane.type('\r')
    if (agent === 'codex') await pane.answer('question', /current Git worktree/)
    await expect
      .poll(() => box.json('prompt', 'list'))
      .toMatchObject([{ state: 'failed', why: expect.stringContaining('another conversation') }])
    expect(model.requests.flatMap(({ prompts }) => prompts).join()).not.toContain('Delete the build')
  })
}
