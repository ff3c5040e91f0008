import { expect } from 'vitest'
import { startRun } from '../support/landing.ts'
import { test } from '../support/test.ts'

test('a merge does not bring back what an amend dropped from a merge commit of the base', async ({ box }) => {
  box.repository()
  box.git('switch', '--create', 'topic')
  box.git('commit', '--allow-empty', '--message', 'Topic')
  box.git('switch', 'main')
  box.git('merge', '--no-ff', '--no-commit', 'topic')
  box.write({ 'dropped.txt': 'Only the merge commit has this.\n' })
  box.git('add', 'dropped.txt')
  box.git('commit', '--message', 'Merge topic')
  const run = await startRun(box, {}, { work: 'touch approved.txt' })
  await run.approve('work')
  box.git('rm', 'dropped.txt')
  box.git('commit', '--amend', '--no-edit')
  const amended = box.git('rev-parse', 'main')

  await expect(run.call('branch.merge', { run: run.id })).rejects.toThrow('which main no longer has')
  expect(box.git('rev-parse', 'main')).toBe(amended)
})
