import { Speaker } from '../support/speaker.ts'
import { expect, test } from './fixture.ts'

test("an operator's command in a shell pane is allowed by one key in the window, or refused by another", async ({
  box,
  app,
}) => {
  box.repository()
  box.write({ 'a.txt': 'A change.\n' })
  await box.json('propose', '--summary', 'Add a file.')
  const shell = new Speaker(box)
  await box.json('pane', 'start', '--name', 'my shell')
  await box.json('pane', 'send', 'my shell', `${shell.command}\r`)
  const dialog = app.getByRole('dialog', { name: 'Run this as you?' })

  const refused = shell.flk('claim', 'approve', 'c1')
  await expect(dialog).toContainText(/my shell.*claim\.approve.*c1/)
  await app.keyboard.press('Escape')
  expect((await refused).stderr).toContain('not confirmed')
  await expect(dialog).toBeHidden()

  const allowed = shell.flk('claim', 'approve', 'c1')
  await expect(dialog.getByRole('button', { name: 'Allow' })).toBeEnabled()
  await app.keyboard.press('y')
  expect((await allowed).stdout).toContain('is committed')
})
