import { hasSshd, OtherMachine } from '../support/other-machine.ts'
import { expect, test as base, runCommand } from './fixture.ts'
import { enter, paneOf, screenOf, startPane, startShell } from './window.ts'

const test = base.extend<{ far: OtherMachine }>({
  far: async ({ box }, provide) => {
    base.skip(!hasSshd, 'sshd is not installed')
    const far = await new OtherMachine(box).start()
    far.box.write({ 'settings.json': '{ "gpu": false }' }, far.box.home)
    await provide(far)
    await far.dispose()
  },
})

test('work goes on while the link is down, and the window catches up', async ({ page, far }) => {
  const command = far.connect()
  await page.goto((await command.shown()).url)
  await expect(page.getByRole('banner')).toContainText('far')
  await expect(page).toHaveTitle('Flock on far')
  const screen = await startShell(page, far.box)
  await enter(page, 'read word; echo "heard $word"')
  await expect(screen).toContainText('read word')

  far.reachable = false
  far.cut()
  await expect(page.getByText('Reconnecting…')).toBeVisible()
  await far.box.json('pane', 'send', 'shell', 'meanwhile\r')
  await far.box.json('pane', 'start', '--name', 'newcomer', '--', 'cat')
  // However many attempts fail, the window stays signed in.
  await expect.poll(() => far.turnedAway).toBeGreaterThanOrEqual(4)
  await expect(screen).not.toContainText('meanwhile')

  far.reachable = true
  await expect(page.getByText('Reconnecting…')).toBeHidden()
  await expect(page.getByRole('region', { name: 'Workspaces' })).toContainText('newcomer')
  await page.getByRole('tab', { name: 'shell', exact: true }).click()
  await expect(screenOf(page, 'shell')).toContainText('heard meanwhile')
  await enter(page, 'echo $((6 * 7))')
  await expect(screenOf(page, 'shell')).toContainText('42')

  far.reachable = false
  far.cut()
  await expect(page.getByText('Reconnecting…')).toBeVisible()
  await page.reload()
  await expect(page.getByText('The link to far is down')).toBeVisible()
  far.reachable = true
  await expect(screenOf(page, 'shell')).toContainText('42')

  await command.interrupt()
  await expect(page.getByText('Disconnected')).toBeVisible()
})

test('what belongs to one machine says which', async ({ page, far }) => {
  const { box } = far
  box.repository({ 'flock.toml': '[task.edit]\nrun = "echo new > file"\nworktree = true\n' })
  await page.goto((await far.connect().shown()).url)
  await runCommand(page, 'Open a folder')
  await expect(page.getByText('These folders are on far.')).toBeVisible()
  await page.keyboard.press('Escape')

  await box.json('run')
  await page
    .getByRole('article', { name: /^Claim c1/ })
    .getByRole('button', { name: 'More' })
    .click()
  await page.getByRole('menuitem', { name: 'Copy the worktree path' }).click()
  await expect(page.getByText('which is on far.')).toContainText(box.home)

  await startPane(page, box, 'cat', 'cat')
  const dataTransfer = await page.evaluateHandle(() => {
    const dragged = new DataTransfer()
    dragged.items.add(new File([''], 'notes.txt'))
    return dragged
  })
  await paneOf(page, 'cat').locator('.xterm').dispatchEvent('drop', { dataTransfer })
  await expect(page.getByText('This pane is on far, which cannot read your files.')).toBeVisible()
})
