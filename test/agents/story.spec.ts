import { expectRecorded, tellStory } from '../e2e/story.ts'
import { rowOf, screenOf } from '../e2e/window.ts'
import { edit, expect, say, shell, test } from './test.ts'

test('Claude Code wakes a task, edits a file and claims it; the claim is frozen, unfrozen and approved; all is recorded', async ({
  app,
  box,
  model,
}) => {
  box.configure({ allowEdits: true })
  model.on('Greet properly', [
    edit('greeting.txt', 'hi', 'hello'),
    shell('flk propose --summary "Greet properly"'),
    say('The greeting is changed.'),
  ])
  await tellStory(app, box, {
    async start() {
      await box.json('pane', 'start', '--name', 'worker', '--agent', 'claude')
      await box.json('pane', 'wait', 'worker', '--until', 'idle')
      await rowOf(app, 'worker').click()
    },
    async work() {
      await box.json('pane', 'prompt', 'worker', 'Greet properly.')
      await app
        .getByRole('region', { name: 'Needs you' })
        .getByRole('button', { name: /^(1\W*)?Yes$/ })
        .click()
      await expect(screenOf(app, 'worker')).toContainText('The greeting is changed.')
      await box.json('pane', 'wait', 'worker', '--until', 'idle')
    },
  })
  await box.json('stop')
  await expectRecorded(box)
})
