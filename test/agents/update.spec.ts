import { commitFiles, read } from '../support/files.ts'
import { expect, say, test, write } from './test.ts'

test('an update that conflicts with landed work is resolved by the agent, and lands with its next claim', async ({
  box,
  model,
}) => {
  box.repository({ 'greeting.txt': 'hello\n' })
  box.configure({ allowEdits: true })
  box.write({
    'flock.toml':
      '[flock]\napprove = "auto"\ncheck = "grep agent greeting.txt"\n[task.greet]\nagent = "codex"\nprompt = "Reword the greeting"\n',
  })
  model.on('Reword the greeting', [write('greeting.txt', 'hello from the agent\n'), say('Reworded it.')])
  model.on('Resolve the conflicts in greeting.txt', [
    write('greeting.txt', 'hello from main and the agent\n'),
    say('Kept both.'),
  ])
  const run = await box.json('run', '--wait')

  commitFiles(box, { 'greeting.txt': 'hello from main\n', 'newer.txt': '' })
  expect(await box.json('update', run.id)).toMatchObject({ outcome: 'sent_to_agent' })
  await expect.poll(() => box.json('branch', run.id)).toMatchObject({ behind: 0, landed: ['c1', 'c2'] })
  await box.json('merge', run.id)
  expect(read(box.project, 'greeting.txt')).toBe('hello from main and the agent\n')
})

test('an update that conflicts with an open claim goes back to its agent', async ({ box, model }) => {
  box.repository({ 'greeting.txt': 'hello\n' })
  box.configure({ allowEdits: true })
  model.on('Reword the greeting', [write('greeting.txt', 'hello from the agent\n'), say('Reworded it.')])
  model.on('Resolve the conflicts in greeting.txt', [
    write('greeting.txt', 'hello from both\n'),
    say('Kept both.'),
  ])
  const run = await box.json('new', '--yes', '--agent', 'codex', 'Reword the greeting')
  await expect.poll(() => box.json('claim', 'list')).toMatchObject([{ state: 'ready' }])

  commitFiles(box, { 'greeting.txt': 'hello from main\n' })
  expect(await box.json('update', run.id)).toMatchObject({ outcome: 'sent_to_agent' })
  await expect.poll(() => box.json('claim', 'list')).toMatchObject([{ state: 'ready', version: 2 }])
  expect((await box.json('diff', 'c1')).files).toMatchObject([
    { patch: expect.stringContaining('-hello from main\n+hello from both\n') },
  ])
})
