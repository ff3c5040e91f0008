import { cpSync, existsSync, globSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { getDefaultDataDirectory } from '../../core/store/data-folder.ts'
import { read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { note, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const getLegacyDirectory = (box: Sandbox) => join(box.env.HOME, 'Library/Application Support/flock')
const useDataDirectory = (box: Sandbox, directory: string) => (box.home = box.env.FLOCK_HOME = directory)
const EXTERNAL_DIRECTORY = /\/home\/\.flock-checkouts-\w+\//

test('on macOS the default has no space, unless the legacy directory holds data', ({ box }) => {
  vi.stubEnv('HOME', box.env.HOME)
  onTestFinished(() => void vi.unstubAllEnvs())
  expect(getDefaultDataDirectory('darwin')).toBe(join(box.env.HOME, '.flock'))
  mkdirSync(join(getLegacyDirectory(box), 'Crashpad'), { recursive: true })
  expect(getDefaultDataDirectory('darwin')).toBe(join(box.env.HOME, '.flock'))
  box.write({ 'journal.db': '' }, getLegacyDirectory(box))
  expect(getDefaultDataDirectory('darwin')).toBe(getLegacyDirectory(box))
  // As when an older `flk` has run after the data was moved, or after a new installation was used.
  box.write({ 'journal.db': '' }, join(box.env.HOME, '.flock'))
  expect(getDefaultDataDirectory('darwin')).toBe(join(box.env.HOME, '.flock'))
})

test('the legacy directory keeps its panes and worktrees, and new checkouts have no space', async ({
  box,
}) => {
  useDataDirectory(box, getLegacyDirectory(box))
  box.repository({ '.gitignore': '*.log\n' })
  // Under another HOME the directory is an ordinary one, so its worktrees are inside it, as in version 0.1.0.
  const { HOME } = box.env
  symlinkSync(HOME, (box.env.HOME = join(box.root, 'other')))
  const flock = { check: 'pwd > ~/checked' }
  const oldRun = await startRun(box, flock, { old: 'touch a', archived: 'touch b kept.log; exit 1' })
  await oldRun.claim('old', 'ready')
  await untilTask(box, 'archived', 'failed')
  await box.json('archive', 'archived')
  const oldWorktree = join(box.home, 'worktrees', oldRun.id, 'old')
  const pane = await oldRun.call('pane.start', { command: ['cat'], cwd: oldWorktree })
  const { pane_host_pid } = await box.json('status')
  expect(note(box, 'checked')).toContain('Application Support')

  box.env.HOME = HOME
  await box.kill()
  expect(await box.json('pane', 'list')).toContainEqual(
    expect.objectContaining({ pid: pane.pid, exited_at: null }),
  )
  expect(await box.json('status')).toMatchObject({ pane_host_pid })
  expect(await oldRun.folderOf('old')).toBe(oldWorktree)
  await oldRun.revise('old', { c: '' })
  await oldRun.approve('old')
  expect(oldRun.files()).toEqual(['.gitignore', 'a', 'c'])
  expect(note(box, 'checked')).toMatch(EXTERNAL_DIRECTORY)
  const { folder } = await box.json('archive', `${oldRun.id}/archived`, '--undo')
  expect([folder, read(folder, 'kept.log')]).toEqual([join(oldWorktree, '../archived'), ''])

  const newRun = await startRun(box, flock, { added: 'touch d' })
  await newRun.claim('added', 'ready')
  expect(await newRun.folderOf('added')).toMatch(EXTERNAL_DIRECTORY)
  await newRun.approve('added')
  await newRun.freed('added')
  await expect.poll(() => globSync('.flock-checkouts-*/worktrees/.trash/*', { cwd: HOME })).toEqual([])
})

test('external worktrees follow a moved legacy directory, and a copy leaves them alone', async ({ box }) => {
  const legacyDirectory = useDataDirectory(box, getLegacyDirectory(box))
  box.repository()
  const run = await startRun(box, {}, { work: 'echo unclaimed > a; exit 1' })
  await untilTask(box, 'work', 'failed')
  const worktree = await run.folderOf('work')
  expect(worktree).toMatch(EXTERNAL_DIRECTORY)
  await box.json('stop')

  cpSync(legacyDirectory, useDataDirectory(box, join(box.root, 'copy')), { recursive: true })
  expect(await box.json('archive', 'work')).toMatchObject({ was_deleted: true })
  await box.json('stop')
  rmSync(box.home, { recursive: true })
  expect(read(worktree, 'a')).toBe('unclaimed\n')

  renameSync(legacyDirectory, useDataDirectory(box, join(box.env.HOME, '.flock')))
  expect((await box.json('diff', 'work')).files).toMatchObject([{ path: 'a' }])
  expect([await run.folderOf('work'), existsSync(legacyDirectory)]).toEqual([worktree, false])
  const laterRun = await startRun(box, {}, { later: 'touch b' })
  await laterRun.claim('later', 'ready')
  expect(await laterRun.folderOf('later')).toBe(join(box.home, 'worktrees', laterRun.id, 'later'))
})

test('a host that starts under another HOME finds the external worktrees', async ({ box }) => {
  useDataDirectory(box, getLegacyDirectory(box))
  box.repository()
  const run = await startRun(box, {}, { work: 'echo unclaimed > a; exit 1' })
  await untilTask(box, 'work', 'failed')
  const worktree = await run.folderOf('work')
  await box.kill()

  mkdirSync((box.env.HOME = join(box.root, 'account')))

  expect((await box.json('diff', 'work')).files).toMatchObject([{ path: 'a' }])
  expect(await run.folderOf('work')).toBe(worktree)
  expect(globSync('.flock-checkouts-*', { cwd: box.env.HOME })).toEqual([])
})

test('flk doctor notes a space in the path of worktrees', async ({ box }) => {
  const getStatus = async (directory: string) => {
    useDataDirectory(box, directory)
    const findings = JSON.parse((await box.flk('--json', 'doctor')).stdout)
    return findings.find(({ name }) => name === 'data folder').status
  }
  box.env.PATH = ''
  expect(await getStatus(join(box.root, 'my data'))).toBe('note')
  expect(await getStatus(getLegacyDirectory(box))).toBe('ok')
})
