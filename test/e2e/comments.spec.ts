import type { Locator, Page } from '@playwright/test'
import { expect, runCommand, test } from './fixture.ts'
import {
  button,
  cardOf,
  choose,
  expectAccessible,
  fieldOf,
  PAGE,
  pageOf,
  runFlock,
  taskOf,
  word,
} from './panels.ts'

const joinLines = (...lines: string[]) => `${lines.join('\n')}\n`
const PADDING = Array.from({ length: 12 }, (_, index) => `padding line ${index}`)

async function addComment(app: Page, diff: Locator, line: string, text: string) {
  await diff.getByRole('row').filter({ hasText: line }).locator('[data-gutter]').click()
  await app.keyboard.type(text)
  await app.keyboard.press('Escape')
}

test('unsent comments follow their lines through versions, a rename and a reload, or become outdated', async ({
  app,
  box,
}) => {
  box.repository({ 'a.txt': joinLines('removed', 'restored', ...PADDING) })
  box.write({ 'a.txt': joinLines(...PADDING, 'kept', 'changed', 'deleted'), 'gone.txt': 'doomed\n' })
  await box.json('propose', '--summary', 'First')
  await button(cardOf(app, ''), 'Review').click()
  const page = pageOf(app, /^Claim c1/)
  const diff = page.getByRole('grid', { name: 'Diff' })
  const lines = ['removed', 'restored', 'kept', 'changed', 'deleted', 'doomed']
  for (const [index, line] of lines.entries()) await addComment(app, diff, line, `Note ${index}`)

  box.write({ 'a.txt': joinLines('top', ...PADDING, 'kept', 'changed again', 'deleted') })
  await box.json('propose', '--summary', 'Second')
  await button(page, 'Show what changed').click()
  await expect(page.getByRole('region', { name: 'Outdated comments' })).toContainText('Note 3')
  await addComment(app, diff, 'top', 'Note 6')

  box.git('rm', '-qf', 'a.txt')
  box.git('clean', '-qf', 'gone.txt')
  box.write({ 'b.txt': joinLines('restored', 'first', 'top', ...PADDING, 'kept', 'changed again') })
  await box.json('propose', '--summary', 'Third')
  await app.reload()
  await button(cardOf(app, ''), 'Review').click()
  await page.getByLabel('Changes to show').selectOption('All changes')
  await expect(diff).toContainText(/removed.*Note 0.*top.*Note 6.*kept.*Note 2/)
  await expect(page.getByRole('region', { name: 'Outdated comments' })).toHaveText(
    /Note 1.*Note 3.*Note 4.*Note 5/,
  )
  await diff.getByRole('row').filter({ hasText: 'Note 2' }).getByLabel('Edit the comment').click()
  await diff.getByRole('textbox', { name: 'Comment on line 16' }).fill('Note 2, edited')
  await app.keyboard.press('Escape')
  await expectAccessible(app, PAGE)

  await button(page, 'Freeze').click()
  await button(page, 'Request changes').click()
  await expect(app.getByRole('dialog')).toContainText('held until the claim is unfrozen')
  await button(app.getByRole('dialog'), 'Send').click()
  await expect(page.getByRole('status').first()).toContainText('The request for changes is held')
  const [critique] = (await box.json('claim', 'show', 'c1')).critiques
  expect(critique.comments).toEqual([
    { path: 'b.txt', line: 1, side: 'old', text: 'Note 0' },
    { path: 'b.txt', line: 16, side: 'new', text: 'Note 2, edited' },
    { path: 'b.txt', line: 3, side: 'new', text: 'Note 6' },
  ])
  expect(critique.text).toContain('Outdated comment on a.txt:14 of version 1:\n> changed\nNote 3')
  expect(critique.text.match(/Note \d/g)).toEqual(['Note 1', 'Note 3', 'Note 4', 'Note 5'])
})

