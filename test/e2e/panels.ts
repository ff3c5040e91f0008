import { AxeBuilder } from '@axe-core/playwright'
import { expect, type Locator, type Page } from '@playwright/test'
import type { Sandbox } from '../support/sandbox.ts'

export const cardOf = (app: Page, task: string) =>
  app.getByRole('article', { name: new RegExp(`^Claim c\\d+: ${task}`) })
export const fieldOf = (app: Page) => app.getByRole('region', { name: 'Field', exact: true })
export const taskOf = (app: Page, name: string) => fieldOf(app).getByRole('listitem', { name, exact: true })
export const pageOf = (app: Page, title: RegExp) => app.getByRole('main').getByRole('region', { name: title })
export const button = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true })
export const word = (within: Locator, text: string) => within.getByText(text, { exact: true })

/** Commits a flock file with some other files, and runs it. */
export async function runFlock(box: Sandbox, flock: string, files: Record<string, string | Buffer> = {}) {
  box.repository({ 'flock.toml': flock, ...files })
  return box.json('run')
}

export async function choose(app: Page, menu: Locator, item: string) {
  await menu.click()
  await app.getByRole('menuitem', { name: item, exact: true }).click()
}

/** A shell in a pane. The function that it gives types a command there, and waits for it to succeed. */
export async function participant(box: Sandbox, name: string, role = 'reviewer') {
  await box.json('pane', 'start', '--name', name, '--role', role, '--', 'bash', '--norc')
  let typed = 0
  return async (command: string) => {
    await box.flk('pane', 'send', name, `${command}; echo "ended ${++typed} with $?"\r`)
    const screen = async () => (await box.flk('pane', 'read', name)).stdout
    await expect.poll(screen).toMatch(new RegExp(`ended ${typed} with \\d`))
    expect(await screen()).toContain(`ended ${typed} with 0`)
  }
}

/** Runs axe's rules for WCAG AA over a part of the window. */
export async function expectAccessible(app: Page, selector: string) {
  const axe = new AxeBuilder({ page: app }).setLegacyMode().include(selector).withTags(['wcag2a', 'wcag2aa'])
  const { violations } = await axe.analyze()
  expect(
    violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
  ).toEqual([])
}

export const SIDE = 'aside'
export const PAGE = 'main > section'
export const DIALOG = '[role=dialog]'
