import { appendFileSync, mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { ToyAgent } from '../support/toy-agent.ts'
import { expect, test } from './fixture.ts'
import { button, cardOf, fieldOf, pageOf, runFlock, taskOf, word } from './panels.ts'

test('a replay offers no action on a claim, task, run, commitment or slot', async ({ app, box }) => {
  const run = await runFlock(
    box,
    `flock.check = "false"
     task.edit = { run = "echo new > file", worktree = true, attempts = 1 }
     task.slow = { run = "exec cat" }`,
  )
  await box.json('commit', 'Publish the schema', '--deadline', '30m')
  const card = cardOf(app, 'edit')
  await expect(word(card, 'blocked')).toBeVisible()
  await box.json('pane', 'start', '--name', 'later', '--', 'true')
  const timeline = app.getByRole('region', { name: 'Timeline' })
  await expect(button(timeline, 'later')).toBeVisible()
  await app.getByRole('slider', { name: 'Moment' }).press('End')

  await expect(button(fieldOf(app), 'Actions for slow')).toBeDisabled()
  await expect(button(fieldOf(app), 'Stop all')).toBeDisabled()
  const commitment = app.getByRole('listitem').filter({ hasText: 'Publish the schema' })
  await expect(commitment.getByRole('button')).toBeDisabled()
  await button(fieldOf(app), `Actions for the run ${run.name}`).click()
  await expect(app.getByRole('menuitem')).toHaveText(['Show all tasks'])
  await app.keyboard.press('Escape')

  await button(card, 'Review').click()
  const claimPage = pageOf(app, /^Claim c1/)
  await claimPage.getByRole('tab', { name: 'Checks' }).click()
  await expect(button(claimPage, 'Does it also fail on the base?')).toBeDisabled()
  await claimPage.getByRole('tab', { name: 'Discussion' }).click()
  await expect(claimPage).toContainText('major critique')
  await expect(claimPage.getByRole('button', { name: 'Dismiss', disabled: false })).toHaveCount(0)
  await button(claimPage, 'Back to the panes').click()
  await button(fieldOf(app), 'Show the field and blackboard').click()
  await expect(button(app, 'New slot')).toBeDisabled()

  await button(pageOf(app, /^Field and blackboard/), 'Return to live').click()
  await expect(button(taskOf(app, 'slow'), 'Actions for slow')).toBeEnabled()
  await expect(commitment.getByRole('button')).toBeEnabled()
})

test('Reply is disabled once a pane is closed with no conversation to resume', async ({ page, box }) => {
  const toy = ToyAgent.install(box)
  appendFileSync(join(box.home, 'agents/toy.toml'), '\n[launch]\n')
  await page.goto(await box.serve())
  await runFlock(box, 'task.fix = { agent = "toy", prompt = "Answer.", attempts = 1 }')
  await expect.poll(() => toy.prompts.length).toBe(1)
  await button(taskOf(page, 'fix'), 'fix').click()
  const reply = pageOf(page, /^Task/).getByLabel('Reply to fix')
  await expect(reply).toBeEnabled()
  const [{ pane }] = await box.json('task', 'list')
  await box.json('pane', 'close', pane)
  await expect(reply).toBeDisabled()
  await expect(reply).toHaveAttribute('placeholder', /no conversation to resume/)
})

test("Restart is not offered while the pane's directory is missing", async ({ app, box }) => {
  const directory = join(box.project, 'temporary')
  mkdirSync(directory)
  await box.json('pane', 'start', '--name', 'job', '--cwd', directory, '--', 'cat')
  await app.getByRole('navigation').getByText('job', { exact: true }).click()
  rmSync(directory, { recursive: true })
  await box.flk('pane', 'send', 'job', '\x04')
  const restart = button(app.getByRole('main'), 'Restart')
  await expect(restart).toBeDisabled()
  await expect(app.getByRole('main')).toContainText(`${directory} does not exist`)
  await button(app, 'Commands').click()
  await app.getByRole('combobox', { name: 'Commands' }).fill('pane')
  await expect(app.getByRole('option', { name: 'Close pane' })).toBeVisible()
  await expect(app.getByRole('option', { name: 'Restart pane' })).toBeHidden()
  await app.keyboard.press('Escape')

  mkdirSync(directory)
  await app.evaluate(() => dispatchEvent(new Event('focus')))
  await restart.click()
  await expect(restart).toBeHidden()
})
