import { expect, test } from './fixture.ts'

test('a sign-in link works once, and its browser stays signed in', async ({ box, page, browser }) => {
  const url = await box.serve()
  await page.goto(url)
  await expect(page.getByRole('main')).toBeVisible()
  expect(page.url()).not.toContain('code')
  await page.reload()
  await expect(page.getByRole('main')).toBeVisible()

  const other = await browser.newPage()
  await other.goto(url)
  await expect(other.getByText('This browser is not signed in')).toBeVisible()
  await other.evaluate(() => localStorage.setItem('flock.token', 'stale'))
  await other.reload()
  await expect(other.getByText('This browser is not signed in')).toBeVisible()
  await other.close()
})

test('the window says when its host is away, and finds the next one', async ({ app, box }) => {
  await box.kill()
  await expect(app.getByText('Reconnecting')).toBeVisible()
  await box.serve()
  await expect(app.getByText('Reconnecting')).toBeHidden()
  await expect(app.getByRole('main')).toBeVisible()
})
