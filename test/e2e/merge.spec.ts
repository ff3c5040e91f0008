import { commitFiles } from '../support/files.ts'
import { claimOf, taskOf } from '../support/runs.ts'
import { ToyAgent } from '../support/toy-agent.ts'
import { expect, test } from './fixture.ts'
import { button, cardOf, expectAccessible, PAGE, pageOf, runFlock, word } from './panels.ts'

test('the Merge page names its target, and refuses one that has moved since the preview', async ({
  app,
  box,
}) => {
  await runFlock(box, 'task.work = { run = "echo a > a", worktree = true }')
  box.git('branch', 'release')
  await button(cardOf(app, 'work'), 'Approve').click()
  await button(app, 'Merge…').click()
  const page = pageOf(app, /^Merge run/)
  const target = page.getByRole('combobox', { name: 'into' })
  await expect(target).toHaveValue('main')

  commitFiles(box, { newer: '' })
  await button(page, 'Merge').click()
  await expect(page.getByRole('alert')).toContainText('main has moved since the preview')
  expect(box.git('ls-files')).toBe('flock.toml\nnewer')

  await target.selectOption('release')
  await expect(page.getByRole('status')).toContainText('1 file')
  await button(page, 'Merge').click()
  await expect(page.getByRole('status')).toContainText('release has all of it')
  expect([box.git('ls-tree', '--name-only', 'release'), box.git('ls-files')]).toEqual([
    'a\nflock.toml',
    'flock.toml\nnewer',
  ])
})

test('a merge that fails its check changes nothing, and is sent to the agent from the page', async ({
  app,
  box,
}) => {
  const toy = ToyAgent.install(box)
  await runFlock(
    box,
    `flock.check = "test ! -e renamed -o -e adapted || { echo greet is not a function; exit 1; }"
     task.toy = { agent = "toy", prompt = "Use greet" }`,
  )
  await expect.poll(() => toy.prompts).toHaveLength(1)
  const { folder } = await taskOf(box, 'toy')
  box.write({ a: 'a\n' }, folder)
  await toy.turn()
  await button(cardOf(app, 'toy'), 'Approve').click()
  commitFiles(box, { renamed: '' })
  await button(app, 'Merge…').click()
  const page = pageOf(app, /^Merge run/)
  await button(page, 'Merge').click()
  await expect(page.getByRole('alert')).toContainText('Nothing has changed')
  await expect(word(page, 'greet is not a function')).toBeVisible()
  await expectAccessible(app, PAGE)
  expect(box.git('ls-files')).toBe('flock.toml\nrenamed')

  await button(page, 'Send to the agent').click()
  await expect.poll(() => toy.prompts[1]).toContain('greet is not a function')
  box.write({ adapted: 'yes\n' }, folder)
  await toy.turn('Adapted.')
  await expect.poll(() => claimOf(box, 'toy')).toMatchObject({ id: 'c2', state: 'ready' })
  await box.json('claim', 'approve', 'c2')
  await button(page, 'Show it all').click()
  await expect(page.getByRole('status')).toContainText('2 files')
  await button(page, 'Merge').click()
  await expect(page.getByRole('status')).toContainText('main has all of it')
})
