import type { Page } from '@playwright/test'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from './fixture.ts'
import { expectRecorded, tellStory, type Worker } from './story.ts'
import { enter, startPane } from './window.ts'

const SCRIPT = `#!/bin/sh
echo 'Reading the project.'
read -r _
echo hello > greeting.txt
echo 'The greeting is changed.'
flk propose --summary 'Greet properly'
exec cat
`

const script = (app: Page, box: Sandbox): Worker => ({
  async start() {
    box.write({ 'worker.sh': SCRIPT }, box.root)
    await startPane(app, box, 'worker', `${box.root}/worker.sh`)
  },
  work: () => enter(app, 'go'),
})

test('output wakes a task, a claim is frozen, unfrozen and approved, and all of it is recorded @electron', async ({
  app,
  box,
  shell,
}) => {
  await tellStory(app, box, script(app, box))
  // In Electron the window's own process is the host.
  if (shell === 'browser') await box.json('stop')
  await expectRecorded(box)
})
