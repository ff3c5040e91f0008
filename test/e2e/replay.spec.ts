import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from '@playwright/test'
import { appendToLog } from '../../core/panes/conversation-log.ts'
import { ToyAgent } from '../support/toy-agent.ts'
import { expect, runCommand, test } from './fixture.ts'
import {
  button,
  cardOf,
  DIALOG,
  expectAccessible,
  fieldOf,
  PAGE,
  pageOf,
  runFlock,
  taskOf,
  word,
} from './panels.ts'
import { MOD } from './window.ts'

const getTimeline = (app: Page) => app.getByRole('region', { name: 'Timeline' })
const getReplay = (app: Page, name: string) => app.getByRole('region', { name: `Replay of ${name}` })
const formatCast = (events: unknown[], timestamp = 1_700_050_000) =>
  [{ version: 2, width: 400, height: 24, timestamp }, ...events]
    .map((line) => JSON.stringify(line))
    .join('\n')
const createLines = (count: number) => Array.from({ length: count }, (_, n) => `line ${n}\r\n`).join('')

test('the cards and pages of a replay show its moment, and nothing of the present', async ({ page, box }) => {
  const toy = ToyAgent.install(box)
  appendFileSync(join(box.home, 'agents/toy.toml'), '\n[launch]\n')
  box.write({ 'settings.json': '{ "gpu": false }' }, box.home)
  const url = await box.serve()
  await runFlock(
    box,
    `flock.check = "grep right answer.txt"\ntask.fix = { agent = "toy", prompt = "Answer." }`,
  )
  const finishTurn = async (turn: number, answer: string, reply: string) => {
    await expect.poll(() => toy.prompts.length).toBe(turn)
    const [{ folder, pane }] = await box.json('task', 'list')
    await toy.set({ busy: true })
    await box.json('pane', 'wait', pane, '--until', 'working')
    box.write({ 'answer.txt': `${answer}\n` }, folder)
    const usage = { of: reply, input: 1000, cached: 0, output: 0 }
    const log = join(box.home, 'conversations', `${pane}.jsonl`)
    appendToLog(log, { type: 'hook', agent: 'toy', event: 'finished', reply, usage })
    await toy.set({ busy: false, line: reply })
  }
  // The window's clock is ahead, so that an age counted from now would show.
  await page.clock.setSystemTime(Date.now() + 12 * 60_000)
  await page.goto(url)
  const card = cardOf(page, 'fix')
  await finishTurn(1, 'wrong', 'First try.')
  await finishTurn(2, 'right', 'Corrected.\nA later reply.')
  await expect(card).toContainText('A later reply.')
  await expect(fieldOf(page)).toContainText('2,000 tokens')
  await button(card, 'Approve').click()
  await expect(word(card, 'committed')).toBeVisible()
  await expect(card).toContainText(/v2 · 1\dm/)

  await getTimeline(page).getByRole('button', { name: /fail/ }).first().click()
  await expect(word(card, 'blocked')).toBeVisible()
  await expect(card).toContainText('c1 · <1m')
  await expect(card).toContainText('First try.')
  await expect(page.getByRole('complementary')).not.toContainText(/later reply|tokens|Merge/)

  await button(card, 'More').click()
  await expect(page.getByRole('menuitem').first()).toHaveText('Replay the output that led to it')
  await page.keyboard.press('Escape')

  await button(card, 'Review').click()
  const claimPage = pageOf(page, /^Claim c1/)
  await expect(claimPage.getByRole('grid')).toContainText('wrong')
  await expect(word(claimPage, 'blocked')).toBeVisible()
  await expect(claimPage.getByRole('tab', { name: 'Checks' })).toContainText('failed')
  await expectAccessible(page, PAGE)
  await claimPage.getByRole('tab', { name: 'Discussion' }).click()
  await expect(claimPage).toContainText('just now')
  await expect(claimPage).not.toContainText(/later reply|version 2|m ago/i)
  await claimPage.getByRole('tab', { name: 'Messages' }).click()
  await expect(claimPage.getByRole('region', { name: 'Beliefs' })).toContainText('version 1')
  await expect(claimPage).not.toContainText(/version 2|committed/i)

  const failedAt = await page.getByRole('slider', { name: 'Moment' }).getAttribute('aria-valuenow')
  await getTimeline(page).getByRole('button', { name: 'fix (c1) landed' }).click()
  await expect(claimPage.getByRole('region', { name: 'Beliefs' })).toContainText('version 2')
  await getTimeline(page).getByRole('button', { name: /fail/ }).first().click()
  await button(claimPage, 'Back to the panes').click()
  await expect(getReplay(page, 'fix')).toBeVisible()
  await expect(page.getByRole('slider', { name: 'Moment' })).toHaveAttribute('aria-valuenow', failedAt)

  await button(taskOf(page, 'fix'), 'fix').click()
  const taskPage = pageOf(page, /^Task /)
  await expect(taskPage).toContainText('just now')
  await expect(taskPage).not.toContainText(/accepted|later reply|Archive/)
  await page.keyboard.press('Escape')
  await expect(getReplay(page, 'fix')).toBeVisible()

  await button(fieldOf(page), 'Show the field and blackboard').click()
  const fieldPage = pageOf(page, /^Field and blackboard/)
  await fieldPage.getByRole('option', { name: /^fix/ }).click()
  await expect(fieldPage).not.toContainText('accepted')
  await button(fieldPage, 'Return to live').click()
  await expect(fieldPage).toBeHidden()
  await expect(word(card, 'committed')).toBeVisible()
  await expect(fieldOf(page)).toContainText('2,000 tokens')
})

