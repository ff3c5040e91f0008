import { readdirSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { gate, note, open, untilTask } from '../support/runs.ts'
import { test } from '../support/test.ts'

test('a task whose worktree is deleted under it fails, and is not accepted with nothing', async ({ box }) => {
  box.repository()
  const run = await startRun(
    box,
    { approve: 'auto', check: 'true' },
    { work: `touch work ~/done; ${gate('go')}` },
  )
  await expect.poll(() => note(box, 'done')).toBe('')
  const folder = await run.folderOf('work')
  rmSync(folder, { recursive: true })
  open(box, 'go')
  await untilTask(box, 'work', { state: 'failed', why: expect.stringContaining('worktree was deleted') })
  // As by a program that still had the path.
  box.write({ stray: 'Mine.\n' }, folder)
  await box.json('task', 'retry', 'work')
  await untilTask(box, 'work', 'accepted')
  expect(run.files()).toEqual(['README.md', 'work'])
  const aside = readdirSync(dirname(folder)).find((name) => name.startsWith('work.'))
  expect(read(join(dirname(folder), aside), 'stray')).toBe('Mine.\n')
})

test('a deleted worktree comes back with the work of its last claim, also through a crash', async ({
  box,
}) => {
  box.repository()
  // It kills the host between the empty checkout and its files.
  const wire = `*'reset --quiet --hard') test -e ~/armed && rm ~/armed && kill -9 $PPID && exit 1`
  box.write(
    { 'git.sh': `#!/bin/sh\ncase "$*" in ${wire};; esac\nexec /usr/bin/git "$@"\n` },
    join(box.root, 'bin'),
  )
  symlinkSync('git.sh', join(box.root, 'bin/git'))
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`
  const run = await startRun(box, { check: 'grep -c . work | grep 2' }, { work: 'echo line >> work' })
  await untilTask(box, 'work', 'failed')
  rmSync(await run.folderOf('work'), { recursive: true })
  open(box, 'armed')
  await box.flk('task', 'retry', 'work')
  await expect.poll(() => box.json('status')).toMatchObject({ host_pid: null })
  await box.json('runs')
  await run.approve('work')
  expect([run.files(), run.show('work')]).toEqual([['README.md', 'work'], 'line\nline'])
})

test('a claim lands though its worktree was deleted', async ({ box }) => {
  box.repository()
  const run = await startRun(box, { check: 'true' }, { work: 'touch work' })
  await run.claim('work', 'ready')
  rmSync(await run.folderOf('work'), { recursive: true })
  await run.approve('work')
  expect(run.files()).toEqual(['README.md', 'work'])
})
