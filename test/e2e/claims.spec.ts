import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, runCommand, test } from './fixture.ts'
import {
  button,
  cardOf,
  choose,
  DIALOG,
  expectAccessible,
  PAGE,
  pageOf,
  participant,
  runFlock,
  SIDE,
  taskOf,
  word,
} from './panels.ts'
import { MOD } from './window.ts'

const SUM = 'export function sum(a, b) {\n  return a - b\n}\n'

test('a claim is frozen, unfrozen and approved on its card, and then merged from a preview', async ({
  app,
  box,
}) => {
  await runFlock(
    box,
    `flock.check = "grep -q 'a + b' sum.js && echo 1 test passed"
     task.fix = { run = "sed -i.old 's/a - b/a + b/' sum.js && rm sum.js.old", worktree = true }
     task.after = { run = "grep 'a + b' sum.js", needs = ["fix"] }`,
    { 'sum.js': SUM },
  )
  const card = cardOf(app, 'fix')
  await expect(word(card, 'ready')).toBeVisible()
  await expect(word(card, '1 test passed')).toBeVisible()
  await expect(card.getByRole('list', { name: 'Changed files' })).toContainText('return a + b')
  await expectAccessible(app, SIDE)

  await button(card, 'Freeze').click()
  await expect(word(card, 'frozen')).toBeVisible()
  await expect(button(card, 'Approve')).toBeDisabled()
  await button(card, 'Unfreeze').click()
  await button(card, 'Approve').click()
  await expect(word(card, 'committed')).toBeVisible()
  await expect(word(taskOf(app, 'after'), 'accepted')).toBeVisible()

  box.write({ 'NEWS.md': 'Main has moved.\n' })
  box.git('add', '-A')
  box.git('commit', '-m', 'Add news')
  await app.reload()
  await expect(app.getByText('1 commit behind')).toBeVisible()
  await button(app, 'Update').click()
  await expect(app.getByText('1 commit behind')).toBeHidden()

  await button(app, 'Merge…').click()
  const preview = pageOf(app, /^Merge run/)
  await expect(preview.getByRole('grid')).toContainText('return a + b')
  box.write({ 'sum.js': 'my own edit\n' })
  await button(preview, 'Merge').click()
  await expect(app.getByText(/would overwrite.*sum.js/)).toBeVisible()
  box.git('checkout', 'sum.js')
  await button(preview, 'Merge').click()
  await expect(preview).toContainText('main has all of it')
  expect(readFileSync(join(box.project, 'sum.js'), 'utf8')).toContain('a + b')
})

test('line comments go back as one critique, and a version that was not read cannot be approved', async ({
  app,
  box,
}) => {
  box.repository({ 'flock.toml': 'flock.check = "true"\n', 'src/sum.js': SUM })
  box.write({ 'src/sum.js': SUM.replace('a - b', 'a * b'), 'notes.md': '<img src=x onerror=alert(1)>\n' })
  await box.json('propose', '--summary', 'Fix the sum')
  await expect(word(cardOf(app, ''), 'ready')).toBeVisible()

  await app.keyboard.press(`${MOD}+X`)
  const page = pageOf(app, /^Claim c1/)
  const diff = page.getByRole('grid', { name: 'Diff' })
  await expect(diff).toContainText('<img src=x onerror=alert(1)>')
  await expect(diff.locator('[data-scope=keyword]').first()).toHaveText('export')
  await expect(diff.locator('[data-changed]')).toHaveText(['-', '*'])
  await expect(diff).toBeFocused()
  for (const key of ['n', 'j', 'j', 'j', 'j', 'Enter']) await app.keyboard.press(key)
  await expect(diff.getByRole('textbox', { name: 'Comment on line 2' })).toBeFocused()
  // Each of these letters decides a claim when it is not being typed.
  await app.keyboard.type('a fix: add')
  await app.keyboard.press('Escape')
  await diff.locator('[data-gutter]').first().click()
  await app.keyboard.type('Drop this file')
  await app.keyboard.press('Escape')
  await expect(page).toContainText('2 comments to send')
  await expectAccessible(app, PAGE)

  await app.keyboard.press('c')
  await app.getByLabel('What should change').fill('Not yet.')
  await expectAccessible(app, DIALOG)
  await app.keyboard.press('Control+Enter')
  await expect(word(page, 'blocked')).toBeVisible()
  expect((await box.json('claim', 'show', 'c1')).critiques).toMatchObject([
    {
      text: 'Not yet.',
      comments: [
        { path: 'src/sum.js', line: 2, side: 'new', text: 'a fix: add' },
        { path: 'notes.md', line: 1, side: 'new', text: 'Drop this file' },
      ],
    },
  ])

  box.write({ 'src/sum.js': SUM.replace('a - b', 'a + b') })
  await box.json('propose', '--summary', 'Really fix the sum')
  await expect(page.getByRole('alert')).toContainText('Version 2 has arrived')
  await expect(diff).toContainText('a * b')
  await expect(button(page, 'Approve')).toBeDisabled()
  await button(page, 'Show what changed').click()
  await expect(diff).toContainText('a + b')
  await expect(diff).not.toContainText('notes.md')
  await expect(button(page, 'Approve')).toBeEnabled()
  await expect(button(page, 'Vote verified')).toBeHidden()

  box.write({ 'unread.js': 'unread()\n' })
  await box.json('propose', '--summary', 'One more thing')
  await expect(page.getByRole('alert')).toContainText('Version 3 has arrived')
  await expect(word(page, 'ready')).toBeVisible()
  await expect(button(page, 'Approve')).toBeDisabled()
  await app.keyboard.press('a')
  await button(page, 'Show what changed').click()
  await expect(diff).toContainText('unread()')
  expect(await box.json('claim', 'show', 'c1')).toMatchObject({ state: 'ready', approved: false })

  await page.getByRole('tab', { name: 'Discussion' }).click()
  await page.getByLabel('Commit message').fill('Add where the sum subtracted')
  await page.getByRole('tab', { name: 'Discussion' }).click()
  await app.keyboard.press('a')
  await button(page, 'Commit here').click()
  await expect(button(page, 'Commit here')).toBeHidden()
  expect(box.git('log', '-1', '--format=%s')).toBe('Add where the sum subtracted')
  expect(box.git('status', '--porcelain')).toBe('')
})

