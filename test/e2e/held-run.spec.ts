import { AxeBuilder } from '@axe-core/playwright'
import { note, startRun } from '../support/runs.ts'
import { expect, test } from './fixture.ts'

test('a held run names its variables in Needs you, and can go on without them', async ({ box, page }) => {
  box.env.DATABASE_URL = 'staging'
  const { id } = await startRun(
    box,
    '[task.migrate]\nrun = "echo [$DATABASE_URL] > ~/seen"\nwhen = [{ zone = "ci", signal = "green" }]\n',
  )
  await box.json('stop')
  box.env.DATABASE_URL = 'production'
  await page.goto(await box.serve())

  const queue = page.getByRole('region', { name: 'Needs you' })
  await expect(queue).toContainText(new RegExp(`no longer has DATABASE_URL.*flk runs resume ${id}`))
  await box.json(
    'observe',
    JSON.stringify({ pheromone_deposits: [{ zone: 'ci', signal: 'green', amount: 1 }] }),
  )
  expect(
    (await new AxeBuilder({ page }).include('section[aria-label="Needs you"]').analyze()).violations,
  ).toEqual([])
  await queue.getByRole('button', { name: 'Resume without them' }).click()
  await expect(page.getByRole('dialog')).toContainText('without DATABASE_URL')
  await page.getByRole('dialog').getByRole('button', { name: 'Resume without them' }).click()
  await expect.poll(() => note(box, 'seen')).toBe('[]\n')
  await expect(queue).not.toContainText('DATABASE_URL')
})
