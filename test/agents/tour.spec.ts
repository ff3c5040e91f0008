import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'smol-toml'
import type { AgentSandbox } from './agent-sandbox.ts'
import { USAGE } from './model/wire.ts'
import { Supervised } from './supervised.ts'
import { AGENTS, ask, expect, httpError, quota, say, shell, stall, test } from './test.ts'

const HOUR_MS = 60 * 60 * 1000

/** The user's config, but for what an agent itself notes there: trusted folders, and tips that it has shown. */
function userConfig(box: AgentSandbox) {
  const { projects: _trusted, tui: _tips, ...codex } = parse(box.userFile('.codex/config.toml'))
  const { mcpServers, hooks } = JSON.parse(box.userFile('.claude.json'))
  const files = ['.claude/settings.json', '.gemini/settings.json', '.config/opencode/opencode.json']
  return { codex, mcpServers, hooks, files: files.map((file) => box.userFile(file)) }
}

for (const agent of AGENTS) {
  for (const how of ['started by Flock', 'typed into a shell'] as const) {
    test(`${agent}, ${how}, is followed from its trust dialog to its resume`, async ({ box, model }) => {
      box.repository()
      box.configure({ trusted: false })
      const config = userConfig(box)
      const made = (file: string) => existsSync(join(box.project, file))
      model.on('Say hello', [say('Hello from the model.')])

      let pane: Supervised
      if (how === 'started by Flock') {
        pane = new Supervised(box, await box.json('agent', 'start', agent, '--prompt', 'Say hello'))
      } else {
        pane = new Supervised(box, await box.json('pane', 'start'))
        await pane.type(`${agent}\r`)
      }

      await test.step('trust dialog', async () => {
        if (agent === 'opencode') return
        await pane.answer('trust', /^(yes|trust)/i)
      })

      await test.step('prompt', async () => {
        if (how === 'typed into a shell') {
          await pane.reaches({ state: 'idle', status: { agent, takes_input: true } })
          await pane.prompt('Say hello')
        }
        await pane.endsTurn('finished')
        await expect
          .poll(() => pane.conversation())
          .toMatchObject({
            agent,
            conversation_id: expect.any(String),
            model: expect.any(String),
            last_reply: 'Hello from the model.',
            tokens: USAGE,
            resumable: false,
          })
        expect(model.requests).toHaveLength(1)
      })

      await test.step('permission', async () => {
        model.on('Make a file', [shell('touch allowed'), say('I made it.')])
        await pane.prompt('Make a file')
        expect((await pane.dialog()).detail).toContain('touch allowed')
        expect(await box.flk('pane', 'prompt', pane.id, 'Go on')).toMatchObject({ code: 1 })
        expect(made('allowed')).toBe(false)
        await pane.answer('permission', /^(yes|allow once)/i)
        await pane.endsTurn('finished')
        expect(made('allowed')).toBe(true)
        await expect.poll(() => pane.need('finished')).toMatchObject({ last_reply: 'I made it.' })
      })

      await test.step('question', async () => {
        model.on('Pick a colour', [ask('Which colour?', ['Red', 'Green']), say('So be it.')])
        await pane.prompt('Pick a colour')
        await pane.answer('question', /^Green/)
        await pane.endsTurn('finished')
        expect(model.requests.at(-1)?.results.at(-1)).toContain('Green')
      })

      await test.step('denial', async () => {
        model.on('Make another', [shell('touch denied'), say('I made that too.')])
        await pane.prompt('Make another')
        await pane.answer('permission', /^(no|reject)/i)
        await pane.endsTurn('interrupted')
        expect(made('denied')).toBe(false)
      })

      await test.step('interrupt', async () => {
        const silence = stall()
        model.on('Think hard', [silence])
        await pane.prompt('Think hard')
        await silence.reached
        await pane.reaches({ state: 'working' })
        await pane.interrupt()
        await pane.endsTurn('interrupted')
        await pane.clearDraft()
      })

      await test.step('error', async () => {
        model.on('Break down', [httpError(400)])
        await pane.prompt('Break down')
        await pane.endsTurn('failed')
        await expect.poll(async () => (await pane.need('failed')).failure.cause).toContain('The model broke.')
      })

      await test.step('exhausted quota', async () => {
        const resetAt = Date.now() + 2 * HOUR_MS
        model.on('Use it all up', [quota(new Date(resetAt))])
        await pane.prompt('Use it all up')
        await pane.endsTurn('failed')
        const { failure } = await pane.need('failed')
        expect(failure.kind).toBe('rate_limit')
        expect(Math.abs(failure.resets_at - resetAt)).toBeLessThan(HOUR_MS / 4)
      })

      await test.step('resume', async () => {
        const before = await pane.conversation()
        expect((await box.flk('agent', 'resume', pane.id)).stderr).toContain(
          'still has that conversation open',
        )
        await box.json('stop')
        expect(await pane.conversation()).toEqual({ ...before, resumable: true })

        const resumed = new Supervised(box, await box.json('agent', 'resume', pane.id))
        expect(resumed.id === pane.id).toBe(how === 'started by Flock')
        model.on('Welcome back', [say('Glad to be back.')])
        await resumed.reaches({ status: { takes_input: true } })
        await resumed.prompt('Welcome back')
        await resumed.endsTurn('finished')
        expect(
          model.requests
            .at(-1)
            ?.prompts.join()
            .match(/Say hello/g),
        ).toHaveLength(1)
        await expect
          .poll(() => resumed.conversation())
          .toMatchObject({
            conversation_id: before.conversation_id,
            last_reply: 'Glad to be back.',
            tokens: { output: before.tokens.output + USAGE.output },
          })
      })

      expect(userConfig(box)).toEqual(config)
      expect(box.git('status', '--porcelain', '--ignored')).toBe('?? allowed')
    })
  }
}
