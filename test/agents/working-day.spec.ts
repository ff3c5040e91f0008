import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from '@playwright/test'
import { button, cardOf, DIALOG, expectAccessible, pageOf, runFlock, taskOf, word } from '../e2e/panels.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { expect, say, test, write } from './test.ts'

async function newAgent(page: Page, prompt: string) {
  await page.keyboard.press('Control+Shift+A')
  const dialog = page.getByRole('dialog', { name: 'New agent' })
  await expect(dialog.getByRole('textbox', { name: 'Prompt' })).toBeFocused()
  await page.keyboard.insertText(prompt)
  return dialog
}

async function open(page: Page, box: Sandbox) {
  box.repository({
    'package.json': JSON.stringify({ scripts: { test: 'test -s greeting.txt' } }),
    '.gitignore': '.env\n',
    '.env': 'A=1\n',
  })
  await page.goto(await box.serve())
  await box.json('pane', 'start', '--', 'true')
  await expect(page.getByRole('heading', { name: 'my project', level: 1 })).toBeVisible()
}

test('a new agent asks a question, is answered, revises its claim, and ends in a pull request', async ({
  box,
  model,
  page,
}) => {
  box.configure({ allowEdits: true })
  const bin = join(box.root, 'bin')
  box.write(
    { 'gh.sh': `#!/bin/sh\necho "$@" > '${bin}/asked'\ncat >/dev/null\necho https://example.com/pull/7\n` },
    bin,
  )
  symlinkSync('gh.sh', join(bin, 'gh'))
  box.env.PATH = `${bin}:${box.env.PATH}`
  model.on('add a greeting', [say('In which language?')])
  model.on('In French', [write('greeting.txt', 'bonjour\n'), say('I wrote the greeting.')])
  model.on('a farewell too', [write('farewell.txt', 'au revoir\n'), say('I added the farewell.')])
  await open(page, box)
  box.git('init', '--bare', join(box.root, 'remote.git'))
  box.git('remote', 'add', 'origin', join(box.root, 'remote.git'))

  const dialog = await newAgent(page, 'Please add a greeting')
  await dialog.getByRole('radio', { name: 'claude' }).check()
  await expect(dialog.getByLabel('Check', { exact: true })).toHaveValue('npm test')
  await expect(dialog.getByLabel('Files to copy')).toHaveValue('.env')
  await dialog.getByLabel('Setup').fill('true')
  await dialog.getByLabel('Branch').fill('greeting')
  await expectAccessible(page, DIALOG)
  await button(dialog, 'Start').click()
  await expect(page.getByRole('textbox', { name: /^Terminal/ }).last()).toBeFocused()

  const [{ name }] = await box.json('task', 'list')
  const task = taskOf(page, name)
  await expect(word(task, 'asks you')).toBeVisible()
  await expect(task.getByRole('blockquote')).toHaveText('In which language?')
  await task.getByRole('textbox').fill('In French')
  await page.keyboard.press('Enter')

  const card = cardOf(page, name)
  await expect(word(card, 'ready')).toBeVisible()
  await expect(card).toContainText('I wrote the greeting.')
  await card.getByRole('textbox').fill('And a farewell too')
  await page.keyboard.press('Enter')
  await expect(card).toContainText('au revoir')
  await button(card, 'Approve').click()
  await expect(card).toContainText('Landed on greeting.')

  await button(page, 'Pull request…').click()
  await page.getByLabel('Title').fill('Greet in French')
  await button(page, 'Push and open').click()
  await expect(page.getByRole('link', { name: 'View the pull request' })).toHaveAttribute(
    'href',
    'https://example.com/pull/7',
  )
  expect(readFileSync(join(bin, 'asked'), 'utf8')).toContain('--title=Greet in French')
  expect(box.git('show', 'origin/greeting:farewell.txt')).toBe('au revoir')

  model.on('look around', [say('Nothing needs to change.')])
  await newAgent(page, 'Just look around')
  await expect(dialog).toContainText('checked by npm test')
  await expect(dialog.getByLabel('Setup')).toBeHidden()
  await page.keyboard.press('Control+Enter')
  await button(page, 'Claim as it is').click()
  await expect(page.getByRole('article', { name: /^Claim c2/ })).toContainText('It changes no file.')
})

test('two rivals get one prompt, their claims are compared, and one is kept', async ({
  box,
  model,
  page,
}) => {
  box.configure({ allowEdits: true })
  model.on('add a greeting', (_, { agent }) => [write('greeting.txt', `hello from ${agent}\n`), say('Done.')])
  await open(page, box)
  const dialog = await newAgent(page, 'Please add a greeting')
  await dialog.getByLabel('Setup').fill('')
  await dialog.getByLabel('Compare several').check()
  await dialog.getByRole('checkbox', { name: 'codex' }).check()
  await button(dialog, 'Start 2 rivals').click()

  await button(page, 'Compare rivals').first().click()
  const compared = pageOf(page, /^Compare rivals/)
  const [claude, codex] = [/claude/, /codex/].map((name) => compared.getByRole('region', { name }))
  await expect(claude.getByRole('grid')).toContainText('hello from claude')
  await expect(codex.getByRole('grid')).toContainText('hello from codex')
  await button(codex, 'Keep this one').click()
  await expect(word(codex, 'committed')).toBeVisible()
  await expect(word(claude, 'rejected')).toBeVisible()

  await button(compared, 'Merge…').click()
  await button(page, 'Merge').click()
  await expect(page.getByText('main has all of it')).toBeVisible()
  expect(box.git('show', 'HEAD:greeting.txt')).toBe('hello from codex')
})

test("the numbers behind an optional review are on the claim's page", async ({ app, box }) => {
  await runFlock(
    box,
    'task.docs = { run = "echo new > new.txt", worktree = true, optional_review = ["claude"] }',
  )
  await button(cardOf(app, 'docs'), 'Review').click()
  await app.getByRole('tab', { name: 'Messages' }).click()
  await expect(app.getByRole('heading', { name: 'A review by claude is worth its cost' })).toBeVisible()
  const [{ chance, gain, cost, net, value }] = (await box.json('claim', 'show', 'c1')).pricings[0].options
  const row = app.getByRole('table').filter({ hasText: 'Gain' }).first().getByRole('row').last()
  await expect(row.getByRole('cell')).toHaveText([
    'claude',
    ...[chance, gain, cost, net, value].map((n) => n.toFixed(2)),
  ])
})
