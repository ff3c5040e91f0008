import { readFileSync } from 'node:fs'
import { AxeBuilder } from '@axe-core/playwright'
import type { Page } from '@playwright/test'
import { expect, runCommand, test } from './fixture.ts'
import { fieldOf, participant, runFlock, taskOf, word } from './panels.ts'
import { enter, MOD, screenOf, startEcho } from './window.ts'

test.use({ timezoneId: 'UTC' })

async function expectAccessible(app: Page) {
  const { violations } = await new AxeBuilder({ page: app })
    .include('main')
    .include('[aria-label=Timeline]')
    .exclude('.xterm')
    .analyze()
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([])
}

const timelineOf = (app: Page) => app.getByRole('region', { name: 'Timeline' })
const replayOf = (app: Page, name: string) =>
  app.getByRole('region', { name: `Replay of ${name}` }).locator('.xterm-rows')

async function searchFor(app: Page, text: string) {
  await app.keyboard.press(`${MOD}+H`)
  await app.getByRole('combobox', { name: 'Search the recordings' }).fill(text)
}

test('a hit opens the replay at its moment, which can be dragged, stepped and played across an idle hour', async ({
  app,
  box,
}) => {
  const clear = '\x1b[2J\x1b[H'
  const events = [
    [0, 'o', 'first act'],
    [1800, 'o', `${clear}the <b>needle</b> here`],
    [3600, 'o', `${clear}last act`],
    [3601, 'm', ''],
  ]
  const header = { version: 2, width: 40, height: 6, timestamp: 1_700_050_000 }
  box.write({ 'play.cast': [header, ...events].map((line) => JSON.stringify(line)).join('\n') })
  await box.json('recording', 'import', 'play.cast')

  await searchFor(app, '<b>needle')
  await expect(app.getByRole('option')).toContainText(['the <b>needle</b> here'])
  await expectAccessible(app)
  await app.keyboard.press('Enter')
  const screen = replayOf(app, 'play')
  await expect(screen).toHaveText('the <b>needle</b> here')
  await expect(timelineOf(app)).toContainText('2023')

  const ruler = await app.getByRole('slider', { name: 'Moment' }).boundingBox()
  await app.mouse.move(ruler.x + ruler.width / 4, ruler.y + 5)
  await app.mouse.down()
  await expect(screen).toHaveText('first act')
  await app.mouse.move(ruler.x + ruler.width + 10, ruler.y - 100)
  await expect(screen).toHaveText('last act')
  await app.mouse.up()

  await app.getByRole('button', { name: 'Previous event' }).click()
  await expect(screen).toHaveText('first act')
  await app.getByRole('button', { name: 'Play', exact: true }).click()
  await expect(screen).toHaveText('last act')
  await expect(app.getByRole('button', { name: 'Play', exact: true })).toBeVisible()

  await app.getByRole('button', { name: 'Return to live' }).click()
  await expect(screen).toBeHidden()
  await expect(timelineOf(app).getByText('Live')).toBeVisible()
})

test('a replay sends nothing to the live pane, neither keys nor answers to its old queries', async ({
  app,
  box,
}) => {
  const live = await startEcho(app, box, '\\033[6n')
  await enter(app, 'before')
  await expect(live).toContainText('before^M')
  const before = (await box.flk('pane', 'read', 'echo')).stdout.trim()

  await searchFor(app, 'listening')
  await app.getByRole('option').click()
  await expect(app.getByText('Nothing reaches a live pane.')).toBeVisible()
  await expect(replayOf(app, 'echo')).toContainText('listening')
  await app.getByRole('region', { name: 'Replay of echo' }).locator('.xterm-screen').click()
  await app.keyboard.type('stray')
  await app.keyboard.press('Escape')
  await expect(replayOf(app, 'echo')).toBeHidden()

  await screenOf(app, 'echo').click({ force: true })
  await enter(app, 'after')
  await expect(live).toContainText('after^M')
  expect((await box.flk('pane', 'read', 'echo')).stdout.trim()).toBe(`${before}after^M`)
})

test('the claims show the moment too, and a claim leads to the output behind it', async ({ app, box }) => {
  box.repository({
    'flock.toml': '[task.docs]\nrun = "echo writing the guide; echo guide > guide.md"\nworktree = true\n',
  })
  await box.json('run')
  const card = app.getByRole('article', { name: 'Claim c1: docs' })
  await expect(card.getByRole('button', { name: 'Approve' })).toBeEnabled()
  await box.json('claim', 'freeze', 'c1')
  await box.json('claim', 'unfreeze', 'c1')
  await box.json('claim', 'approve', 'c1')
  await expect(timelineOf(app).getByRole('button', { name: 'docs (c1) landed' })).toBeVisible()

  await timelineOf(app).getByRole('button', { name: 'docs (c1) was frozen' }).click()
  await expect(card.getByRole('button', { name: 'Unfreeze' })).toBeDisabled()
  await app.getByRole('slider', { name: 'Moment' }).press('Home')
  await expect(card).toBeHidden()
  await app.keyboard.press('Escape')
  await expect(card.getByRole('button', { name: 'Unfreeze' })).toBeHidden()

  await card.getByRole('button', { name: 'docs' }).click()
  await app.getByRole('button', { name: 'Replay the output that led to it' }).click()
  await expect(replayOf(app, 'docs')).toContainText('writing the guide')
  await expectAccessible(app)
  await expect(card.getByRole('button', { name: 'Approve' })).toBeDisabled()
})

