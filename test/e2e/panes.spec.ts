import { join } from 'node:path'
import { expect, runCommand, test } from './fixture.ts'
import {
  enter,
  fitted,
  inputOf,
  MOD,
  paneNamed,
  paneOf,
  rowOf,
  screenOf,
  startPane,
  startShell,
  tabOf,
} from './window.ts'

const leftOf = async (app, name) => (await paneOf(app, name).boundingBox()).x

test('from an empty window, the keyboard alone opens a folder, splits, zooms, renames and closes', async ({
  app,
  box,
}) => {
  await expect(app.getByText('Open a folder to begin')).toBeVisible()
  await app.keyboard.press(`${MOD}+O`)
  const path = app.getByRole('combobox', { name: 'Open a folder' })
  await path.fill(join(box.root, 'missing'))
  await app.keyboard.press('Enter')
  await expect(app.getByText('does not exist')).toBeVisible()
  await path.fill(join(box.root, 'my p'))
  await expect(app.getByRole('option', { name: 'my project' })).toBeVisible()
  await app.keyboard.press('Tab')
  await expect(path).toHaveValue(`${box.project}/`)
  await app.keyboard.press('Enter')
  await expect(app.getByText('Nothing is running here')).toBeVisible()

  await app.keyboard.press(`${MOD}+Enter`)
  await expect(inputOf(app, 'bash')).toBeFocused()
  await enter(app, 'echo "in $(basename "$PWD")"')
  await expect(screenOf(app, 'bash')).toContainText('in my project')

  await app.keyboard.press(`${MOD}+D`)
  await expect(inputOf(app, 'bash-2')).toBeFocused()
  expect(await leftOf(app, 'bash-2')).toBeGreaterThan(await leftOf(app, 'bash'))
  await fitted(app, box, 'bash')
  await app.keyboard.press(`${MOD}+ArrowLeft`)
  await expect(inputOf(app, 'bash')).toBeFocused()

  const hidden = (await fitted(app, box, 'bash-2')).size
  await app.keyboard.press(`${MOD}+E`)
  await expect(paneOf(app, 'bash-2')).toHaveCount(0)
  expect((await fitted(app, box, 'bash')).size.cols).toBeGreaterThan(hidden.cols * 1.8)
  expect((await paneNamed(box, 'bash-2')).size).toEqual(hidden)
  await app.keyboard.press(`${MOD}+E`)
  await expect(paneOf(app, 'bash-2')).toBeVisible()

  await app.keyboard.press(`${MOD}+K`)
  await app.getByRole('combobox').fill('rename')
  await app.keyboard.press('Enter')
  await expect(app.getByRole('textbox', { name: 'Name' })).toBeFocused()
  await enter(app, '<b>logs</b>')
  await expect(inputOf(app, '<b>logs</b>')).toBeFocused()

  await app.keyboard.press(`${MOD}+Backspace`)
  await expect(inputOf(app, 'bash-2')).toBeFocused()
  await enter(app, 'exit 0')
  await expect(app.getByText('Nothing is running here')).toBeVisible()
})

test('closing asks first if something is running in the shell', async ({ app, box }) => {
  await box.json('pane', 'start', '--name', 'work')
  await rowOf(app, 'work').click()
  await expect(inputOf(app, 'work')).toBeFocused()
  await enter(app, "sh -c 'echo $((6 * 7)) started; sleep 1000'")
  await expect(screenOf(app, 'work')).toContainText('42 started')

  await app.keyboard.press(`${MOD}+Backspace`)
  await expect(app.getByRole('dialog', { name: 'Close work?' })).toBeVisible()
  await app.getByRole('button', { name: 'Cancel' }).click()
  await expect(inputOf(app, 'work')).toBeFocused()
  await app.keyboard.press(`${MOD}+Backspace`)
  await app.getByRole('button', { name: 'Close pane' }).click()
  await expect.poll(() => box.json('pane', 'list')).toEqual([])
})

