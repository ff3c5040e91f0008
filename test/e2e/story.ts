import { expect, type Page } from '@playwright/test'
import { note } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'

const FLOCK = `
[flock]
check = "grep -q hello greeting.txt && echo the greeting is fine"

[task.lint]
run = "touch ~/linted"
base_pressure = 0.3
`

export interface Worker {
  /** Starts it in a pane named "worker", in the project. */
  start(): Promise<void>
  /** Has it turn "hi" into "hello" in greeting.txt, say "The greeting is changed." and run `flk propose`. */
  work(): Promise<void>
}

/** The main job from end to end, whoever does the work. */
export async function tellStory(app: Page, box: Sandbox, worker: Worker) {
  const field = app.getByRole('region', { name: 'Field' })
  const task = (name: string) => field.getByRole('listitem', { name })
  box.repository({ 'flock.toml': FLOCK, 'greeting.txt': 'hi\n' })
  await box.json('run')
  await expect(task('lint')).toContainText('under the threshold')

  await worker.start()
  await expect(task('lint')).toContainText('woken by pane activity')
  await expect.poll(() => note(box, 'linted')).toBe('')

  await worker.work()
  const card = app.getByRole('article', { name: /^Claim c1/ })
  const click = (name: string) => card.getByRole('button', { name, exact: true }).click()
  await expect(card).toContainText('greeting.txt')
  await expect(card).toContainText('hello')
  await expect(card).toContainText('the greeting is fine')
  const [{ task: claimed, run }] = await box.json('claim', 'list')
  await box.json(
    'task',
    'add',
    'publish',
    '--to',
    run,
    '--needs',
    claimed,
    '--run',
    'cp greeting.txt ~/published',
  )
  // Only the landed work can give the dependent what it copies.
  box.write({ 'greeting.txt': 'edited since\n' })

  await click('Freeze')
  await expect(task('publish')).toContainText('frozen')
  expect((await box.flk('claim', 'approve', 'c1')).code).toBe(1)
  await click('Unfreeze')
  expect(note(box, 'published')).toBeUndefined()
  await click('Approve')
  await expect.poll(() => note(box, 'published')).toBe('hello\n')
  expect(box.git('show', `flock/${run}:greeting.txt`)).toBe('hello')
  expect(box.git('log', '--format=%s', 'main')).toBe('Start')
}

/** What the story must have left in the databases. */
export async function expectRecorded(box: Sandbox) {
  expect(await box.json('claim', 'list')).toMatchObject([{ id: 'c1', state: 'committed' }])
  expect((await box.json('task', 'list')).map(({ state }) => state)).toEqual([
    'accepted',
    'accepted',
    'accepted',
  ])
  expect((await box.json('field')).zones.herdr.activity).toBeGreaterThan(0)
  expect((await box.flk('pane', 'read', 'worker', '--all')).stdout).toContain('The greeting is changed.')
  const [header, ...events] = (await box.flk('recording', 'export', 'worker')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(header.version).toBe(3)
  expect(events.map(([, , data]) => data).join('')).toContain('greeting')
  const audit = await box.flk('audit', 'c1')
  expect(audit).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/propose[^]*frozen[^]*ready[^]*committed/),
  })
}