test('dragging the timeline shows the field and the commitments of that moment', async ({ app, box }) => {
  await runFlock(box, 'task.triage = { run = "true", when = [{ zone = "ci", signal = "red" }] }')
  const api = await participant(box, 'api', 'drafter')
  const owed = app.getByRole('list', { name: 'Owners and deadlines' }).getByRole('listitem')
  const task = taskOf(app, 'triage')
  const zone = fieldOf(app).locator('[data-zone=ci]')
  const expectWaiting = async () => {
    await expect(owed).toHaveText([/Publish the schema/])
    await expect(task).toContainText('"red" in zone "ci"')
    await expect(zone).toHaveAttribute('data-tone', 'neutral')
  }
  const expectWoken = async () => {
    await expect(owed).toHaveText([/Write the changelog/])
    await expect(word(task, 'accepted')).toBeVisible()
    await expect(zone).toHaveAttribute('data-tone', 'accent')
  }
  /** A stretch of time throughout which this held. */
  const during = async (check: () => Promise<void>) => {
    await check()
    const from = Date.now()
    await api('true')
    return { from, to: Date.now() }
  }

  await api('flk commit "Publish the schema"')
  const waiting = await during(expectWaiting)
  const [{ id }] = await box.json('commitment', 'list')
  await api(`flk commitment done ${id} && flk commit "Write the changelog"`)
  await box.json('observe', '{"pheromone_deposits": [{"zone": "ci", "signal": "red", "amount": 1}]}')
  const woken = await during(expectWoken)
  await api('flk commit "Tag the release"')
  await expect(owed).toHaveCount(2)

  const slider = app.getByRole('slider', { name: 'Moment' })
  const value = async (name: string) => Number(await slider.getAttribute(`aria-value${name}`))
  const dragInto = ({ from, to }: typeof waiting) =>
    expect(async () => {
      const [ruler, min, max] = [await slider.boundingBox(), await value('min'), await value('max')]
      await app.mouse.move(ruler.x + (ruler.width * ((from + to) / 2 - min)) / (max - min), ruler.y + 5)
      expect(await value('now')).toBeGreaterThanOrEqual(from)
      expect(await value('now')).toBeLessThanOrEqual(to)
    }).toPass()
  await slider.hover()
  await app.mouse.down()
  await dragInto(waiting)
  await expectWaiting()
  await dragInto(woken)
  await expectWoken()
  await dragInto(waiting)
  await app.mouse.up()
  await expectWaiting()

  await app.getByRole('button', { name: 'Return to live' }).click()
  await expect(owed).toHaveCount(2)
  await expect(word(task, 'accepted')).toBeVisible()
})

test('the window seeks past a resize in mid-sequence, to a cursor that was saved long before', async ({
  app,
  box,
}) => {
  const events = [
    [0, 'o', `${'\r\n'.repeat(5)}\x1b7${'\r\n'.repeat(20)}one\r\ntwo\r\nthree\r\nfour\x1b[3`],
    [1, 'r', '30x4'],
    [2, 'o', 'J\x1b8\x1b[Kneedle'],
  ]
  const header = { version: 2, width: 40, height: 4, timestamp: 1_700_050_000 }
  box.write({ 'play.cast': [header, ...events].map((line) => JSON.stringify(line)).join('\n') })
  await box.json('recording', 'import', 'play.cast')
  await searchFor(app, 'needle')
  await app.getByRole('option').click()
  await expect(replayOf(app, 'play').locator('> div')).toHaveText(['one', 'two', 'three', 'needle'])
})

test('While you were away lists what finished, failed and waits, and how long an agent sat blocked', async ({
  app,
  box,
}) => {
  await box.json('pane', 'start', '--name', 'tests', '--', 'true')
  await box.json('pane', 'start', '--name', 'lint', '--', 'sh', '-c', 'echo 3 problems; exit 2')
  await box.json(
    'pane',
    'start',
    '--name',
    'asker',
    '--',
    'sh',
    '-c',
    'printf "\\033]7501;state=blocked:kind=question\\033\\\\\\\\"; cat',
  )
  await box.json('pane', 'wait', 'asker', '--until', 'blocked')
  for (const pane of ['tests', 'lint']) await box.json('pane', 'wait', pane, '--until', 'exited')

  await runCommand(app, 'While you were away')
  const list = (name: string) => app.getByRole('region', { name, exact: true })
  await expect(list('Finished')).toContainText('testsExited with 0.')
  await expect(list('Waiting for you')).toContainText('asker')
  await expect(list('Time spent blocked')).toContainText(/asker.*\ds/)
  await list('Failed')
    .getByRole('button', { name: /lint Exited with 2/ })
    .click()
  await expect(replayOf(app, 'lint')).toContainText('3 problems')
})

test('a recording can be exported from the storage page, and is deleted only once that is confirmed', async ({
  app,
  box,
}) => {
  await box.json('pane', 'start', '--name', 'notes', '--', 'echo', 'worth keeping')
  await box.json('pane', 'wait', 'notes', '--until', 'exited')
  await runCommand(app, 'Recordings and storage')
  const choose = async (item: string) => {
    await app.getByRole('table').getByRole('button', { name: 'Actions for notes' }).click()
    await app.getByRole('menuitem', { name: item }).click()
  }
  const [download] = await Promise.all([app.waitForEvent('download'), choose('Export as text')])
  expect(readFileSync(await download.path(), 'utf8')).toBe('worth keeping\n')

  await choose('Delete…')
  await expect(app.getByRole('dialog')).toContainText('output of notes')
  expect(await box.json('search', 'worth')).toHaveLength(1)
  await app.getByRole('button', { name: 'Delete', exact: true }).click()
  await expect(app.getByText('No recordings yet')).toBeVisible()
  expect(await box.json('search', 'worth')).toEqual([])
})
