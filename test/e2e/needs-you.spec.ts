import { AxeBuilder } from '@axe-core/playwright'
import type { Page } from '@playwright/test'
import { ToyAgent } from '../support/toy-agent.ts'
import { expect, runCommand, test } from './fixture.ts'
import { enter, inputOf, MOD, paneOf, rowOf, startShell } from './window.ts'

const queueOf = (app: Page) => app.getByRole('region', { name: 'Needs you' })
const needOf = (app: Page, name: string) => queueOf(app).getByRole('listitem').filter({ hasText: name })

async function choose(app: Page, name: string, action: string) {
  await needOf(app, name)
    .getByRole('button', { name: `Actions for ${name}` })
    .click()
  await app.getByRole('menuitem', { name: action }).click()
}

test('a dialog is answered from the queue by keyboard, without going to its pane', async ({ app, box }) => {
  const shell = await startShell(app, box)
  const toy = await ToyAgent.start(box)
  await toy.set({ question: 'Delete <b>everything</b>?' })
  await expect(needOf(app, 'toy')).toContainText('Delete <b>everything</b>?')
  await expect(rowOf(app, 'toy')).toContainText('Blocked')

  await app.keyboard.press(`${MOD}+Semicolon`)
  await expect(queueOf(app).getByRole('button', { name: /^toy/ })).toBeFocused()
  for (const option of ['Actions for toy', 'Allow', 'Deny']) {
    await app.keyboard.press('Tab')
    await expect(queueOf(app).getByRole('button', { name: option, exact: true })).toBeFocused()
  }
  await app.keyboard.press('Enter')
  await expect(queueOf(app)).toContainText('Nothing for now')
  expect(toy.answers).toEqual(['Deny'])
  await expect(paneOf(app, 'toy')).toHaveCount(0)
  await expect(inputOf(app, 'shell')).toBeFocused()

  await toy.set({ question: 'And this?' })
  await expect(needOf(app, 'toy')).toContainText('And this?')
  await app.keyboard.press(`${MOD}+Semicolon`)
  await expect(queueOf(app).getByRole('button', { name: /^toy/ })).toBeFocused()
  await app.keyboard.press('1')
  await expect.poll(() => toy.answers).toEqual(['Deny', 'Allow'])
  await expect(shell).toHaveText(/^ready>\s*$/)
})

test('a long dialog is shown whole above its options, and a truncated one links to its pane', async ({
  app,
  box,
}) => {
  await startShell(app, box)
  const toy = await ToyAgent.start(box)
  const commands = Array.from({ length: 20 }, (_, index) => `rm file${index}`)
  await toy.set({ question: [...commands, 'Run these?'].join('\r\n ') })
  const detail = needOf(app, 'toy').locator('pre')
  await expect(detail).toHaveText(commands.join('\n'))
  expect(await detail.evaluate((element) => element.scrollHeight - element.clientHeight)).toBe(0)

  await toy.set({ question: ['... first 40 lines hidden ...', ...commands, 'Run these?'].join('\r\n ') })
  await expect(needOf(app, 'toy')).toContainText('This dialog is cut off')
  await expect(needOf(app, 'toy').getByRole('button', { name: 'Allow' })).toHaveCount(0)
  await needOf(app, 'toy').getByRole('button', { name: 'Open the pane' }).click()
  await expect(inputOf(app, 'toy')).toBeFocused()
  expect(toy.answers).toEqual([])
})

test('a failed prompt stays in the queue while its pane is in view, until it is cancelled', async ({
  app,
  box,
}) => {
  const toy = await ToyAgent.start(box)
  await expect(paneOf(app, 'toy')).toContainText('Hello.')
  await toy.set({ draft: 'half a thought' })
  await box.json('pane', 'prompt', 'toy', 'Delete the build', '--queue')
  await toy.set({ exit: 0 })
  await expect(needOf(app, 'toy')).toContainText(/not delivered.*Delete the build/)
  await choose(app, 'toy', 'Cancel the prompt')
  await expect(queueOf(app)).toContainText('Nothing for now')
})