test('every Approve asks about unsent comments, and Commit here takes a message edited after the landing', async ({
  app,
  box,
}) => {
  box.repository()
  box.write({ 'a.txt': 'draft\n' })
  const { run } = await box.json('propose', '--summary', 'First')
  // As release 0.1.0 stored an unsent comment: with no version of its own.
  const comments = [{ path: 'a.txt', line: 1, side: 'new', text: 'Why?' }]
  const stored = JSON.stringify({ version: 0, state: { [`${run}/c1`]: { version: 1, text: '', comments } } })
  await app.evaluate((json) => localStorage.setItem('flock.readings', json), stored)
  await app.reload()
  const card = cardOf(app, '')
  await button(card, 'Review').click()
  const page = pageOf(app, /^Claim c1/)
  await expect(page.getByRole('grid')).toContainText(/draft.*Not sent yet.*Why\?/)
  const dialog = app.getByRole('dialog', { name: /without your comments/ })
  const approvals = [
    () => app.keyboard.press('a'),
    () => button(page, 'Approve').click(),
    () => runCommand(app, 'Approve'),
    () =>
      button(page, 'Back to the panes')
        .click()
        .then(() => button(card, 'Approve').click()),
  ]
  for (const approve of approvals) {
    await approve()
    await expect(dialog).toContainText('1 unsent comment')
    await button(dialog, 'Cancel').click()
    await expect(dialog).toBeHidden()
  }
  expect(await box.json('claim', 'show', 'c1')).toMatchObject({ approved: false })
  await button(card, 'Approve').click()
  await button(dialog, 'Approve anyway').click()
  await expect(word(card, 'committed')).toBeVisible()

  await button(card, 'Review').click()
  await page.getByRole('tab', { name: 'Discussion' }).click()
  await page.getByLabel('Commit message').fill('Edited after the landing')
  await app.keyboard.press('Escape')
  await button(card, 'Commit here').click()
  await expect(button(card, 'Commit here')).toBeHidden()
  expect(box.git('log', '-1', '--format=%s')).toBe('Edited after the landing')
})

test('an action that the host would refuse is not offered, and a cancelled run is not called failed', async ({
  app,
  box,
}) => {
  const run = await runFlock(box, 'task.edit = { run = "echo new > file", worktree = true }')
  await expect(word(cardOf(app, 'edit'), 'ready')).toBeVisible()
  await choose(app, button(fieldOf(app), `Actions for the run ${run.name}`), 'Cancel run')
  await button(app.getByRole('dialog'), 'Cancel the run').click()
  await expect(word(fieldOf(app).locator('header'), 'cancelled')).toBeVisible()
  await expect(fieldOf(app)).not.toContainText('failed')

  await runCommand(app, 'Run a flock file')
  await expect(app.getByRole('dialog')).toContainText('would accept anything')
  await expect(app.getByLabel('Approve automatically')).toBeDisabled()
  await app.keyboard.press('Escape')

  box.write({ 'a.txt': 'by hand\n' })
  await box.json('propose', '--summary', 'By hand')
  const { task } = await box.json('claim', 'reject', 'c2')
  await expect(word(taskOf(app, task), 'rejected')).toBeVisible()
  await button(taskOf(app, task), task).click()
  await expect(button(pageOf(app, /^Task/), 'Review claim c2')).toBeVisible()
  await expect(button(pageOf(app, /^Task/), 'Retry')).toBeHidden()
  await app.keyboard.press('Escape')

  await box.json('propose', '--summary', 'By hand again')
  await box.json('claim', 'approve', 'c3')
  await expect(button(app, 'Commit here')).toBeEnabled()
  box.git('commit', '--allow-empty', '-m', 'Move HEAD')
  await app.reload()
  await expect(button(app, 'Commit here')).toBeDisabled()
  await expect(button(app, 'Commit here')).toHaveAttribute('title', /HEAD has moved/)
})

test("in the smallest window, a claim's page fits and Send stays in view below many comments", async ({
  app,
  box,
}) => {
  await app.setViewportSize({ width: 820, height: 480 })
  box.repository()
  box.write({ 'a.txt': joinLines(...PADDING) })
  const { run } = await box.json('propose', '--summary', 'First')
  const comments = PADDING.map((text, index) => ({
    path: 'a.txt',
    line: index + 1,
    side: 'new',
    text,
    version: 1,
  }))
  const stored = JSON.stringify({ version: 1, state: { [`${run}/c1`]: { version: 1, text: '', comments } } })
  await app.evaluate((json) => localStorage.setItem('flock.readings', json), stored)
  await app.reload()
  await button(cardOf(app, ''), 'Review').click()
  const page = pageOf(app, /^Claim c1/)
  await expect(button(page, 'Back to the panes')).toBeInViewport({ ratio: 1 })
  await button(page, 'Request changes').click()
  const dialog = app.getByRole('dialog')
  await expect(button(dialog, 'Send')).toBeInViewport({ ratio: 1 })
  await box.json('claim', 'reject', 'c1')
  await app.keyboard.press('Control+Enter')
  await expect(dialog.getByRole('alert')).toBeInViewport({ ratio: 1 })
})
