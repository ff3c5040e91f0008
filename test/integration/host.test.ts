import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/test.ts'

test('status and stop start nothing', async ({ box }) => {
  expect(await box.json('status')).toEqual({ host_pid: null, pane_host_pid: null })
  expect((await box.flk('stop')).code).toBe(0)
  expect(existsSync(box.home)).toBe(false)
})

test('a second host is refused, and stop ends the first', async ({ box }) => {
  await box.serve()
  const { host_pid } = await box.json('status')
  expect(await box.flk('serve')).toMatchObject({ code: 1, stderr: expect.stringContaining(`${host_pid}`) })
  await box.json('stop')
  expect(await box.json('status')).toEqual({ host_pid: null, pane_host_pid: null })
})

test('two data folders whose long paths differ only at the end have a host each', async ({ box }) => {
  const long = join(box.root, 'long'.repeat(30))
  box.env.FLOCK_HOME = `${long}-a`
  await box.serve()
  box.env.FLOCK_HOME = `${long}-b`
  expect((await box.json('status')).host_pid).toBeNull()
  box.env.FLOCK_HOME = `${long}-a`
  expect((await box.json('status')).host_pid).not.toBeNull()
})

test('what the host keeps is private to the user', async ({ box }) => {
  await box.serve()
  for (const name of ['', 'run', 'run/host.sock', 'journal.db', 'journal.db-wal']) {
    expect(statSync(join(box.home, name)).mode & 0o077, name).toBe(0)
  }
})