test("a deadline in a replay counts from the replay's moment", async ({ page, box }) => {
  const url = await box.serve()
  await box.json('commit', 'Publish the schema', '--deadline', '30m')
  await box.json('pane', 'start', '--name', 'later', '--', 'cat')
  await page.clock.setSystemTime(Date.now() + 12 * 60_000)
  await page.goto(url)
  const commitment = page.getByRole('list', { name: 'Owners and deadlines' })
  await expect(commitment).toContainText(/due in 1\dm/)
  await page.getByRole('slider', { name: 'Moment' }).press('Home')
  await expect(commitment).toContainText('due in 29m')
  // The left side stays live.
  await expect(page.getByRole('navigation').locator('time')).toHaveText([/^1\dm$/])
})

test('a hit is in view and marked, whatever follows it in the same burst', async ({ app, box }) => {
  const bursts = {
    scrolled: `scrolled needle\r\n${createLines(60_000)}`,
    wide: `${'.'.repeat(380)} wide needle\r\n`,
    cleared: 'cleared needle\r\n\x1b[H\x1b[2J\x1b[3Jother',
    alternate: '\x1b[?1049halternate needle\x1b[?1049lother',
  }
  for (const [name, burst] of Object.entries(bursts)) {
    box.write({
      [`${name}.cast`]: formatCast([
        [1, 'o', createLines(50)],
        [2, 'o', burst],
      ]),
    })
    await box.json('recording', 'import', `${name}.cast`)
  }
  box.write({ 'burst.txt': `${createLines(50)}live needle\n${createLines(1200)}` })
  await box.json('pane', 'start', '--name', 'live', '--', 'sh', '-c', 'cat burst.txt; cat')
  await expect.poll(() => box.json('search', 'live needle')).toHaveLength(1)

  for (const name of [...Object.keys(bursts), 'live']) {
    await app.keyboard.press(`${MOD}+H`)
    await app.getByRole('combobox', { name: 'Search the recordings' }).fill(`${name} needle`)
    await app.getByRole('option', { name: `${name} needle` }).click()
    const row = getReplay(app, name).locator('.xterm-rows > div', { hasText: `${name} needle` })
    await expect(row).toBeInViewport()
    const mark = getReplay(app, name).locator('.xterm-selection > div').first()
    const [rowBox, markBox] = [await row.boundingBox(), await mark.boundingBox()]
    expect(markBox.y).toBeCloseTo(rowBox.y, 0)
    await expect(mark).toBeInViewport({ ratio: 0.9 })
  }
  await app.keyboard.press('End')
  await expect(getReplay(app, 'live')).toContainText('line 1199')
})

test("the replay's keys work after a click on any of its controls", async ({ app, box }) => {
  box.write({
    'play.cast': formatCast([
      [0, 'o', 'first'],
      [600, 'o', ' last'],
    ]),
  })
  await box.json('recording', 'import', 'play.cast')
  await runCommand(app, 'Recordings and storage')
  await button(app.getByRole('table'), 'play').click()
  const timeline = getTimeline(app)
  const screen = getReplay(app, 'play').locator('.xterm-rows')
  const controls = [
    timeline.getByRole('list', { name: 'Lanes' }).locator('svg'),
    word(timeline, 'Replay'),
    ...['play', 'Next event', 'Skip idle'].map((name) => button(timeline, name)),
    getReplay(app, 'play').getByRole('button'),
    button(timeline, 'Zoom in'),
  ]
  for (const control of controls) {
    await control.click()
    await app.keyboard.press('End')
    await expect(screen).toHaveText('first last')
    await app.keyboard.press('ArrowLeft')
    await expect(screen).toHaveText('first')
  }

  await app.keyboard.press('Home')
  await button(timeline, 'Speed: 1×').click()
  await app.getByRole('menuitem', { name: '0.5×' }).click()
  await expect(button(timeline, 'Speed: 0.5×')).toBeFocused()
  await app.keyboard.press('Space')
  await expect(button(timeline, 'Pause the replay')).toBeVisible()
  await expect(app.getByRole('menu')).toBeHidden()
  await app.keyboard.press('Escape')
  await expect(word(timeline, 'Live')).toBeVisible()
})

test('a cast is imported through the file chooser or by a path with ~, and storage sorts by size @electron', async ({
  app,
  box,
}) => {
  const dialog = app.getByRole('dialog', { name: 'Import an asciicast' })
  const importFile = async (name: string, text: string) => {
    const [chooser] = await Promise.all([
      app.waitForEvent('filechooser'),
      button(dialog, 'Choose a file…').click(),
    ])
    await chooser.setFiles({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(text) })
    await button(dialog, 'Import').click()
  }
  await runCommand(app, 'Import an asciicast')
  await importFile('bad.cast', formatCast([[1, 'o']]))
  await expect(dialog.getByRole('alert')).toHaveText('bad.cast:2: an event is [time, code, data]')
  await expectAccessible(app, DIALOG)
  await importFile('large.cast', formatCast([[1, 'o', `${'\x1b[0m'.repeat(150_000)}the end`]]))
  await expect(getReplay(app, 'large')).toContainText('the end')

  box.write(
    { 'small.json': '{"version": 1, "width": 20, "height": 5, "stdout": [[1, "hello"]]}' },
    box.env.HOME,
  )
  await runCommand(app, 'Import an asciicast')
  await dialog.getByRole('textbox').fill('small.json')
  await app.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('is not an absolute path')
  await dialog.getByRole('textbox').fill('~/small.json')
  await app.keyboard.press('Enter')
  await expect(getReplay(app, 'small')).toContainText('hello')

  await runCommand(app, 'Recordings and storage')
  await expect(app.getByRole('rowheader')).toHaveText(['large', 'small'])
  await button(app.getByRole('table'), 'Started').click()
  await expect(app.getByRole('rowheader')).toHaveText(['small', 'large'])
})
