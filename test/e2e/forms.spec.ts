import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ToyAgent } from '../support/toy-agent.ts'
import { expect, runCommand, test } from './fixture.ts'
import { button, cardOf } from './panels.ts'
import { MOD, startShell } from './window.ts'

test('a number in Settings is read or refused, and Esc saves what was typed', async ({ app, box }) => {
  const readSettings = () => JSON.parse(readFileSync(join(box.home, 'settings.json'), 'utf8'))
  await app.keyboard.press(`${MOD}+Comma`)
  const size = app.getByRole('textbox', { name: 'Font size' })
  await size.fill(' 18 PX')
  await size.press('Enter')
  await expect(size).toHaveValue('18')
  for (const text of ['big', '1.5em', '0x10', '1e1', 'Infinity', '12,5,1', 'px', ' ']) {
    await size.fill(text)
    await size.press('Enter')
    await expect(app.getByRole('alert')).toContainText('is not a number of px')
    await expect(size).toHaveValue(text)
  }
  await size.fill('20pt')
  await size.press('Escape')
  await expect(app.getByRole('alert')).toContainText('"20pt" is not a number')

  await app.keyboard.press(`${MOD}+Comma`)
  await expect(size).toHaveValue('20pt')
  await app.getByRole('textbox', { name: 'Line height' }).fill('1,2')
  await app.keyboard.press('Escape')
  await expect.poll(readSettings).toEqual({ gpu: false, font_size: 18, line_height: 1.2 })
})

test('a dialog keeps its text on an error and after Esc, and Cancel discards it', async ({ app, box }) => {
  await box.json('pane', 'start', '--name', 'taken', '--', 'cat')
  await startShell(app, box)
  const dialog = app.getByRole('dialog')
  const name = dialog.getByLabel('Name')
  await runCommand(app, 'Rename pane')
  await name.fill('taken')
  await name.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('taken')
  await expect(name).toHaveValue('taken')
  await app.keyboard.press('Escape')
  await runCommand(app, 'Rename pane')
  await expect(name).toHaveValue('taken')
  await button(dialog, 'Cancel').click()
  await runCommand(app, 'Rename pane')
  await expect(name).toHaveValue('shell')
})

test('New agent keeps every field after Esc, and Ctrl+Enter submits it from any focus', async ({
  page: app,
  box,
}) => {
  box.repository()
  ToyAgent.install(box)
  await app.goto(await box.serve())
  await startShell(app, box)
  const dialog = app.getByRole('dialog', { name: 'New agent' })
  await app.keyboard.press(`${MOD}+A`)
  await dialog.getByLabel('Prompt').fill('Add paging')
  await dialog.getByLabel('Branch').fill('main')
  await dialog.getByLabel('Check', { exact: true }).fill('make test')
  await app.keyboard.press('Escape')
  await expect(dialog).toBeHidden()
  await app.keyboard.press(`${MOD}+A`)
  await expect(dialog.getByLabel('Branch')).toHaveValue('main')
  await expect(dialog.getByLabel('Check', { exact: true })).toHaveValue('make test')

  const targets = [
    dialog,
    dialog.getByLabel('Compare several'),
    dialog.locator('summary'),
    button(dialog, 'Cancel'),
    button(dialog, 'Dismiss'),
  ]
  for (const [index, target] of targets.entries()) {
    await dialog.getByLabel('Branch').fill(`invalid..${index}`)
    await target.press('Control+Enter')
    await expect(dialog.getByRole('alert')).toContainText(`invalid..${index}`)
  }
  await dialog.getByLabel('Branch').fill('paging')
  await dialog.getByLabel('Work in a fresh worktree').press('Control+Enter')
  await expect(dialog).toBeHidden()
  expect(await box.json('runs')).toMatchObject([{ branch: 'paging', name: 'add-paging' }])
})

test('Import keeps its path after Esc, and closing it during an import reports no error', async ({
  app,
  box,
}) => {
  box.write({ 'slow.cast': '{"version": 2, "width": 20, "height": 5}\n[1, "o", "hello"]\n' }, box.env.HOME)
  const path = app.getByRole('dialog').getByRole('textbox')
  await runCommand(app, 'Import an asciicast')
  await path.fill('~/slow.cast')
  await app.keyboard.press('Escape')
  await runCommand(app, 'Import an asciicast')
  await expect(path).toHaveValue('~/slow.cast')

  // A stopped pane host keeps the import pending until the dialog has closed.
  const { pane_host_pid } = await box.json('status')
  process.kill(pane_host_pid, 'SIGSTOP')
  try {
    await path.press('Enter')
    await app.keyboard.press('Escape')
    await expect(path).toBeHidden()
  } finally {
    process.kill(pane_host_pid, 'SIGCONT')
  }
  await expect(app.getByText(/Imported slow|abort/).first()).toHaveText(/Imported slow/)
})

test('a commit message is saved when a click on the timeline starts a replay', async ({ app, box }) => {
  box.repository()
  box.write({ 'a.txt': 'draft\n' })
  await box.json('pane', 'start', '--', 'cat')
  await box.json('propose', '--summary', 'First')
  await button(cardOf(app, ''), 'Review').click()
  await app.getByRole('tab', { name: 'Discussion' }).click()
  await app.getByLabel('Commit message').fill('Typed before a replay')
  await app.getByRole('list', { name: 'Lanes' }).locator('svg').last().click()
  await button(app, 'Return to live').click()
  await button(cardOf(app, ''), 'Approve').click()
  await expect(button(app, 'Commit here')).toBeEnabled()
  expect(box.git('log', '--branches', '--format=%s')).toContain('Typed before a replay')
})
