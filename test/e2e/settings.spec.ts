import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { COMMAND_IDS } from '../../core/api/keys.ts'
import { expect, test } from './fixture.ts'
import { fitted, inputOf, MOD, startEcho, startShell } from './window.ts'

test('font and theme apply at once, from the page or the file, and a broken file is never overwritten', async ({
  app,
  box,
}) => {
  const written = () => readFileSync(join(box.home, 'settings.json'), 'utf8')
  await startShell(app, box)
  const before = (await fitted(app, box, 'shell')).size
  await app.keyboard.press(`${MOD}+Comma`)
  const size = app.getByRole('textbox', { name: 'Font size' })
  await size.fill('900')
  await size.press('Enter')
  await expect(app.getByText(/font_size: Too big/)).toBeVisible()
  await expect(size).toHaveValue('900')
  await size.fill('18')
  await size.press('Enter')
  await expect(app.locator('.xterm-rows')).toHaveCSS('font-size', '18px')
  expect(JSON.parse(written())).toEqual({ gpu: false, font_size: 18 })
  await app.keyboard.press('Escape')
  await expect(inputOf(app, 'shell')).toBeFocused()
  expect((await fitted(app, box, 'shell')).size.cols).toBeLessThan(before.cols)

  box.write({ 'settings.json': '\ufeff{\r\n"theme": "dark"\r\n}\r\n' }, box.home)
  await expect(app.locator('html')).toHaveAttribute('data-theme', 'dark')
  box.write({ 'settings.json': '{ "theme": "dark", "fnt_size": 14 }' }, box.home)
  await app.getByRole('button', { name: 'The settings file has an error' }).click()
  await app.getByRole('combobox', { name: 'Theme' }).selectOption('light')
  await expect(app.getByText(/Mend the settings file first.*fnt_size/)).toBeVisible()
  expect(written()).toContain('fnt_size')
})

test('a key can be rebound, but not to one that panes need or that is taken', async ({ app }) => {
  await app.keyboard.press(`${MOD}+Comma`)
  const key = app.getByRole('button', { name: /^Toggle the left side:/ })
  const rebind = async (to: string) => {
    await key.click()
    await app.keyboard.press(to)
  }
  await rebind('Control+r')
  await expect(app.getByText(/Panes need/)).toBeVisible()
  await rebind(`${MOD}+K`)
  await expect(app.getByText(/is the key of “Commands”/)).toBeVisible()
  await rebind(`${MOD}+Digit9`)
  await expect(key).toContainText('9')

  const left = app.getByRole('navigation')
  await app.keyboard.press(`${MOD}+B`)
  await expect(left).toBeVisible()
  await app.keyboard.press(`${MOD}+Digit9`)
  await expect(left).toBeHidden()
  await app.reload()
  await expect(app.getByRole('main')).toBeVisible()
  await expect(left).toBeHidden()
  await app.keyboard.press(`${MOD}+Digit9`)
  await app.getByRole('separator', { name: 'Width of the left side' }).press('ArrowRight')
  await expect(left).toHaveCSS('width', '280px')
})

test('the ids that the settings are checked against are those of the commands', async ({ app }) => {
  await app.keyboard.press(`${MOD}+Comma`)
  const titles = () =>
    app.locator('main span.truncate[title]').evaluateAll((all) => all.map((one) => one.title))
  await expect.poll(async () => (await titles()).sort()).toEqual(COMMAND_IDS.toSorted())
})

test('a key in the file works as people write it, and a typo in one is named', async ({ app, box }) => {
  const bind = (keys: object) => box.write({ 'settings.json': JSON.stringify({ keys }) }, box.home)
  const error = app.getByRole('button', { name: 'The settings file has an error' })
  bind({ 'side.lef': 'Mod+M' })
  await error.click()
  await expect(app.getByText('there is no command "side.lef". Did you mean "side.left"?')).toBeVisible()
  bind({ 'side.left': 'Crtl+Shift+M' })
  await expect(app.getByText('"Crtl" in "Crtl+Shift+M" is no modifier')).toBeVisible()

  bind({ 'side.left': 'Ctrl + shift + m' })
  await expect(error).toBeHidden()
  await app.keyboard.press('Control+Shift+M')
  await expect(app.getByRole('navigation')).toBeHidden()
})

test("a key in the file takes over from another command's default, which comes back with it", async ({
  app,
  box,
}) => {
  const bind = (theme: string, keys: object) =>
    box.write({ 'settings.json': JSON.stringify({ theme, keys }) }, box.home)
  const [page, side] = [app.locator('html'), app.getByRole('navigation')]
  // Both ways round, so that the order of the commands cannot decide it.
  bind('dark', { 'theme.toggle': 'mod + b' })
  await expect(page).toHaveAttribute('data-theme', 'dark')
  await app.keyboard.press(`${MOD}+B`)
  await expect(page).toHaveAttribute('data-theme', 'light')
  await expect(side).toBeVisible()

  bind('dark', { 'side.left': 'Mod+comma' })
  await expect(page).toHaveAttribute('data-theme', 'dark')
  await app.keyboard.press(`${MOD}+Comma`)
  await expect(side).toBeHidden()

  bind('light', { 'theme.toggle': 'Mod+>' })
  await expect(page).toHaveAttribute('data-theme', 'light')
  await app.keyboard.press(`${MOD}+Period`)
  await expect(page).toHaveAttribute('data-theme', 'dark')

  bind('light', {})
  await expect(page).toHaveAttribute('data-theme', 'light')
  await app.keyboard.press(`${MOD}+Comma`)
  await expect(app.getByRole('button', { name: /^Settings: .*,$/ })).toBeVisible()
  bind('light', { 'side.left': 'Mod+,' })
  await expect(app.getByRole('button', { name: 'Settings: no key' })).toBeVisible()
  bind('light', { 'side.left': 'Mod+,', 'pane.zoom': 'Mod+Comma' })
  await expect(app.getByText('"Mod+," is given to both "side.left" and "pane.zoom"')).toBeVisible()
})

test('a digit, a sign or an arrow in the file is bound as it is labelled, and a sequence takes no key', async ({
  app,
  box,
}) => {
  const screen = await startEcho(app, box)
  const keys = {
    'side.left': 'Mod+1',
    'theme.toggle': 'Mod+/',
    'palette.open': 'Super+Up',
    'pane.zoom': 'Ctrl+B z',
  }
  box.write({ 'settings.json': JSON.stringify({ gpu: false, theme: 'dark', keys }) }, box.home)
  await expect(app.locator('html')).toHaveAttribute('data-theme', 'dark')
  await app.keyboard.press('Control+b')
  await expect(screen).toContainText('^B')
  await app.keyboard.press(`${MOD}+Digit1`)
  await expect(app.getByRole('navigation')).toBeHidden()
  await app.keyboard.press(`${MOD}+Slash`)
  await expect(app.locator('html')).toHaveAttribute('data-theme', 'light')
  await app.keyboard.press('Meta+ArrowUp')
  await expect(app.getByRole('combobox', { name: 'Commands' })).toBeVisible()
})
