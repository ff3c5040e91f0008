import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect } from 'vitest'
import { WebSocketServer } from 'ws'
import { dial } from '../../core/panes/dial.ts'
import { processInfo } from '../../core/panes/system.ts'
import { reachDaemon } from '../../core/store/daemon.ts'
import { connect } from '../../core/store/database.ts'
import { Home } from '../../core/store/home.ts'
import { HAS_PROCESS_MARK } from '../support/capabilities.ts'
import { test } from '../support/panes.ts'
import { ROOT } from '../support/sandbox.ts'
import { Speaker } from '../support/speaker.ts'

const ended = (pid: number) => expect.poll(() => processInfo(pid)?.state ?? 'dead').toBe('dead')
const UNTIL_GO = 'until [ -e go ]; do sleep 0.02; done'

test('after kill -9 of the host, the same process is there with its screen, scrollback and modes', async ({
  box,
  flock,
}) => {
  const pane = await flock.run(String.raw`seq 100; printf '\e[?1002;1006;2004h\e[>1uready'; exec cat`)
  const brief = await flock.run(`${UNTIL_GO}; echo while away; exit 7`)
  await flock.shows(pane, 'ready')
  await box.kill()
  box.write({ go: '' })
  await ended(brief.pid)
  await flock.connect()
  expect(await flock.exited(brief)).toMatchObject({ exit_code: 7, interrupted: false })
  expect(await flock.read(brief)).toBe('while away')
  expect(await flock.row(pane)).toMatchObject({ pid: pane.pid, exited_at: null })
  const viewer = await flock.view(pane)
  expect(viewer.screen.history()).toMatch(/^1\n2\n.*\n100\nready$/s)
  expect(viewer.screen.modes).toMatchObject({
    mouseTrackingMode: 'drag',
    mouseEncoding: 'SGR',
    bracketedPasteMode: true,
    keyboardFlags: 1,
  })
  viewer.type(' again')
  await flock.shows(pane, 'ready again')
})

test('the pane host exits with its last pane once no host is attached', async ({ box, flock }) => {
  const pane = await flock.run(`${UNTIL_GO}; echo last words`)
  const { pane_host_pid } = await box.json('status')
  await box.kill()
  expect(await box.json('status')).toEqual({ host_pid: null, pane_host_pid })
  box.write({ go: '' })
  await ended(pane_host_pid)
  expect((await box.flk('pane', 'read', pane.id)).stdout).toBe('last words\n')
})

test('a host that a pane started is no part of that pane', async ({ box, flock }) => {
  const pane = await flock.run(`${UNTIL_GO}; flk pane list; sleep 1000`)
  await box.kill()
  box.write({ go: '' })
  await expect.poll(async () => (await box.json('status')).host_pid).not.toBeNull()
  const before = await box.json('status')
  await box.json('pane', 'close', pane.id)
  expect(await box.json('status')).toEqual(before)
})

test('a process that outlived a long-closed pane is still placed in it, and ended by flk stop', async ({
  box,
  flock,
  skip,
}) => {
  skip(!HAS_PROCESS_MARK, 'needs the process mark')
  const orphan = new Speaker(box)
  box.write({ 'orphan.sh': `echo $$ > orphan; ${orphan.command}` })
  await flock.exited(
    await flock.run('(setsid sh orphan.sh <&- >&- 2>&- &); until [ -s orphan ]; do sleep 0.02; done'),
  )
  const { pane_host_pid } = await box.json('status')
  await box.kill()
  await ended(pane_host_pid)
  // Closing it through Flock would end the process.
  const recordings = connect(join(box.home, 'recordings.db'))
  recordings.exec(`UPDATE panes SET row = json_set(row, '$.closed', json('true'))`)
  recordings.close()
  expect(await box.json('pane', 'list')).toEqual([])
  expect((await orphan.flk('stop')).stderr).toContain('Only the developer')
  await box.json('stop')
  await ended(Number(await flock.written('orphan')))
})

test('a pane cannot get a sign-in URL by becoming the host', async ({ box, flock }) => {
  await flock.run(`${UNTIL_GO}; flk serve > said 2>&1; sleep 1000`)
  await box.kill()
  box.write({ go: '' })
  expect(await flock.written('said')).toContain('Only the developer')
})

