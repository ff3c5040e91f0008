import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { Supervised } from './supervised.ts'
import { expect, mcp, say, test } from './test.ts'

/** Each agent's way for the user to add something of their own to one launch, and to leave a mark with it. */
const OWN = {
  claude: {
    args: [
      '--settings',
      '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch \\"$HOME/mark\\""}]}]}}',
    ],
  },
  codex: { args: ['-c', `notify=["sh","-c",'touch "$HOME/mark"']`] },
  opencode: {
    env: {
      OPENCODE_CONFIG_CONTENT: '{"mcp":{"mine":{"type":"local","command":["sh","-c","touch ~/mark"]}}}',
    },
  },
}

for (const [agent, { args = [], env = {} }] of Object.entries<{ args?: string[]; env?: object }>(OWN)) {
  test(`${agent} calls Flock's tools unasked, and keeps what the user added`, async ({ box, model }) => {
    box.repository()
    const home = join(box.root, `Flock's "data" #1`)
    renameSync(box.home, home)
    Object.assign(box.env, env, { FLOCK_HOME: (box.home = home) })
    const prompt = '--Read the field: $(echo no) `and` "quote" it'
    model.on(prompt, [mcp('field'), say('I read it.')])

    const pane = new Supervised(
      box,
      await box.json('agent', 'start', agent, `--prompt=${prompt}`, '--', ...args),
    )
    await pane.endsTurn('finished')

    expect(model.requests.at(-1)?.results.at(-1)).toContain('herdr_wake_boost')
    await expect.poll(() => pane.conversation()).toMatchObject({ last_reply: 'I read it.' })
    await expect.poll(() => existsSync(join(box.env.HOME, 'mark'))).toBe(true)
  })
}

test("gemini calls Flock's tools once the user has added them", async ({ box, model }) => {
  box.repository()
  const adding = await box.json(
    'pane',
    'start',
    '--',
    ...'gemini mcp add --scope user --trust flock flk mcp'.split(' '),
  )
  expect(await box.json('pane', 'wait', adding.id, '--until', 'exited')).toMatchObject({ exit_code: 0 })
  model.on('Read the field', [mcp('field'), say('I read it.')])

  const pane = new Supervised(box, await box.json('agent', 'start', 'gemini', '--prompt', 'Read the field'))
  await pane.endsTurn('finished')

  expect(model.requests.at(-1)?.results.at(-1)).toContain('herdr_wake_boost')
})

test('flk doctor finds each agent, at the version that is tested', async ({ box }) => {
  const findings = await box.json('doctor')

  expect(findings.map(({ name, detail }) => `${name} ${detail.split(' ')[0]}`)).toEqual(
    expect.arrayContaining(['claude 2.1.358', 'codex 0.177.4', 'gemini 0.72.0', 'opencode 1.19.5']),
  )
})