test('a pane that a script starts takes neither the keyboard nor the view', async ({ app, box }) => {
  box.write({ 'other/file': '' }, box.root)
  await startShell(app, box)
  await box.json('pane', 'start', '--name', 'here', '--', 'cat')
  await box.json('pane', 'start', '--name', 'there', '--cwd', join(box.root, 'other'), '--', 'cat')
  await expect(rowOf(app, 'there')).toBeVisible()
  await expect(tabOf(app, 'here')).toBeVisible()
  await expect(inputOf(app, 'shell')).toBeFocused()
  await expect(app.locator('.xterm')).toHaveCount(1)
  expect((await paneNamed(box, 'here')).size).toEqual({ cols: 120, rows: 36 })

  await app.keyboard.press(`${MOD}+BracketLeft`)
  await expect(inputOf(app, 'there')).toBeFocused()
  await expect(app.getByRole('heading', { level: 1 })).toHaveText('other')
  await runCommand(app, 'Close this folder')
  await app.getByRole('button', { name: 'Close folder' }).click()
  await expect(app.getByRole('heading', { level: 1 })).toHaveText('my project')
  expect(await paneNamed(box, 'there')).toBeUndefined()
})

test('a dragged layout, its screens and its processes outlast a reload, a killed host and a reboot', async ({
  app,
  box,
}) => {
  await startPane(app, box, 'first', 'sh', '-c', 'seq 300; exec cat')
  await startShell(app, box)
  const room = await paneOf(app, 'shell').boundingBox()
  await tabOf(app, 'shell').dragTo(app.getByRole('main'), {
    targetPosition: { x: room.width - 60, y: room.height / 2 },
    steps: 5,
  })
  await expect(paneOf(app, 'first')).toBeVisible()
  await expect(inputOf(app, 'shell')).toBeFocused()
  await enter(app, 'kept=$((6 * 7)); echo set-$kept')
  await expect(screenOf(app, 'shell')).toContainText('set-42')
  const left = await leftOf(app, 'shell')
  expect(left).toBeGreaterThan(await leftOf(app, 'first'))

  await box.kill()
  await expect(app.getByText('Reconnecting')).toBeVisible()
  await box.serve()
  await expect(app.getByText('Reconnecting')).toBeHidden()
  await enter(app, 'echo still-$kept')
  await expect(screenOf(app, 'shell')).toContainText('still-42')

  await app.reload()
  await expect(screenOf(app, 'shell')).toContainText('still-42')
  await expect(inputOf(app, 'shell')).toBeFocused()
  await expect(screenOf(app, 'first')).toContainText('300')
  await inputOf(app, 'first').press('Shift+PageUp')
  await expect(screenOf(app, 'first')).toHaveText(/^(2\d\d)+$/)

  await box.json('stop')
  await app.goto('about:blank')
  await app.goto(await box.serve())
  await expect(paneOf(app, 'shell')).toContainText('Interrupted')
  await expect(screenOf(app, 'shell')).toContainText('still-42')
  expect(await leftOf(app, 'shell')).toBe(left)
  await paneOf(app, 'shell').getByRole('button', { name: 'Restart' }).click()
  await expect(paneOf(app, 'shell')).not.toContainText('Interrupted')
  await expect(screenOf(app, 'shell')).not.toContainText('still-42')
  await enter(app, 'echo "new [$kept]"')
  await expect(screenOf(app, 'shell')).toContainText('new []')
})

test('neither the overview nor a second window that only looks resizes a pane', async ({
  app,
  box,
  context,
}) => {
  await startShell(app, box)
  await box.json(
    'pane',
    'start',
    '--name',
    'wide',
    '--size',
    '200x50',
    '--',
    'sh',
    '-c',
    'echo from wide; exec cat',
  )
  const sizes = async () => (await box.json('pane', 'list')).map(({ size }) => size)
  const before = await sizes()

  await app.keyboard.press(`${MOD}+G`)
  const overview = app.getByRole('region', { name: 'Overview' })
  await expect(overview).toContainText('from wide')
  await box.json('pane', 'send', 'wide', 'and more')
  await expect(overview).toContainText('and more')
  expect(await sizes()).toEqual(before)
  await app.keyboard.press('Escape')
  await expect(inputOf(app, 'shell')).toBeFocused()

  const small = await context.newPage()
  await small.setViewportSize({ width: 900, height: 500 })
  await small.goto(app.url())
  await expect(screenOf(small, 'shell')).toContainText('ready>')
  await enter(app, 'echo size $(stty size)')
  await expect(screenOf(small, 'shell')).toContainText(/size \d+ \d+/)
  await expect.poll(sizes).toEqual(before)
  await inputOf(small, 'shell').press('x')
  expect((await fitted(small, box, 'shell')).size.rows).toBeLessThan(before[0].rows)
})