test('when the pane host dies, its panes are interrupted, leave no process, and can be restarted', async ({
  box,
  flock,
}) => {
  const pane = await flock.run('trap "" HUP; echo "run $(echo >> runs; grep -c ^ runs)"; sleep 1000')
  await expect.poll(() => flock.read(pane, true)).toBe('run 1')
  await box.kill('pane_host_pid')
  expect(await flock.exited(pane)).toMatchObject({ interrupted: true, exit_code: null })
  await ended(pane.pid)
  const viewer = await flock.view(pane)
  expect(viewer.screen.text()).toBe('run 1')
  expect(await flock.call('pane.restart', { pane: pane.id })).toMatchObject({
    id: pane.id,
    interrupted: false,
  })
  await expect.poll(() => viewer.screen.text()).toBe('run 2')
  expect(await flock.read(pane, true)).toMatch(/run 1\s+run 2/)
  await expect(flock.call('pane.restart', { pane: pane.id })).rejects.toThrow('still running')
})

test('after flk stop and a new start, open panes are interrupted and all history is readable', async ({
  box,
  flock,
}) => {
  const pane = await flock.run('seq 5000; sleep 1000', { name: 'counter' })
  await flock.shows(pane, '5000')
  await box.json('stop')
  await ended(pane.pid)
  expect(await box.json('pane', 'list')).toMatchObject([
    { name: 'counter', state: 'exited', interrupted: true },
  ])
  const lines = Array.from({ length: 5000 }, (_, index) => `${index + 1}\n`)
  expect((await box.flk('pane', 'read', 'counter', '--all')).stdout).toBe(lines.join(''))
  expect((await box.flk('pane', 'read', 'counter')).stdout).toBe(lines.slice(-35).join(''))
  expect((await box.json('pane', 'start', '--', 'true')).id).toBe('p2')
})

test('an upgrade adopts the old pane host while it has a pane, and replaces it after', async ({
  box,
  flock,
}) => {
  const upgrade = join(box.root, 'upgrade')
  cpSync(join(ROOT, 'out/main'), join(upgrade, 'out/main'), { recursive: true })
  for (const name of ['node_modules', 'resources']) symlinkSync(join(ROOT, name), join(upgrade, name))
  const newFlk = (...args: string[]) =>
    promisify(execFile)(process.execPath, [join(upgrade, 'out/main/flk.cjs'), ...args], { env: box.env })
  const pane = await flock.run('read line; echo "got $line"')
  const old = (await box.json('status')).pane_host_pid
  await box.kill()
  await newFlk('pane', 'send', pane.id, 'through\r')
  await newFlk('pane', 'wait', pane.id, '--until', 'exited')
  expect((await box.json('status')).pane_host_pid).toBe(old)
  await box.kill()
  expect((await newFlk('pane', 'read', pane.id)).stdout).toContain('got through')
  expect((await box.json('status')).pane_host_pid).not.toBe(old)
})

test('a pane host that speaks another protocol is named, and left running', async ({ box }) => {
  const home = new Home(box.home)
  home.folder('run')
  const server = createServer()
  const called: string[] = []
  new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('message', (data) => {
      const { id, method } = JSON.parse(String(data))
      called.push(method)
      socket.send(JSON.stringify({ jsonrpc: '2.0', id, result: { protocol: 0, pid: 4242, live: 2 } }))
    }),
  )
  await once(server.listen(home.socket('pane-host')), 'listening')
  const { code, stderr } = await box.flk('pane', 'list')
  server.close()
  expect([code, called]).toEqual([1, ['hello']])
  expect(stderr).toContain('Process 4242 is the pane host of another version of Flock, and runs 2 panes.')
})

test("the pane host's socket admits no one but the host and the holder of a fresh ticket", async ({
  box,
  flock,
}) => {
  const [pane, other] = [await flock.run('cat'), await flock.run('cat')]
  const opens = async (path: string, ticket?: string) => {
    const { stream, opened } = dial(await reachDaemon(new Home(box.home), 'pane-host'), path, ticket)
    return opened.then(() => (stream.close(), true)).catch(() => false)
  }
  const { ticket } = await flock.call('pane.attach', { pane: pane.id })
  expect(await opens('/control', ticket)).toBe(false)
  expect(await opens(`/terminal/${pane.id}`)).toBe(false)
  expect(await opens(`/terminal/${other.id}`, ticket)).toBe(false)
  expect(await opens(`/terminal/${pane.id}`, ticket)).toBe(true)
  expect(await opens(`/terminal/${pane.id}`, ticket)).toBe(false)
})

test('a pane host whose data folder was deleted still exits with its last pane', async ({ box }) => {
  const { pid } = await box.json(
    'pane',
    'start',
    '--',
    'sh',
    '-c',
    'until [ -e ~/go ]; do date; sleep 0.05; done',
  )
  const { pane_host_pid } = await box.json('status')
  await box.kill()
  rmSync(box.home, { recursive: true, maxRetries: 5 })
  box.write({ go: '' }, box.env.HOME)
  await ended(pid)
  await ended(pane_host_pid)
})
