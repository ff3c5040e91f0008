import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect } from 'vitest'
import { allProcesses, currentFolder } from '../../core/panes/system.ts'
import { takeDaemonLock } from '../../core/store/daemon-lock.ts'
import { Home } from '../../core/store/home.ts'
import { FLK, type Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

/** Gives the process of a host that serves, or the words of one that does not. */
function serve(box: Sandbox): Promise<number | string> {
  const host = spawn(process.execPath, [FLK, 'serve'], { env: box.env })
  return Promise.race([once(host.stdout, 'data').then(() => host.pid), text(host.stderr)])
}

test.for(['a new data folder', 'a background host'])(
  'of three hosts that start at once on %s, one serves and the others name it',
  async (on, { box }) => {
    if (on === 'a background host') await box.json('pane', 'list')
    const results = await Promise.all([serve(box), serve(box), serve(box)])
    const { host_pid } = await box.json('status')
    const refusal = expect.stringContaining(`already running as process ${host_pid}`)
    expect(results.filter((result) => result !== host_pid)).toEqual([refusal, refusal])
  },
)

test('commands that each start a host at once all reach the same one', async ({ box }) => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f']
  await Promise.all(names.map((name) => box.json('pane', 'start', '--name', name, '--', 'cat')))
  expect((await box.json('pane', 'list')).map(({ name }) => name).sort()).toEqual(names)
  await box.json('stop')
  const isOurs = ({ pid }) => currentFolder(pid) === box.home
  await expect.poll(() => allProcesses().filter(isOurs)).toEqual([])
})

test('flk serve takes over from a host that a command starts at the same moment', async ({ box }) => {
  const [, pid] = await Promise.all([box.flk('pane', 'list'), serve(box)])
  expect((await box.json('status')).host_pid).toBe(pid)
})

test('a command outwaits a host that is slow to end', async ({ box }) => {
  const unlock = takeDaemonLock(new Home(box.home), 'host')
  box.write({ 'exits.cjs': `process.on('exit', (code) => console.error('exit', code))` }, box.root)
  box.env.NODE_OPTIONS = `--require ${join(box.root, 'exits.cjs')}`
  const listing = box.flk('pane', 'list')
  await expect.poll(() => readFileSync(join(box.home, 'logs/host.log'), 'utf8')).toContain('exit 3')
  unlock()
  expect((await listing).code).toBe(0)
})