test('one pane or all can be paused and resumed', async ({ app, box }) => {
  await startPane(app, box, 'one', 'cat')
  await startPane(app, box, 'two', 'cat')
  const paused = async () =>
    (await box.json('pane', 'list')).filter(({ state }) => state === 'paused').map(({ name }) => name)
  await runCommand(app, 'Pause all panes')
  await expect(rowOf(app, 'one')).toContainText('Paused')
  await paneOf(app, 'two').getByRole('button', { name: 'Resume' }).click()
  await expect.poll(paused).toEqual(['one'])
  await rowOf(app, 'one').click({ button: 'right' })
  await app.getByRole('menuitem', { name: 'Resume' }).click()
  await expect.poll(paused).toEqual([])
})

test("a run's panes appear behind, and those of tasks that ended well fold away", async ({ app, box }) => {
  await startShell(app, box)
  box.write({
    'flock.toml': '[task.good]\nrun = "echo all is well"\n[task.bad]\nrun = "exit 3"\nattempts = 1\n',
  })
  await box.flk('run', '--wait')
  await expect(rowOf(app, 'bad')).toContainText('Exited 3')
  await expect(app.getByText('1 done', { exact: true })).toBeVisible()
  await expect(app.getByRole('main').getByRole('tab')).toHaveText(['shell', 'bad'])
  await expect(inputOf(app, 'shell')).toBeFocused()

  await app.getByText('1 done', { exact: true }).click()
  await rowOf(app, 'good').click()
  await expect(screenOf(app, 'good')).toContainText('all is well')
})

test('Close asks first when exec has replaced the shell', async ({ app, box }) => {
  await box.json('pane', 'start', '--name', 'shell')
  await rowOf(app, 'shell').click()
  await expect(inputOf(app, 'shell')).toBeFocused()
  await enter(app, 'exec cat -n')
  await enter(app, 'unsaved')
  await expect(screenOf(app, 'shell')).toContainText(/1\s+unsaved/)

  await app.keyboard.press(`${MOD}+Backspace`)

  await expect(app.getByText('Close shell?')).toBeVisible()
})

test("a second window follows the first one's splits, and does not overwrite them", async ({ app, box }) => {
  for (const name of ['one', 'two']) await startPane(app, box, name, 'cat')
  const second = await app.context().newPage()
  await second.goto(app.url())
  await tabOf(second, 'one').click()
  await expect(inputOf(second, 'one')).toBeFocused()

  await app.keyboard.press(`${MOD}+D`)
  await expect(app.locator('.xterm')).toHaveCount(2)

  await expect(second.locator('.xterm')).toHaveCount(2)
  await expect(inputOf(second, 'one')).toBeFocused()
  await expect(paneOf(app, 'two')).toBeVisible()
  await box.json('pane', 'start', '--name', 'three', '--', 'cat')
  await tabOf(second, 'three').click()
  await second.keyboard.press(`${MOD}+S`)
  await expect(app.locator('.xterm')).toHaveCount(3)
  await expect(paneOf(app, 'two')).toBeVisible()
  await second.close()
  await app.reload()
  await expect(app.locator('.xterm')).toHaveCount(3)
})

test("choosing a tab in a small second window keeps the first one's proportions", async ({ app, box }) => {
  for (const name of ['one', 'two']) await startPane(app, box, name, 'cat')
  await app.keyboard.press(`${MOD}+D`)
  await expect(app.locator('.xterm')).toHaveCount(2)
  const sash = await app.locator('.dv-sash').boundingBox()
  await app.mouse.move(sash.x + 2, sash.y + 200)
  await app.mouse.down()
  await app.mouse.move(app.viewportSize().width - 1, sash.y + 200)
  await app.mouse.up()
  const getWidth = async () => (await app.locator('.dv-groupview').first().boundingBox()).width
  const expectedWidth = await getWidth()
  const second = await app.context().newPage()
  await second.setViewportSize({ width: 640, height: 480 })
  await second.goto(app.url())

  await tabOf(second, 'one').click()

  // A reload shows the saved layout, in which the tab is active once the second window's save has arrived.
  await expect(async () => {
    await app.reload()
    await expect(paneOf(app, 'one')).toBeVisible({ timeout: 2000 })
  }).toPass()
  expect(Math.abs((await getWidth()) - expectedWidth)).toBeLessThan(4)
})
