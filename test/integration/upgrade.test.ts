import { expect } from 'vitest'
import { findHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { Installation } from '../support/installation.ts'
import { gate, note, open } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

/** It calls `flk` after each of two gates, and then ends in a claim. */
const FLOCK = `
[flock]
approve = "auto"
check = "test -e work"

[task.work]
worktree = true
run = """
echo started >> ~/ran
for step in one two; do ${gate('$step')}; flk slot set $step true; echo "$step $?" >> ~/ran; done
touch work
"""
`

async function atWork(box: Sandbox) {
  box.repository({ 'flock.toml': FLOCK })
  const installed = new Installation(box).install('old')
  const { branch } = JSON.parse((await installed.flk('run', '--json')).stdout)
  await expect.poll(() => note(box, 'ran')).toBe('started\n')
  return {
    installed,
    pids: await box.json('status'),
    async pass(step: string, code = 0) {
      open(box, step)
      await expect.poll(() => note(box, 'ran')).toContain(`${step} ${code}`)
    },
    async finish(by = installed) {
      await expect.poll(async () => (await by.flk('runs', '--json')).stdout).toMatch(/"state": ?"accepted"/)
      expect(box.git('log', '--format=%s', branch)).toBe('Run work\nStart')
      expect(note(box, 'ran').match(/started/g)).toHaveLength(1)
      expect((await by.flk('audit')).code).toBe(0)
    },
  }
}

test('panes and their flk go on while the files are replaced, and through the restart', async ({ box }) => {
  const { installed, pids, pass, finish } = await atWork(box)
  installed.install('new', { edit: (code) => code.replaceAll('"protocol.metrics"', '"protocol.measures"') })
  await pass('one')
  expect(await box.json('status')).toEqual(pids)
  expect((await installed.flk('needs')).stdout).toContain('Flock was upgraded')
  // The old host lacks the one method, and the chunk for the other has gone.
  const exporting = async () => {
    const client = await findHost(new Home(box.home))
    return client.call('recording.export', { pane: 'work', format: 'text' } as any).finally(client.close)
  }
  expect((await installed.flk('metrics')).stderr).toContain('Run `flk restart`')
  await expect(exporting()).rejects.toThrow(/Flock was upgraded.*Run `flk restart`/)

  expect((await installed.flk('restart')).code).toBe(0)
  const { host_pid, pane_host_pid } = await box.json('status')
  expect([host_pid === pids.host_pid, pane_host_pid]).toEqual([false, pids.pane_host_pid])
  expect((await installed.flk('metrics')).code).toBe(0)
  await exporting()
  expect((await installed.flk('needs')).stdout).not.toContain('upgraded')
  await pass('two')
  await finish()
})

test('the flk of a pane follows an upgrade into another folder', async ({ box }) => {
  const { installed, pass, finish } = await atWork(box)
  const moved = new Installation(box, 'elsewhere').install('new')
  installed.remove()
  expect((await moved.flk('needs')).stdout).toContain('Flock was upgraded')
  expect((await moved.flk('restart')).code).toBe(0)
  await pass('one')
  await pass('two')
  await finish(moved)
})

test('a version that could not adopt the panes leaves the old host with them until they end', async ({
  box,
}) => {
  const { installed, pids, pass, finish } = await atWork(box)
  installed.install('new', { protocol: 99 })
  for (const command of ['restart', 'serve']) {
    expect((await installed.flk(command)).stderr).toContain('cannot take over the 1 running pane,')
  }
  expect(await box.json('status')).toEqual(pids)
  await pass('one')
  await pass('two')
  await finish()
  expect((await installed.flk('restart')).code).toBe(0)
  expect((await box.json('status')).pane_host_pid).not.toBe(pids.pane_host_pid)
})

test('with no old host left, such a version says so, and takes up the work once the panes end', async ({
  box,
}) => {
  const { installed, pids, pass, finish } = await atWork(box)
  installed.install('new', { protocol: 99 })
  await box.kill()
  expect((await installed.flk('runs')).stderr).toContain(
    `Process ${pids.pane_host_pid} is the pane host of another version of Flock, and runs 1 pane.`,
  )
  await pass('one', 1)
  await pass('two', 1)
  await finish()
})

test('flk stop ends the panes of a version that cannot be adopted, and they can be restarted', async ({
  box,
}) => {
  const installed = new Installation(box).install('old')
  await installed.flk('pane', 'start', '--name', 'kept', '--', 'cat')
  installed.install('new', { protocol: 99 })
  await box.kill()
  expect((await installed.flk('stop')).code).toBe(0)
  expect((await installed.flk('pane', 'restart', 'kept')).code).toBe(0)
})
