import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, runCommand, test } from './fixture.ts'
import {
  enter,
  fitted,
  inputOf,
  MOD,
  needs,
  paneNamed,
  paneOf,
  rowOf,
  screenOf,
  startEcho,
  startPane,
  startShell,
} from './window.ts'

const CLIPBOARD = process.platform === 'darwin' ? 'Meta' : 'Control+Shift'

test('the keys that shells and agents use all reach the program, and Shift+Enter is not Enter', async ({
  app,
  box,
}) => {
  const screen = await startEcho(app, box)
  const letters = [...'abcdefghklnoprtuvwxyz']
  for (const letter of letters) await app.keyboard.press(`Control+${letter}`)
  await expect(screen).toContainText(letters.map((letter) => `^${letter.toUpperCase()}`).join(''))
  for (const key of [
    'Escape',
    'Shift+Tab',
    'F6',
    'Control+ArrowLeft',
    'Control+Shift+Minus',
    'Shift+Enter',
    'Enter',
  ]) {
    await app.keyboard.press(key)
  }
  await expect(screen.locator('> div').nth(1)).toContainText('^[^[[Z^[[17~^[[1;5D^_')
  await expect(screen.locator('> div').nth(2)).toHaveText(/^\s*\^M\s*$/)
})

test('the kitty keyboard and the mouse work, also after a reload', async ({ app, box }) => {
  const screen = await startEcho(app, box, '\\e[>1u\\e[?1000h\\e[?1006h')
  await app.keyboard.press('Shift+Enter')
  await expect(screen).toContainText('^[[13;2u')
  await app.reload()
  await expect(screen).toContainText('^[[13;2u')
  await expect(inputOf(app, 'echo')).toBeFocused()
  await app.keyboard.press('Shift+Enter')
  await paneOf(app, 'echo')
    .locator('.xterm-screen')
    .click({ position: { x: 2, y: 2 } })
  await expect(screen).toContainText('^[[13;2u^[[13;2u^[[<0;1;1M^[[<0;1;1m')
})