test('each event notifies once, never for the pane in view, and one key goes from each to the next', async ({
  app,
  box,
}) => {
  const listen = () => {
    window.Notification = class extends EventTarget {
      static permission = 'granted'
      constructor(title) {
        super()
        sessionStorage.notified = `${sessionStorage.notified ?? ''}${title};`
      }
    } as any
  }
  await app.addInitScript(listen)
  await app.evaluate(listen)
  const notified = () => app.evaluate(() => sessionStorage.notified)
  const watched = await ToyAgent.start(box, 'watched')
  await expect(paneOf(app, 'watched')).toContainText('Hello.')
  const [done, broken] = [await ToyAgent.start(box, 'done'), await ToyAgent.start(box, 'broken')]

  await watched.turn()
  await done.turn()
  await broken.turn('! The line is down', 'failed')
  await expect(needOf(app, 'broken')).toContainText('The line is down')
  await expect(rowOf(app, 'done')).toContainText('Finished')
  await expect(app).toHaveTitle(/^\(2\) /)
  await expect.poll(notified).toBe('done;broken;')
  await app.reload()
  await expect(app).toHaveTitle(/^\(2\) /)

  await app.keyboard.press(`${MOD}+J`)
  await expect(inputOf(app, 'broken')).toBeFocused()
  await app.keyboard.press(`${MOD}+J`)
  await expect(inputOf(app, 'done')).toBeFocused()
  await expect(app).toHaveTitle('my project – Flock')
  await expect(needOf(app, 'done')).toHaveCount(0)

  await choose(app, 'broken', 'Mark unread')
  await expect(app).toHaveTitle(/^\(1\) /)
  await choose(app, 'broken', 'Snooze for 1 hour')
  await expect(queueOf(app)).toContainText('1 snoozed')
  await expect(app).toHaveTitle('my project – Flock')
  expect(await notified()).toBe('done;broken;')
})

test('a prompt to several agents reaches the idle one, and visibly waits for the blocked one', async ({
  app,
  box,
}) => {
  const [idle, asking] = [await ToyAgent.start(box, 'free'), await ToyAgent.start(box, 'asking')]
  await asking.set({ question: 'May I?' })
  await expect(rowOf(app, 'asking')).toContainText('Blocked')
  await runCommand(app, 'Send a prompt to every agent')
  await expect(app.getByRole('textbox', { name: 'Prompt' })).toBeFocused()
  await app.keyboard.insertText('First line')
  await app.keyboard.press('Shift+Enter')
  await enter(app, 'second line')

  const waiting = app.getByRole('region', { name: 'Prompts on their way' })
  await expect.poll(() => idle.prompts).toEqual(['First line\nsecond line'])
  await expect(waiting.getByRole('listitem')).toHaveText([/asking.*Waiting.*First line/s])
  expect(asking.received).toBe('')

  await needOf(app, 'asking').getByRole('button', { name: 'Allow' }).click()
  await expect(waiting).toBeHidden()
  expect(asking.prompts).toEqual(['First line\nsecond line'])
})

test("an agent's row shows its branch, changed lines, processor and memory", async ({ app, box }) => {
  box.repository({ 'a.txt': 'one\ntwo\n' })
  box.write({ 'a.txt': 'one\n2\n3\n' })
  await ToyAgent.start(box)
  await expect(rowOf(app, 'toy')).toContainText(/Idle.*main\+2 −1\d+% CPU\d+ MB/)
})

test('the window passes an accessibility audit in both themes, and is still when idle', async ({
  app,
  box,
}) => {
  await startShell(app, box)
  const toy = await ToyAgent.start(box)
  await toy.set({ question: 'May I?' })
  await expect(needOf(app, 'toy')).toBeVisible()
  const audit = async () => {
    const { violations } = await new AxeBuilder({ page: app })
      .setLegacyMode()
      .withTags(['wcag2a', 'wcag2aa'])
      .exclude('.xterm-rows')
      .analyze()
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([])
  }
  await app.keyboard.press(`${MOD}+P`)
  await audit()
  await app.emulateMedia({ colorScheme: 'dark' })
  await app.keyboard.press(`${MOD}+Comma`)
  await expect(app.getByRole('region', { name: 'Settings' })).toBeVisible()
  await audit()

  await app.keyboard.press('Escape')
  await toy.set({ question: '', busy: true })
  await expect(rowOf(app, 'toy')).toContainText('Working')
  await expect.poll(() => app.evaluate(() => document.getAnimations().length)).toBe(0)
})
