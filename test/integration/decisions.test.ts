import { expect } from 'vitest'
import { claimOf, startRun, taskOf, untilClaim, untilTask } from '../support/runs.ts'
import { test } from '../support/test.ts'

test('a request for changes is held during a freeze, and its revision is approved with no vote', async ({
  box,
}) => {
  box.repository()
  await startRun(box, '[task.edit]\nrun = "echo line >> notes"\nworktree = true\nattempts = 2')
  await untilClaim(box, 'edit', 'ready')
  await box.json('claim', 'freeze', 'c1')
  const { stdout } = await box.flk('critique', 'c1', '--severity', 'major', 'One more line')
  expect(stdout).toContain('held until the claim is unfrozen')
  expect(await claimOf(box, 'edit')).toMatchObject({ version: 1, why: expect.stringContaining('is held') })

  await box.json('claim', 'unfreeze', 'c1')
  const { digest } = await untilClaim(box, 'edit', { version: 2, state: 'ready' })
  await box.kill()
  expect(await box.json('claim', 'approve', 'c1', '--digest', digest)).toMatchObject({
    state: 'committed',
    votes: [],
  })
})

test('a rejected or cancelled run is called that, and keeps its JSON state and exit code', async ({
  box,
}) => {
  box.repository({
    'flock.toml':
      'task.edit = { run = "echo new > file", worktree = true }\ntask.next = { run = "true", needs = ["edit"] }',
  })
  const rejected = box.flk('run', '--wait')
  await untilClaim(box, 'edit', 'ready')
  await box.json('claim', 'reject', 'c1', '--reason', 'Too slow')
  expect(await rejected).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Run \S+ was rejected: "edit" was rejected: Too slow; 1 can never start/),
  })
  expect(await taskOf(box, 'edit')).toMatchObject({ state: 'failed', rejected: true })

  box.write({ 'flock.toml': 'task.slow = { run = "exec cat" }' })
  const cancelled = box.flk('run', '--wait')
  await box.json('runs', 'cancel', (await untilTask(box, 'slow', 'running')).run)
  expect(await cancelled).toMatchObject({ code: 1, stderr: expect.stringMatching(/Run \S+ was cancelled/) })
  expect(await box.json('runs')).toMatchObject([
    { state: 'failed', outcome: 'rejected' },
    { state: 'failed', outcome: 'cancelled' },
  ])
  for (const command of [['runs'], ['task', 'list'], ['needs']])
    expect((await box.flk(...command)).stdout).not.toMatch(/fail/i)

  await startRun(box, 'task.broken = { run = "false", attempts = 1 }\ntask.idle = { run = "exec cat" }')
  await untilTask(box, 'broken', 'failed')
  await box.json('task', 'cancel', 'idle')
  expect((await box.json('runs')).at(-1).outcome).toBe('failed')
})

test('--dry-run judges a flock file with the --approve that the real run would have', async ({ box }) => {
  box.repository({ 'flock.toml': 'task.edit = { run = "echo new > file", worktree = true }' })
  const refused = await box.flk('run', '--approve', 'auto')
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('would accept anything') })
  expect(await box.flk('run', '--approve', 'auto', '--dry-run')).toEqual(refused)

  box.write({ 'flock.toml': 'task.edit = { run = "echo new > file", worktree = true, approve = "auto" }' })
  expect((await box.flk('run', '--dry-run')).code).toBe(1)
  expect((await box.json('run', '--approve', 'manual', '--dry-run')).awaiting_approval).toBe(1)
})
