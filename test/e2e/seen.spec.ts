import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from '@playwright/test'
import { finishNewerRuns } from '../support/newer-runs.ts'
import { startRun } from '../support/runs.ts'
import { ToyAgent } from '../support/toy-agent.ts'
import { expect, runCommand, test } from './fixture.ts'
import { inputOf, MOD, paneOf, rowOf } from './window.ts'

const getItem = (app: Page, name: string) =>
  app.getByRole('region', { name: 'Needs you' }).getByRole('button', { name: new RegExp(`^${name}`) })
const getSection = (app: Page, name: string) => app.getByRole('region', { name, exact: true })

test('a pane is seen only on screen: not on the way to another tab, or behind a dialog or a zoomed pane', async ({
  app,
  box,
}) => {
  const [front, back] = [await ToyAgent.start(box, 'front'), await ToyAgent.start(box, 'back')]
  await expect(paneOf(app, 'front')).toContainText('Hello.')
  const otherDirectory = join(box.root, 'other')
  mkdirSync(otherDirectory)
  await box.json('pane', 'start', '--name', 'elsewhere', '--cwd', otherDirectory, '--', 'cat')
  await rowOf(app, 'elsewhere').click()
  await expect(inputOf(app, 'elsewhere')).toBeFocused()
  await Promise.all([front.turn(), back.turn()])
  await expect(getItem(app, 'front')).toBeVisible()

  await getItem(app, 'back').click()
  await expect(inputOf(app, 'back')).toBeFocused()
  await expect(getItem(app, 'back')).toHaveCount(0)
  expect(await box.json('needs')).toMatchObject([{ title: 'front', unread: true }])

  await app.keyboard.press(`${MOD}+K`)
  await expect(app.getByRole('dialog')).toBeVisible()
  await back.turn()
  await expect.poll(() => box.json('needs')).toMatchObject([{ title: 'front' }, { title: 'back' }])
  await app.keyboard.press('Escape')
  await expect(getItem(app, 'back')).toHaveCount(0)

  await runCommand(app, 'Split right')
  await expect(app.getByRole('region', { name: /^Pane / })).toHaveCount(2)
  await runCommand(app, 'Zoom pane')
  await expect(paneOf(app, 'back')).toHaveCount(0)
  await back.turn()
  await expect(getItem(app, 'back')).toContainText('Unread')
})

test('Mark unread is offered only where the host has an item to mark', async ({ app, box }) => {
  const toy = await ToyAgent.start(box)
  const markUnread = app.getByRole('menuitem', { name: 'Mark unread' })
  await expect(paneOf(app, 'toy')).toContainText('Hello.')
  await toy.turn()
  await app.getByRole('button', { name: 'Actions for toy' }).first().click()
  await expect(markUnread).toBeVisible()
  await expect.poll(() => box.json('needs')).toEqual([])
  await toy.set({ exit: 0 })
  await expect(app.getByRole('menuitem', { name: 'Restart' })).toBeVisible()
  await expect(markUnread).toHaveCount(0)
})

test('a focused window with no input is an absence, and a second absence extends an unread one', async ({
  app,
  box,
}) => {
  await app.clock.install()
  await app.reload()
  const toy = await ToyAgent.start(box)
  await rowOf(app, 'toy').click()
  await expect(inputOf(app, 'toy')).toBeFocused()
  const getPageTime = () => app.evaluate(() => Date.now())
  const getSummaryStart = async () => {
    await app.getByRole('button', { name: 'While you were away' }).filter({ hasText: /\w/ }).click()
    return Number(await app.getByRole('combobox', { name: 'Since' }).inputValue())
  }
  const leftAt = await getPageTime()

  await app.clock.fastForward('06:00')
  await toy.turn()
  await expect(getItem(app, 'toy')).toContainText('Unread')
  await app.mouse.move(600, 300)
  await expect(getItem(app, 'toy')).toHaveCount(0)
  await app.clock.fastForward('06:00')
  await app.mouse.move(610, 310)
  expect(await getSummaryStart()).toBeLessThanOrEqual(leftAt)
  await expect(getSection(app, 'Finished')).toContainText('toy')

  const readAt = await getPageTime()
  await app.clock.fastForward('06:00')
  await app.mouse.move(620, 320)
  expect(await getSummaryStart()).toBeGreaterThan(readAt - 60_000)
})

test('old work is in the summary with its diff, and its failure opens from Needs you', async ({
  page: app,
  box,
}) => {
  box.repository()
  const { id } = await startRun(box, '[task.api]\nrun = "seq 3 > api.txt"\nworktree = true')
  await expect.poll(() => box.json('needs')).toMatchObject([{ claim: 'c1' }])
  await box.json('claim', 'approve', 'c1')
  await expect.poll(() => box.json('runs')).toMatchObject([{ id, state: 'accepted' }])
  await startRun(box, '[task.lint]\nrun = "echo 3 problems; exit 2"\nattempts = 1')
  await expect.poll(() => box.json('needs')).toMatchObject([{ title: 'lint' }])
  const [{ pane }] = await box.json('needs')
  await box.json('pane', 'close', pane)
  await finishNewerRuns(box)

  await app.goto(await box.serve())
  await runCommand(app, 'While you were away')
  await expect(getSection(app, 'Failed')).toContainText('exit code 2: 3 problems')
  const finished = getSection(app, 'Finished').getByRole('listitem').filter({ hasText: /^api/ })
  await expect(finished).toContainText('Ran: seq 3 > api.txt')
  await expect(finished.getByRole('button', { name: '1 file +3' })).toBeVisible()
  await finished.getByRole('button', { name: '1 file +3' }).click()
  await expect(getSection(app, 'Claim c1: api')).toContainText('api.txt')

  await getItem(app, 'lint').click()
  await expect(getItem(app, 'lint')).toHaveCount(0)
  await expect(app.getByRole('region', { name: /^Task .*lint/ })).toContainText('exit code 2: 3 problems')
})