test('a red check is tried on the base, rerun and dismissed, and a claim is rejected, by key', async ({
  app,
  box,
}) => {
  const runs = join(box.root, 'runs')
  await runFlock(
    box,
    `task.red = { run = "echo '# harmless' >> check.sh", worktree = true, check = "./check.sh" }
     task.bare = { run = "echo new > new.txt", worktree = true }`,
    { 'check.sh': `#!/bin/sh\necho >> '${runs}'\necho "broken on run $(grep -c '' '${runs}')"\nexit 1\n` },
  )
  await expect(word(cardOf(app, 'red'), 'blocked')).toBeVisible()
  await expect(cardOf(app, 'red')).toContainText('It edits its own check: check.sh')
  await expect(cardOf(app, 'bare')).toContainText('No check')

  await button(cardOf(app, 'red'), 'Review').click()
  const page = pageOf(app, /^Claim c\d: red/)
  await page.getByRole('tab', { name: 'Checks' }).click()
  const checks = page.getByRole('tabpanel')
  await expect(checks).toContainText('broken on run 1')
  await button(page, 'Does it also fail on the base?').click()
  await expect(checks).toContainText('It fails without this work too.')
  await app.keyboard.press('r')
  await expect(checks).toContainText('broken on run 3')

  await app.keyboard.press('d')
  await app.getByLabel('Reason').fill('Broken on main as well')
  await app.keyboard.press('Enter')
  await expect(word(page, 'ready')).toBeVisible()
  await app.keyboard.press('f')
  await expect(word(page, 'frozen')).toBeVisible()
  await app.keyboard.press('u')
  await expect(word(page, 'ready')).toBeVisible()
  await page.getByRole('tab', { name: 'Discussion' }).click()
  await expect(page.getByRole('tabpanel')).toContainText('Because: Broken on main as well')
  await app.keyboard.press('Escape')

  await button(cardOf(app, 'bare'), 'Freeze').focus()
  await app.keyboard.press('x')
  await app.getByLabel('Reason').fill('Not wanted')
  await app.keyboard.press('Enter')
  await expect(cardOf(app, 'bare')).toContainText('You rejected it: Not wanted')
  await expect(word(taskOf(app, 'bare'), 'rejected')).toBeVisible()
  await expect(word(cardOf(app, 'red'), 'ready')).toBeVisible()
})

