import { createServer } from 'node:http'
import { once } from 'node:events'
import type { Page } from '@playwright/test'
import { expect, test } from './fixture.ts'
import { button, cardOf, fieldOf, runFlock } from './panels.ts'
import { enter, MOD, startShell } from './window.ts'

/** A server of the test's own on another origin, which notes what it is asked for. */
async function elsewhere(page = '') {
  const asked: string[] = []
  const server = createServer((request, response) => {
    asked.push(request.url)
    response.setHeader('content-type', 'text/html').end(page)
  })
  server.on('upgrade', (request, socket) => (asked.push(request.url), socket.destroy()))
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return { asked, origin: `http://127.0.0.1:${(server.address() as any).port}` }
}

async function watchViolations(app: Page) {
  const violated: string[] = []
  await app.exposeFunction('violated', (directive: string) => violated.push(directive))
  await app.addInitScript(() =>
    addEventListener('securitypolicyviolation', (event) =>
      (window as any).violated(event.effectiveDirective),
    ),
  )
  await app.reload()
  await expect(app.getByRole('main')).toBeVisible()
  return violated
}

test('the browser runs no script but the bundle, and lets the page reach no other origin', async ({
  app,
}) => {
  const violated = await watchViolations(app)
  const { asked, origin } = await elsewhere()
  await app.evaluate((other) => {
    const add = (html: string) => document.body.append(document.createRange().createContextualFragment(html))
    add(`<script>window.ran = 1</script><script src="${other}/script"></script>`)
    add(`<img src="${other}/image" onerror="window.ran = 1"><iframe src="${other}/frame"></iframe>`)
    add(
      `<link rel="stylesheet" href="${other}/style"><base href="${other}"><object data="${other}/o"></object>`,
    )
    add(`<form id="leak" action="${other}/form"></form>`)
    document.forms.namedItem('leak').submit()
    setTimeout('window.ran = 1')
    fetch(`${other}/fetch`).catch(() => {})
    new WebSocket(`${other.replace('http', 'ws')}/socket`).onerror = () => {}
  }, origin)

  await expect
    .poll(() => [...new Set(violated)].sort().join(' '))
    .toBe(
      'base-uri connect-src form-action frame-src img-src object-src script-src script-src-attr script-src-elem style-src-elem',
    )
  expect([await app.evaluate(() => (window as any).ran), asked]).toEqual([undefined, []])
})

test('another page can neither frame the window nor use its token', async ({ app, context }) => {
  const { host, origin } = new URL(app.url())
  const token = await app.evaluate(() => localStorage.getItem('flock.token'))
  const other = await context.newPage()
  await other.goto((await elsewhere(`<iframe src="${origin}"></iframe>`)).origin)
  expect(other.frames()[1].url()).not.toContain(host)

  const opens = (page: Page) =>
    page.evaluate(
      ([address, stolen]) =>
        new Promise((resolve) =>
          Object.assign(new WebSocket(`ws://${address}/api`, ['flock', stolen]), {
            onopen: () => resolve(true),
            onerror: () => resolve(false),
          }),
        ),
      [host, token],
    )
  expect([await opens(app), await opens(other), await context.cookies()]).toEqual([true, false, []])
})

test('markup in a name, a notice, a claim, a branch or a file is shown as text, and nothing is fetched', async ({
  app,
  box,
}) => {
  const violated = await watchViolations(app)
  const origins = new Set<string>()
  app.on('request', (request) => origins.add(new URL(request.url()).origin))
  // The pane in view raises no notice, so another takes that place.
  await startShell(app, box)
  const tag = '<img src=x onerror=alert(1)><b>bold'
  await runFlock(
    box,
    `flock = { branch = "<b>branch", check = "echo '${tag} check'" }
     task.fix = { run = "echo '${tag} line' > '${tag}.html'", worktree = true }`,
  )
  await box.json(
    'pane',
    'start',
    '--name',
    tag,
    '--',
    'sh',
    '-c',
    `printf '\\033]2;%s\\007\\033]9;%s notice\\007' "$0" "$0"; echo "$0 output"; cat`,
    tag,
  )
  const card = cardOf(app, 'fix')
  await expect(card).toContainText(`${tag} check`)
  await box.json('critique', 'c1', `${tag} critique`, '--severity', 'major')
  await box.json(
    'observe',
    JSON.stringify({ pheromone_deposits: [{ zone: `${tag} zone`, signal: tag, amount: 1 }] }),
  )

  const shows = async (text: string) => {
    await expect(app.locator('body')).toContainText(text)
    await expect(app.locator('img[src=x], b:text-matches("^(bold|branch)")')).toHaveCount(0)
  }
  for (const text of [' critique', '.html', ' line', ' notice']) await shows(tag + text)
  await box.json('vote', 'c1', 'verified')
  await box.json('claim', 'approve', 'c1')
  await shows('<b>branch')
  await app.getByRole('region', { name: 'Workspaces' }).getByText(tag).first().click()
  await shows(`${tag} output`)
  await app.keyboard.press(`${MOD}+H`)
  await app.keyboard.insertText('bold output')
  await expect(app.getByRole('option').first()).toContainText(`${tag} output`)
  await shows(tag)
  expect(violated).toEqual([])
  expect([...origins].filter((origin) => origin !== new URL(app.url()).origin)).toEqual([])
})

test('output can read neither the clipboard nor the title, and a huge count hangs nothing', async ({
  app,
  box,
  context,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  await app.evaluate(() => navigator.clipboard.writeText('my password'))
  const screen = await startShell(app, box)
  const asks = String.raw`\e]2;a title\a\e[21t\e]52;c;?\a\e]52;;?\e\\\e[2147483647S\e[2147483647L`
  await enter(app, `stty raw -echo; printf '${asks}\\e[Hasked:'; cat -vu`)
  await expect(screen).toHaveText(/^asked:\s*$/)
  await app.keyboard.type('typed')
  await expect(screen).toHaveText(/^asked:typed\s*$/)
  expect(await app.evaluate(() => navigator.clipboard.readText())).toBe('my password')
})

test('the window names a limit that a slot is over, and stays connected', async ({ app, box }) => {
  await button(fieldOf(app), 'Show the field and blackboard').click()
  await button(app, 'New slot').click()
  await app.getByLabel('Name').fill('large')
  for (const [value, cause] of [
    ['['.repeat(100_000) + ']'.repeat(100_000), '100 levels'],
    [JSON.stringify('x '.repeat(500_000)), '1,000,000 characters'],
  ]) {
    await app.getByLabel('Value, as JSON').evaluate((area: HTMLTextAreaElement, text) => {
      area.hidden = true
      area.value = text
    }, value)
    await button(app, 'Save').click()
    await expect(app.getByText(cause)).toBeVisible()
  }
  expect(await box.json('slot', 'list')).toEqual([])
})
