import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, runCommand, test } from './fixture.ts'
import {
  button,
  cardOf,
  choose,
  DIALOG,
  expectAccessible,
  fieldOf,
  PAGE,
  pageOf,
  runFlock,
  taskOf,
  word,
} from './panels.ts'
import { MOD, screenOf } from './window.ts'

const waitFor = (file: string) => `until [ -e '${file}' ]; do sleep 0.1; done`

test('pane output raises the boost, and the panel shows a stalled task wake from it', async ({
  app,
  box,
}) => {
  await runFlock(
    box,
    `task.lint = { run = "true", base_pressure = 0.3 }
     task.triage = { run = "true", when = [{ zone = "ci", signal = "red" }] }`,
  )
  const boost = fieldOf(app).getByRole('meter', { name: 'herdr_wake_boost' })
  await expect(boost).toHaveAttribute('aria-valuenow', '0')
  await expect(taskOf(app, 'lint').getByRole('meter')).toHaveAttribute(
    'aria-valuetext',
    '0.30, of which 0.00 is boost. It wakes at 0.50.',
  )
  await expect(taskOf(app, 'triage')).toContainText('"red" in zone "ci"')
  await expect(fieldOf(app).getByRole('img', { name: 'Graph of 4 zones, 0 lit' })).toBeVisible()
  expect(await app.evaluate(() => document.getAnimations().length)).toBe(0)

  await box.json(
    'pane',
    'start',
    '--',
    'sh',
    '-c',
    'for f in /usr/bin/*; do echo "compiled $f"; sleep 0.05; done',
  )
  await expect(word(taskOf(app, 'lint'), 'accepted')).toBeVisible()
  await expect(boost).not.toHaveAttribute('aria-valuenow', '0')

  await box.json('observe', '{"pheromone_deposits": [{"zone": "ci", "signal": "red", "amount": 1}]}')
  await expect(word(taskOf(app, 'triage'), 'accepted')).toBeVisible()
  await fieldOf(app).locator('[data-zone=ci]').click()
  const page = pageOf(app, /^Field and blackboard/)
  await expect(
    page.getByRole('img', { name: /^Signals over time: red peaked at (0\.[5-9]|1)/ }),
  ).toBeVisible()
  await page.getByRole('option', { name: /^herdr activity/ }).click()
  await expect(page.getByRole('img', { name: /^Signals over time: activity peaked/ })).toBeVisible()
  await expectAccessible(app, PAGE)
})

test('a flock file is previewed and run, and its tasks are added, paused, cancelled and retried', async ({
  app,
  box,
}) => {
  const go = join(box.root, 'go')
  box.repository({ 'flock.toml': 'task.build = { run = "true", needs = ["biuld"] }\n' })
  await box.json('pane', 'start', '--', 'true')
  await button(app, 'Run a flock file…').click()
  const dialog = app.getByRole('dialog')
  await expect(dialog.getByRole('alert')).toContainText('flock.toml:1')
  await expect(button(dialog, 'Run')).toBeDisabled()
  await app.keyboard.press('Escape')

  box.write({
    'flock.toml': `flock = { check = "true", token_budget = 50000 }
      task.build = { run = "echo built > out.txt", worktree = true }
      task.slow = { run = "${waitFor(go)}" }`,
  })
  await app.keyboard.press(`${MOD}+R`)
  await expect(dialog.getByRole('status')).toHaveText('2 tasks, of which 1 will wait for your approval.')
  expect(await box.json('task', 'list')).toEqual([])
  await expectAccessible(app, DIALOG)
  await dialog.getByLabel('Approve automatically').check()
  await button(dialog, 'Run').click()
  await expect(word(cardOf(app, 'build'), 'committed')).toBeVisible()
  await expect(fieldOf(app)).toContainText('0 of 50,000 tokens')

  await runCommand(app, 'Add a task to the latest run')
  await dialog.getByLabel('Name').fill('report')
  await dialog.getByRole('textbox', { name: 'Command' }).fill('cat out.txt')
  await dialog.getByLabel('Needs').fill('build, slwo')
  await button(dialog, 'Add').click()
  await expect(dialog.getByRole('alert')).toContainText('slwo')
  await dialog.getByLabel('Needs').fill('build, slow')
  await button(dialog, 'Add').click()
  await expect(taskOf(app, 'report')).toContainText('slow')

  const states = async () => (await box.json('pane', 'list')).map(({ state }) => state)
  await button(fieldOf(app), 'Stop all').click()
  await expect(word(fieldOf(app), 'paused')).toBeVisible()
  await expect.poll(states).toContain('paused')
  await button(fieldOf(app), 'Resume all runs').click()
  await expect.poll(states).not.toContain('paused')

  await choose(app, button(fieldOf(app), 'Actions for slow'), 'Cancel task')
  await button(dialog, 'Cancel the task').click()
  await expect(taskOf(app, 'slow').locator('[data-tone]', { hasText: 'cancelled' })).toBeVisible()
  writeFileSync(go, '')
  await choose(app, button(fieldOf(app), 'Actions for slow'), 'Retry')
  await expect(word(taskOf(app, 'report'), 'accepted')).toBeVisible()
})