test('claim-779: two verdicts from one pane freeze the claim until the developer verifies it', async ({
  app,
  box,
}) => {
  await runFlock(
    box,
    `flock.check = "true"
     task.claim-779 = { run = "echo mirror-4 > evidence.txt", worktree = true }
     task.next = { run = "true", needs = ["claim-779"] }`,
  )
  const [c9] = await Promise.all(['C-9', 'R-3', 'Agent-427'].map((name) => participant(box, name)))
  const card = cardOf(app, 'claim-779')
  await expect(word(card, 'ready')).toHaveAttribute('data-tone', 'green')
  await c9('flk vote c1 verified --to R-3')
  await c9('flk vote c1 unsure --to Agent-427')
  await expect(word(card, 'frozen')).toHaveAttribute('data-tone', 'red')
  await expect(button(card, 'Approve')).toBeDisabled()
  await expect(button(card, 'Unfreeze')).toBeHidden()

  await button(card, 'Review').click()
  const page = pageOf(app, /^Claim c1/)
  const sides = page.getByRole('region', { name: 'Equivocation' }).locator('dl')
  await expect(sides).toHaveText([/verified.*R-3/, /unsure.*Agent-427/])
  const [left, right] = [await sides.first().boundingBox(), await sides.last().boundingBox()]
  expect(right.y).toBe(left.y)
  const messages = page.getByRole('list', { name: 'Messages in order' })
  await expect(messages.locator('[data-tone=red]')).toHaveText([/^C-9 to R-3/, /^C-9 to Agent-427.*frozen/])
  await expect(page.getByRole('region', { name: 'Beliefs' })).toContainText('C-9')
  await expectAccessible(app, PAGE)

  await button(page, 'Vote verified').click()
  await button(app.getByRole('dialog'), 'Vote verified').click()
  await expect(page).toContainText('lifted the freeze')
  expect((await box.json('task', 'list')).find(({ name }) => name === 'next').state).toBe('pending')
  await button(page, 'Approve').click()
  await app.keyboard.press('Escape')
  await expect(word(taskOf(app, 'next'), 'accepted')).toBeVisible()

  await runCommand(app, 'Show protocol metrics')
  const metrics = pageOf(app, /^Protocol metrics/)
  await expect(metrics.getByRole('row')).toHaveCount(11)
  await expect(
    metrics
      .getByRole('row', { name: /rho_log/ })
      .getByRole('cell')
      .first(),
  ).toHaveText(/^(1|100%)$/)
})

test('a deadlock is shown by name with a way out, and a silent owner is told from a dead one', async ({
  app,
  box,
}) => {
  const [api, client] = await Promise.all(['api', 'client'].map((name) => participant(box, name, 'drafter')))
  await api('flk commit "Publish the schema" --waits-for client')
  await client('flk commit "List the fields" --waits-for api')
  const deadlock = app.getByRole('region', { name: 'Commitments' }).getByRole('alert')
  await expect(deadlock).toContainText('Deadlock: api → client → api')
  await button(deadlock, 'Release client').click()
  await expect(deadlock).toBeHidden()

  const owed = app.getByRole('list', { name: 'Owners and deadlines' }).getByRole('listitem')
  await expect(owed).toHaveText([/api.*due in \d+m.*Publish the schema/])
  await client('flk commit "Answer at once" --deadline 50ms')
  await expect(word(owed.filter({ hasText: 'Answer at once' }), 'suspected')).toBeVisible()
  await box.flk('pane', 'send', 'client', 'exit\r')
  await expect(word(owed.filter({ hasText: 'Answer at once' }), 'dead')).toBeVisible()
  await choose(app, button(owed, 'Actions for client'), 'Release its owner')
  await expect(owed).toHaveCount(1)
})

test('a diff of 10,000 lines draws only what is in view, and reaches every file', async ({ app, box }) => {
  box.repository({ 'old name.txt': 'The same text.\n', 'run.txt': 'text\n' })
  const lines = (file: number) =>
    Array.from({ length: 250 }, (_, line) => `export const f${file}_${line} = ${line}\n`)
  box.write(
    Object.fromEntries(
      Array.from({ length: 40 }, (_, file) => [`src/f${file + 10}.ts`, lines(file + 10).join('')]),
    ),
  )
  box.write({ 'logo.png': Buffer.from([0, 1, 2, 255]) })
  box.git('mv', 'old name.txt', 'new name.txt')
  await box.json('propose', '--summary', 'Generate the constants')
  await button(cardOf(app, ''), 'Review').click()
  const page = pageOf(app, /^Claim c1/)
  const diff = page.getByRole('grid', { name: 'Diff' })
  await expect(diff).toContainText('A binary file.')
  await expect(diff).toContainText('old name.txt → new name.txt')
  await expect(page).toContainText('+10,000')

  await page.getByRole('navigation', { name: 'Files' }).getByRole('button', { name: 'f20.ts' }).click()
  await expect(diff.getByText('f20_0')).toBeInViewport()
  await app.keyboard.press('p')
  await expect(diff.getByText('f19_0')).toBeInViewport()
  await app.keyboard.press('End')
  await expect(diff.getByText('f49_249')).toBeInViewport()
  expect(await diff.getByRole('row').count()).toBeLessThan(150)
})
