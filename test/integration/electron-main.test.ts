// The built app runs in Node, with a scripted `electron` module. Its host and pane host are real.
import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { read, writeScript } from '../support/files.ts'
import { note } from '../support/runs.ts'
import { ROOT, type Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const SCRIPTED_ELECTRON = join(ROOT, 'test/support/scripted-electron.cjs')

/** Opens the app through `flk`, and returns its pid. */
async function openApp(box: Sandbox): Promise<number> {
  writeScript(join(box.root, 'electron'), `exec node '${SCRIPTED_ELECTRON}' "$@"`)
  Object.assign(box.env, { DISPLAY: 'none', ELECTRON_OVERRIDE_DIST_PATH: box.root, BROWSER: 'true' })
  expect(await box.flk('.')).toMatchObject({ code: 0, stderr: '' })
  return (await box.json('status')).host_pid
}

test('uncaught errors in the app go to the host log once, and flk calls are still answered', async ({
  box,
}) => {
  const pid = await openApp(box)
  process.kill(pid, 'SIGUSR2')
  await expect
    .poll(() => read(box.home, 'logs/host.log'))
    .toMatch(/Error: scripted exception\n +at .*Error: scripted rejection/s)
  expect(await box.json('needs')).toHaveLength(2)
  expect(read(box.home, 'logs/host.log').match(/^Uncaught error:/gm)).toHaveLength(2)
  expect(read(box.home, 'logs/app.log')).not.toContain('scripted exception')
  expect(await box.json('pane', 'list')).toEqual([])
  expect([(await box.json('status')).host_pid, note(box, 'dialogs')]).toEqual([pid, undefined])
})

test('an app that fails to start closes its host before it shows the blocking dialog', async ({ box }) => {
  const env = { ...box.env, SCRIPTED_TRAY_ERROR: 'no tray' }
  const app = spawn(process.execPath, [SCRIPTED_ELECTRON, ROOT], { env, stdio: 'ignore' })
  onTestFinished(() => void app.kill('SIGKILL'))
  await expect.poll(() => note(box, 'dialogs')).toBe('Flock cannot start\n')
  expect(await box.json('status')).toMatchObject({ host_pid: null })
  expect(await box.json('pane', 'list')).toEqual([])
})

test("a pane of the app inherits flk's NODE_OPTIONS and NODE_EXTRA_CA_CERTS", async ({ box }) => {
  const variables = { NODE_OPTIONS: '--max-old-space-size=4000', NODE_EXTRA_CA_CERTS: '/dev/null' }
  Object.assign(box.env, variables)
  await openApp(box)
  // With no environment in the call, as from the window, the pane gets the app's.
  const client = await connectHost(new Home(box.home))
  const command = ['sh', '-c', 'env | grep NODE_ | sort > ~/part; mv ~/part ~/env']
  await client.call('pane.start', { command, cwd: box.project }).finally(client.close)
  await expect
    .poll(() => note(box, 'env'))
    .toBe('NODE_EXTRA_CA_CERTS=/dev/null\nNODE_OPTIONS=--max-old-space-size=4000\n')
  // With this fuse off, Electron unsets both before any of Flock's code runs.
  expect(readFileSync(join(ROOT, 'electron.builder.yml'), 'utf8')).toMatch(
    /^ +enableNodeOptionsEnvironmentVariable: true$/m,
  )
})

test('the app, flk and the pane host each turn off asar support', async ({ box }) => {
  const recorder = `Object.defineProperty(process, 'noAsar', { set: (value) =>
    require('fs').appendFileSync(process.env.HOME + '/noAsar', process.pid + ' ' + value + '\\n') })`
  box.write({ 'recorder.cjs': recorder }, box.root)
  box.env.NODE_OPTIONS = `--require ${join(box.root, 'recorder.cjs')}`
  const app = spawn(process.execPath, [SCRIPTED_ELECTRON, ROOT], { env: box.env, stdio: 'ignore' })
  await expect.poll(() => box.json('status')).toMatchObject({ host_pid: app.pid })
  expect(note(box, 'noAsar')).toContain(`${app.pid} true\n`)

  await box.json('stop')
  await box.json('pane', 'list')
  const { host_pid, pane_host_pid } = await box.json('status')
  for (const pid of [host_pid, pane_host_pid]) expect(note(box, 'noAsar')).toContain(`${pid} true\n`)
})