test('a worktree has a live diff, an editor, a shell and an archive that can be undone, and overlaps are flagged', async ({
  app,
  box,
}) => {
  const [go, end] = [join(box.root, 'go'), join(box.root, 'end')]
  await runFlock(
    box,
    `task.one = { run = "echo first >> shared.txt; echo a; ${waitFor(go)}; echo second >> shared.txt; ${waitFor(end)}", worktree = true }
     task.two = { run = "echo other >> shared.txt", worktree = true }`,
    { 'shared.txt': 'start\n' },
  )
  await button(taskOf(app, 'one'), 'one').click()
  const page = pageOf(app, /^Task \w+\/one/)
  await expect(page.getByRole('grid')).toContainText('first')
  writeFileSync(go, '')
  await expect(page.getByRole('grid')).toContainText('second')
  writeFileSync(end, '')
  await expect(word(page, 'claimed').first()).toBeVisible()
  await app.keyboard.press('Escape')
  await expect(fieldOf(app)).toContainText('one and two both change shared.txt')

  await button(taskOf(app, 'one'), 'one').click()
  await button(page, 'Archive').click()
  await button(app.getByRole('dialog'), 'Archive').click()
  await expect(page).toContainText('Its worktree is archived')
  await button(page, 'Restore').click()
  await expect(page.getByRole('grid')).toContainText('second')
  // The theme shows when the host has read the file, so that no real editor is ever opened.
  box.write(
    { 'settings.json': JSON.stringify({ gpu: false, theme: 'dark', editor: 'ls > ~/opened' }) },
    box.home,
  )
  await expect(app.locator('html')).toHaveAttribute('data-theme', 'dark')
  await button(page, 'Open in editor').click()
  const opened = join(box.env.HOME, 'opened')
  await expect.poll(() => (existsSync(opened) ? readFileSync(opened, 'utf8') : '')).toContain('shared.txt')
  await expectAccessible(app, PAGE)
  await button(page, 'Open shell here').click()
  await expect(app.getByRole('textbox', { name: /^Terminal bash/ })).toBeFocused()
  await app.keyboard.type('cat shared.txt\n')
  await expect(screenOf(app, 'bash')).toContainText('second')
})

test('a slot is written only over the version that was seen, and only with what its schema allows', async ({
  app,
  box,
}) => {
  await runFlock(box, `slot.port = { type = "integer" }\ntask.idle = { run = "true", base_pressure = 0.2 }`)
  await button(fieldOf(app), 'Show the field and blackboard').click()
  await button(app, 'Edit port').click()
  const dialog = app.getByRole('dialog')
  const save = async (value: string) => {
    await dialog.getByLabel('Value').fill(value)
    await button(dialog, 'Save').click()
  }
  await save('{oops')
  await expect(dialog.getByRole('alert')).toContainText('not JSON')
  await save('"eighty"')
  await expect(dialog.getByRole('alert')).toContainText(/number|integer/)

  await box.json('slot', 'set', 'port', '3000')
  await expect(dialog.getByRole('status')).toContainText('to version 1: 3000')
  await save('8080')
  await expect(dialog.getByRole('alert')).toContainText('version')
  expect(await box.json('slot', 'get', 'port')).toMatchObject({ value: 3000 })
  await button(dialog, 'Write over that').click()
  await save('8080')
  await expect(app.getByRole('listitem', { name: 'port' })).toContainText(/v2.*8080/)
})

test('10,000 tasks and 500 zones stay within a small page, and any task can be found', async ({
  app,
  box,
}) => {
  const task = (n: number) =>
    `task.t${n} = { run = "true", when = [{ zone = "z${n % 500}", signal = "go" }] }`
  await runFlock(box, Array.from({ length: 10_000 }, (_, n) => task(n)).join('\n'))
  await button(fieldOf(app), 'All 10,000 tasks').click()
  const tasks = app.getByRole('listbox', { name: 'Tasks' })
  await tasks.press('End')
  await expect(tasks.getByRole('option', { name: /t9999/ })).toBeInViewport()
  await app.getByLabel('Filter tasks').fill('t7777')
  await expect(tasks.getByRole('option')).toHaveText([/t7777.*z277/])

  await runCommand(app, 'Show the field and blackboard')
  await expect(pageOf(app, /^Field/)).toContainText('The busiest 600 of 10,501 zones')
  expect(await app.locator('*').count()).toBeLessThan(7000)
})