test("a query is answered once, in the window's theme, and not again on a reload", async ({ app, box }) => {
  await app.emulateMedia({ colorScheme: 'dark' })
  const script = 'stty raw -echo; read -rn1; printf "\\e[c\\e[5n\\e[?u\\e]11;?\\e\\\\"; exec cat -vu'
  const screen = await startPane(app, box, 'asks', 'bash', '-c', `printf listening; ${script}`)
  await expect(screen).toContainText('listening')
  await app.keyboard.press('x')
  await expect(screen).toContainText('11;rgb:1111/1212/1616')
  await app.reload()
  await expect(screen).toContainText('11;rgb')
  await inputOf(app, 'asks').press('!')
  await expect(screen).toContainText('!')
  const replies = (await box.flk('pane', 'read', 'asks')).stdout.replaceAll('\n', '')
  expect(replies).toMatch(/^listening\^\[\[\?[\d;]+c\^\[\[0n\^\[\[\?0u\^\[\]11;rgb:[\d/]+\^\[\\!$/)
})

test('a program that dies with the mouse on leaves no mouse reports in its shell', async ({ app, box }) => {
  await box.json('pane', 'start', '--name', 'work')
  const screen = screenOf(app, 'work')
  await paneOf(app, 'work').click()
  await enter(app, `sh -c 'printf "\\033[?1003h\\033[?1006h"; read line; kill -9 $$'`)
  await expect(app.locator('.enable-mouse-events')).toBeVisible()
  await app.keyboard.press('Enter')
  await expect(app.locator('.enable-mouse-events')).toBeHidden()
  await paneOf(app, 'work').click()
  await enter(app, 'echo $((6 * 7))')
  await expect(screen).toContainText('42')
  await expect(screen).not.toContainText(/\d+;\d+M/)
})

test('wide characters and emoji take two cells, and composed text is sent once', async ({ app, box }) => {
  const screen = await startPane(
    app,
    box,
    'text',
    'sh',
    '-c',
    'printf "日本🚀\\033[7G|\\n"; exec cat > typed',
  )
  await expect(screen).toContainText('日本🚀|')
  const ime = await app.context().newCDPSession(app)
  await ime.send('Input.imeSetComposition', { text: 'にほ', selectionStart: 2, selectionEnd: 2 })
  await expect(app.locator('.composition-view')).toContainText('にほ')
  await ime.send('Input.insertText', { text: '二歩' })
  await expect(screen).toContainText('二歩')
  await app.keyboard.press('Enter')
  await expect.poll(() => readFileSync(join(box.project, 'typed'), 'utf8')).toBe('二歩\n')
})

test('text is found, copied, and pasted in brackets', async ({ app, box, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  const screen = await startEcho(
    app,
    box,
    `\\e[?2004hneedle one\\r\\n${'hay\\r\\n'.repeat(100)}needle two\\r\\n`,
  )
  await app.keyboard.press(`${MOD}+F`)
  await app.getByRole('textbox', { name: 'Find' }).fill('needle')
  await expect(app.getByRole('search')).toContainText('2 of 2')
  await app.keyboard.press('Enter')
  await expect(screen).toContainText('needle one')
  await app.keyboard.press('Escape')
  await expect(inputOf(app, 'echo')).toBeFocused()

  await app.keyboard.press(`${CLIPBOARD}+C`)
  await expect.poll(() => app.evaluate(() => navigator.clipboard.readText())).toBe('needle')
  await app.keyboard.press(`${CLIPBOARD}+V`)
  await expect(screen).toContainText(/listening\s*\^\[\[200~needle\^\[\[201~\s*$/)
})

test('the program that has the keyboard can write the clipboard', async ({ app, box, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  await startShell(app, box)
  await enter(app, `printf '\\e]52;c;${Buffer.from('copié').toString('base64')}\\a'`)
  await expect.poll(() => app.evaluate(() => navigator.clipboard.readText())).toBe('copié')
})

test('web links open, and links of other schemes do not', async ({ app, box }) => {
  await app.evaluate(() => (window.open = (url) => void (document.body.dataset.opened += ` ${url}`)))
  const link = (url, text) => `\\e]8;;${url}\\a${text}\\e]8;;\\a\\r\\n`
  const links = `${link('file:///etc/hosts', 'local')}${link('https://example.com/a', 'named')}http://example.com/b`
  const screen = await startPane(
    app,
    box,
    'links',
    'bash',
    '-c',
    'read -r; printf "\\e[H$0"; exec cat',
    links,
  )
  await app.keyboard.press('Enter')
  await expect(screen).toContainText('example.com/b')
  for (const [row, url] of [undefined, 'https://example.com/a', 'http://example.com/b'].entries()) {
    const { x, y } = await screen.locator('> div').nth(row).boundingBox()
    await app.mouse.move(x + 10, y + 8, { steps: 3 })
    if (url) await expect(app.getByTitle(url)).toBeVisible()
    await app.keyboard.down('ControlOrMeta')
    await app.mouse.click(x + 10, y + 8)
    await app.keyboard.up('ControlOrMeta')
  }
  await expect(app.locator('body')).toHaveAttribute(
    'data-opened',
    'undefined https://example.com/a http://example.com/b',
  )
})

test('a flood loses nothing at its end, and Ctrl+C stops an endless one', async ({ app, box }) => {
  const screen = await startShell(app, box)
  await enter(app, 'seq 200000; echo end-$?')
  await expect(screen).toContainText('199999200000end-0')
  await enter(app, 'yes flood-$$')
  await expect(screen).toContainText(/flood-\d/)
  await app.keyboard.press('Control+c')
  await expect(screen).toContainText(/ready>\s*$/)
})

test('WebGL draws at most eight panes, and the DOM takes over one that loses its context', async ({
  app,
  box,
}) => {
  test.skip(
    !(await app.evaluate(() => !!document.createElement('canvas').getContext('webgl2'))),
    'no WebGL here',
  )
  await app.setViewportSize({ width: 1600, height: 900 })
  await startPane(app, box, 'first', 'sh', '-c', 'echo from the first; exec cat')
  for (let count = 2; count <= 9; count++) {
    await app.keyboard.press(`${MOD}+${count % 2 ? 'S' : 'D'}`)
    await expect(app.locator('.xterm')).toHaveCount(count)
  }
  box.write({ 'settings.json': '{ "gpu": true }' }, box.home)
  await expect(app.locator('.xterm-rows')).toHaveCount(1)
  await app.locator('.xterm-screen > canvas:not([class])').evaluateAll((canvases) => {
    for (const canvas of canvases)
      canvas.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()
  })
  await expect(app.locator('.xterm-rows')).toHaveCount(9)
  await expect(screenOf(app, 'first')).toContainText('from the first')
})

test('screen reader mode exposes the lines of a pane', async ({ app, box }) => {
  await startPane(app, box, 'text', 'sh', '-c', 'echo read me; exec cat')
  await runCommand(app, 'Toggle screen reader mode')
  await expect(paneOf(app, 'text').getByRole('listitem').first()).toHaveText('read me')
})

test('vim edits a file, and follows the size of the window', async ({ app, box }) => {
  needs('vim')
  const screen = await startShell(app, box)
  await enter(app, 'vim --clean note.txt')
  await expect(screen).toContainText('[New]')
  await app.keyboard.type('ihello')
  await app.keyboard.press('Escape')
  await expect(screen).not.toContainText('INSERT')
  const tall = (await paneNamed(box, 'shell')).size.rows
  await app.setViewportSize({ width: 1280, height: 600 })
  await expect.poll(() => screen.locator('> div').count()).toBeLessThan(tall)
  const { size } = await fitted(app, box, 'shell')
  await app.keyboard.type(':echo "rows" &lines\n')
  await expect(screen).toContainText(`rows ${size.rows}`)
  await app.keyboard.type(':wq\n')
  await expect(screen).toContainText('ready> vim --clean note.txt')
  expect(readFileSync(join(box.project, 'note.txt'), 'utf8')).toBe('hello\n')
})

test('less pages, htop takes a click, and fish starts without waiting for an answer', async ({
  app,
  box,
}) => {
  for (const program of ['less', 'htop', 'fish']) needs(program)
  const screen = await startPane(app, box, 'fish', 'fish', '-C', 'function fish_prompt; echo "fish> "; end')
  await expect(screen).toContainText('fish>')
  await enter(app, 'seq 1000 | less')
  await expect(screen).toContainText('1234567891011')
  await app.keyboard.press('G')
  await expect(screen).toContainText('9991000(END)')
  await app.keyboard.press('q')
  await expect(screen).toContainText('fish> seq 1000 | less')

  await enter(app, 'htop --pid $fish_pid')
  await expect(screen).toContainText('F1Help')
  const help = await screen.locator('> div').last().boundingBox()
  await app.mouse.click(help.x + 30, help.y + 8)
  await expect(screen).toContainText('CPU usage bar')
})

test('inverse text has the colour of the background', async ({ app, box }) => {
  await app.emulateMedia({ colorScheme: 'light' })
  const screen = await startEcho(app, box, '\\e[7mchosen\\e[m ')
  await expect(screen.getByText('chosen')).toHaveCSS('color', 'rgb(255, 255, 255)')
})

test('turning the GPU off refits an open pane', async ({ app, box }) => {
  test.skip(
    !(await app.evaluate(() => !!document.createElement('canvas').getContext('webgl2'))),
    'no WebGL here',
  )
  await startPane(app, box, 'text', 'cat')
  const getColumnCount = async () => (await paneNamed(box, 'text')).size.cols
  const domColumnCount = await getColumnCount()
  box.write({ 'settings.json': '{ "gpu": true }' }, box.home)
  // WebGL rounds the cell width down to whole pixels.
  await expect.poll(getColumnCount).toBeGreaterThan(domColumnCount)

  box.write({ 'settings.json': '{ "gpu": false }' }, box.home)

  await expect.poll(getColumnCount).toBe(domColumnCount)
})

test('emoji sequences take two cells in the window, and are copied whole', async ({ app, box }) => {
  await app.context().grantPermissions(['clipboard-read', 'clipboard-write'])
  const sequences = ['⚠️', '7️⃣', '👋🏽', '👩‍💻', '🇯🇵', '🫧']
  // As an agent does, it places each bar by its own count of cells.
  const line = sequences.map((sequence, index) => `${sequence}\x1b[${3 * index + 3}G|`).join('')
  await startPane(app, box, 'emoji', 'sh', '-c', 'read -r _; echo "$0"; exec cat', line)
  await app.keyboard.press('Enter')
  const expected = `${sequences.join('|')}|`
  const row = screenOf(app, 'emoji').locator('> div').nth(1)
  await expect(row).toHaveText(expected)

  await row.click({ clickCount: 3, force: true })
  await app.keyboard.press(`${CLIPBOARD}+C`)

  await expect.poll(() => app.evaluate(() => navigator.clipboard.readText())).toBe(expected)
})

test('on macOS, Option with an arrow moves by a word, and Option can be Meta', async ({ page, box }) => {
  await page.addInitScript(() => Object.defineProperty(navigator, 'platform', { value: 'MacIntel' }))
  await page.goto(await box.serve())
  const screen = await startEcho(page, box)
  for (const key of ['Alt+ArrowLeft', 'Alt+ArrowRight', 'Alt+Delete', 'Alt+Backspace', 'Alt+KeyT', '.'])
    await page.keyboard.press(key)
  await expect(screen).toContainText(/\^\[b\^\[f\^\[d\^\[\^\?t?\./)

  await runCommand(page, 'Settings')
  await page.getByLabel('Option as Meta').click()
  await expect(page.getByLabel('Option as Meta')).toBeChecked()
  await rowOf(page, 'echo').click()
  await inputOf(page, 'echo').press('Alt+KeyT')
  await expect(screen).toContainText('.^[t')
})
