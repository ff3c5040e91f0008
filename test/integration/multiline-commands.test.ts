import { expect } from 'vitest'
import { startRun } from '../support/landing.ts'
import { untilTask } from '../support/runs.ts'
import { test } from '../support/test.ts'

const FAILING_SCRIPT = 'sh -c "exit 3" && echo built\necho "the last line passes"\n'

test('a failing line fails a check of several lines, and nothing lands', async ({ box }) => {
  box.repository()
  const run = await startRun(box, { check: FAILING_SCRIPT, approve: 'auto' }, { work: 'touch a' })
  expect((await run.claim('work', 'blocked')).checks).toMatchObject([{ state: 'failed', exit_code: 3 }])
  expect(run.files()).toEqual(['README.md'])
})

test.for([
  ['setup', { setup: FAILING_SCRIPT }, 'touch a'],
  ['run', {}, FAILING_SCRIPT],
] as const)('a failing line in a %s fails its task', async ([, flock, work], { box }) => {
  box.repository()
  await startRun(box, flock, { work })
  await untilTask(box, 'work', { state: 'failed', why: expect.stringMatching(/(code|with) 3/) })
})
