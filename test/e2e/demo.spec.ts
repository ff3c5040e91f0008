import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { AxeBuilder } from '@axe-core/playwright'
import type { Page } from '@playwright/test'
import { Foreground } from '../support/foreground.ts'
import { expect, test as base } from './fixture.ts'
import { screenOf } from './window.ts'

const test = base.extend<{ demo: { command: Foreground; folder: string } }>({
  demo: async ({ box, page }, provide) => {
    rmSync(join(box.env.HOME, '.gitconfig'))
    const command = new Foreground(box, 'demo')
    const { url, folder } = await command.shown()
    const faults: Error[] = []
    page.on('pageerror', (error) => faults.push(error))
    await page.goto(url)
    await provide({ command, folder })
    await command.interrupt()
    expect(faults).toEqual([])
  },
})

function controls(page: Page) {
  const guide = page.getByRole('region', { name: 'Demo guide' })
  const button = (name: string, within = page.locator('body')) =>
    within.getByRole('button', { name, exact: true })
  return {
    guide,
    says: (text: string) => expect(guide).toContainText(text),
    click: (name: string, within?) => button(name, within).click(),
    card: (task: string) => page.getByRole('article', { name: new RegExp(`: stand-in.${task}$`) }).first(),
  }
}

test('doing as the guide says leads through a wake, a failed check, an approval and an equivocation', async ({
  page,
  demo: { command, folder },
}) => {
  const { guide, says, click, card } = controls(page)
  const lint = page.getByRole('region', { name: 'Field' }).getByRole('listitem', { name: 'lint' })
  await says('One task is waiting')
  await expect(page.getByRole('main')).toContainText('scripted stand-ins')
  await expect(lint).toContainText('under the threshold')
  const axe = new AxeBuilder({ page }).include('[aria-label="Demo guide"]').include('main')
  expect((await axe.analyze()).violations).toEqual([])
  await click('Start a stand-in')

  await says('Click Allow')
  await expect(screenOf(page, 'stand-in.discount')).toContainText('SCRIPTED STAND-IN')
  await expect(lint).toContainText('woken by pane activity')
  await expect(guide).toContainText('Its output woke a waiting task')
  await click('Allow')

  await says('the check failed')
  await says('Click Allow')
  await expect(card('discount')).toContainText('should cost 50, not NaN')
  await expect(screenOf(page, 'stand-in.discount')).toContainText('should cost 50, not NaN')
  await click('Allow')

  await says('Click Approve')
  await expect(card('discount')).toContainText('ok: 30 and 20 cost 50')
  await click('Approve', card('discount'))
  await says('It has landed')
  await click('Start a task with a reviewer')

  await says('The reviewer equivocated')
  await expect(card('shipping').getByRole('button', { name: 'Approve' })).toBeDisabled()
  await click('Vote verified', card('shipping'))
  await click('Vote verified', page.getByRole('dialog'))
  await says('Your vote lifted the freeze')
  await click('Approve', card('shipping'))

  await says('Click Merge…')
  const shop = join(folder, 'demo-shop')
  expect(existsSync(join(shop, 'shipping.mjs'))).toBe(false)
  await click('Merge…')
  await click('Merge')
  await says('That was the whole loop')
  expect(readFileSync(join(shop, 'cart.mjs'), 'utf8')).toContain('percentOff = 0')
  expect(execFileSync(process.execPath, ['check.mjs'], { cwd: shop, encoding: 'utf8' })).toContain('ok')
  expect(existsSync(join(shop, 'shipping.mjs'))).toBe(true)

  await click('End the demo')
  await expect(page.getByText('The demo has ended')).toBeVisible()
  expect(await command.code).toBe(0)
  expect(command.stderr).not.toMatch(/failed|Error/)
  expect(existsSync(folder)).toBe(false)
})

test('the guide leads back from a denial, a freeze, a request for changes and a rejection', async ({
  page,
  demo,
}) => {
  const { says, click, card } = controls(page)
  const more = async (item: string) => {
    await click('More', card('discount'))
    await page.getByRole('menuitem', { name: item }).click()
  }
  await click('Start a stand-in')
  await click('Deny')
  await says('The stand-in has stopped')
  await click('Try again')
  await click('Allow')
  await says('the check failed')
  await click('Allow')
  await says('Click Approve')

  await click('Freeze')
  await says('Click Unfreeze')
  await click('Unfreeze')
  await more('Request changes')
  await page.getByRole('textbox', { name: 'What should change' }).fill('Round it.')
  await click('Send')
  await says('Click Vote verified')
  await expect(screenOf(page, 'stand-in.discount')).toContainText('I am a script')
  await click('Vote verified', card('discount'))
  await click('Vote verified', page.getByRole('dialog'))
  await says('Click Approve')

  await more('Reject')
  await click('Reject', page.getByRole('dialog'))
  await click('Try again')
  await says('Click Approve')
  await click('Approve')
  await says('It has landed')
  expect(await demo.command.interrupt()).toBe(0)
  await expect(page.getByText('The demo has ended')).toBeVisible()
})
