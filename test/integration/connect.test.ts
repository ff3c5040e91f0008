import { execFile, execFileSync, spawn as spawnProcess } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { spawn } from 'node-pty'
import { describe, expect, onTestFinished } from 'vitest'
import WebSocket from 'ws'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { Console } from '../support/console.ts'
import type { Foreground } from '../support/foreground.ts'
import { hasSshd, OtherMachine } from '../support/other-machine.ts'
import { FLK } from '../support/sandbox.ts'
import { Speaker } from '../support/speaker.ts'
import { test as base } from '../support/test.ts'

const test = base.extend<{ far: OtherMachine }>({
  far: async ({ box }, provide) => {
    const far = await new OtherMachine(box).start()
    await provide(far)
    await far.dispose()
  },
})

const windowOn = async (far: OtherMachine, command: Foreground) =>
  new Console(far.box).connect((await command.shown()).url)

async function expectFailure(command: Foreground, words: string) {
  expect({ code: await command.code, stderr: command.stderr }).toEqual({
    code: 1,
    stderr: expect.stringContaining(words),
  })
}

function opens(address: string, token: string, headers: object = {}) {
  const socket = new WebSocket(`ws://${address}/api`, ['flock', token], {
    headers: { origin: `http://${address}`, ...headers },
  })
  return once(socket, 'open').then(
    () => (socket.close(), true),
    () => false,
  )
}

describe.runIf(hasSshd)('flk connect', () => {
  test('starts a host there with the login environment, and leaves its panes running', async ({
    box,
    far,
  }) => {
    far.profile(`PATH="${far.bin}:/usr/bin:/bin"; export FROM_PROFILE=yes`)
    const command = far.connect()
    const window = await windowOn(far, command)
    const pane = await window.run('echo "profile=$FROM_PROFILE login=$SSH_CONNECTION."; exec cat')
    const viewer = await window.view(pane)
    viewer.type('héllo\n')
    await window.shows(pane, /profile=yes login=\.\s+héllo|héllo[^]*profile=yes login=\./)

    expect(await command.interrupt()).toBe(0)
    expect(command.stderr).toContain('Flock goes on running on far.')
    expect(command.stderr).not.toContain('dropped')
    expect(existsSync(box.home)).toBe(false)
    const { host_pid } = await far.box.json('status')
    const again = await windowOn(far, far.connect())
    expect(await again.row(pane)).toMatchObject({ exited_at: null })
    expect(await far.box.json('status')).toMatchObject({ host_pid })
  })

  test('carries megabytes each way unchanged', async ({ far }) => {
    const window = await windowOn(far, far.connect())
    const layout = '語é'.repeat(450_000)
    await window.call('layout.save', { workspace: 'w', layout })
    expect((await window.call('layout.get', { workspace: 'w' })).layout === layout).toBe(true)
  })

  test('checks token, Origin and Host here, and its token is of no use there', async ({ far }) => {
    const { host, origin, hash } = new URL((await far.connect().shown()).url)
    const signIn = () =>
      fetch(`${origin}/sign-in`, { method: 'POST', headers: { origin, 'flock-code': hash.slice(6) } })
    const token = await (await signIn()).text()
    const there = new URL((await far.box.json('--browser')).url).host

    expect((await signIn()).status).toBe(403)
    expect(await opens(host, token)).toBe(true)
    expect(await opens(host, 'none')).toBe(false)
    expect(await opens(host, token, { origin: `http://${there}` })).toBe(false)
    expect(await opens(host, token, { host: there })).toBe(false)
    expect(await opens(there, token)).toBe(false)
  })

  test('the token that a host lends ends with the connection that asked', async ({ box }) => {
    await box.serve()
    const client = await connectHost(new Home(box.home))
    const { address, token } = await client.call('host.link', {})
    expect(await opens(address, token)).toBe(true)
    client.close()
    await expect.poll(() => opens(address, token)).toBe(false)
  })

  test('a pane can run neither end', async ({ box, far }) => {
    const pane = await Speaker.inPane(box, 'eager')
    const version = (await box.flk('--version')).stdout.trim()
    const refused = { code: 1, stdout: '', stderr: expect.stringContaining('inside a Flock pane') }
    expect(await pane.flk(...far.arguments('far'))).toEqual(refused)
    expect(await pane.flk('link', version)).toEqual(refused)
    if (process.platform === 'linux') {
      const disguised = `env -i HOME=${box.root} '${process.execPath}' '${FLK}' connect -F ${far.config} far`
      expect(await pane.run(disguised)).toEqual(refused)
    }
    expect(far.connections).toBe(0)
  })

  test('follows the config: a jump host, a shared connection, and settings meant for logins', async ({
    far,
  }) => {
    const shared = `ControlMaster auto\nControlPersist 60\nControlPath ${far.path('shared')}`
    far.configure(`Host far\nProxyJump gate\nRequestTTY force\nRemoteCommand exit 9\n${shared}`)
    try {
      for (const _ of ['master', 'sharer']) {
        const command = far.connect()
        expect(await (await windowOn(far, command)).call('pane.list')).toEqual([])
        command.process.kill()
        expect(await command.code, command.stderr).toBe(0)
        expect(far.connections).toBe(2)
      }
    } finally {
      execFileSync('ssh', ['-F', far.config, '-O', 'exit', 'far'], { stdio: 'ignore' })
    }
  })

  test("ssh asks about a new host key and a key's passphrase on the terminal", async ({ box, far }) => {
    rmSync(far.path('known_hosts'))
    execFileSync('ssh-keygen', ['-p', '-P', '', '-N', 'open sesame', '-f', far.path('key')])
    const terminal = spawn(process.execPath, [FLK, ...far.arguments('far')], { env: box.env })
    const exit = new Promise((resolve) => terminal.onExit(resolve))
    let screen = ''
    terminal.onData((text) => (screen += text))
    for (const [question, answer] of [
      ['continue connecting', 'yes\r'],
      ['Enter passphrase', 'open sesame\r'],
      ['#code=', '\x03'],
    ]) {
      await expect.poll(() => screen).toContain(question)
      terminal.write(answer)
    }
    expect(await exit, screen).toMatchObject({ exitCode: 0 })
    expect(screen).not.toContain('sesame')
  })

  test("no pane there gets the developer's ssh agent, whatever the config says", async ({ far }) => {
    const agent = spawnProcess('ssh-agent', ['-D', '-a', far.path('agent')], { env: far.box.env })
    onTestFinished(() => void agent.kill())
    await once(agent.stdout, 'data')
    far.configure(`IdentityAgent ${far.path('agent')}\nForwardAgent yes`)
    const echo = 'echo "agent=$SSH_AUTH_SOCK."'
    const plain = await promisify(execFile)('ssh', ['-F', far.config, 'far', echo])
    expect(plain.stdout).toMatch(/agent=\//)
    const window = await windowOn(far, far.connect())
    await window.shows(await window.run(echo), 'agent=.')
  })

  test('reads past what a profile prints', async ({ far }) => {
    const noise = "echo Welcome; printf '\\377\\033[2J{no newline'; echo 'A warning' >&2"
    far.profile(`${noise}; PATH="${far.bin}:/usr/bin:/bin"`)
    far.box.write({ 'noisy.sh': `#!/bin/sh\n${noise}\nexec flk "$@"\n` }, far.bin)
    expect(await (await windowOn(far, far.connect('--flk', 'noisy.sh'))).call('pane.list')).toEqual([])
  })

  test('says so when a profile prints without end, or into the open link', async ({ far }) => {
    far.box.write(
      {
        'endless.sh': '#!/bin/sh\nexec yes\n',
        'late.sh': `#!/bin/sh\nmkfifo ~/go && (read _ < ~/go; yes 'You have mail.' | head -n 50000) &\nexec flk "$@"\n`,
      },
      far.bin,
    )
    await expectFailure(far.connect('--flk', 'endless.sh'), 'keeps writing into the link')
    const late = far.connect('--flk', 'late.sh')
    await windowOn(far, late)
    writeFileSync(join(far.box.env.HOME, 'go'), '\n')
    await expectFailure(late, 'keeps writing into the link')
  })

  test('says when there is no flk there, and takes its path as text', async ({ far }) => {
    far.profile('')
    await expectFailure(far.connect(), 'There is no flk on far')
    await expectFailure(far.connect('--flk', '/no/$(echo >made)/`echo >made`'), 'There is no program /no/$(')
    expect(existsSync(join(far.box.env.HOME, 'made'))).toBe(false)
    far.box.write({ 'script.sh': '#!/usr/bin/env node\n' }, far.box.env.HOME)
    await expectFailure(far.connect('--flk', '~/script.sh'), 'no node on its PATH')
    expect(await far.connect('--flk', "~/node's bin/flk").shown()).toMatchObject({ window: 'browser' })
  })

  test('names both versions where they differ, and starts nothing', async ({ far }) => {
    far.box.write({ 'other.sh': '#!/bin/sh\nexec flk link 0.0.1\n' }, far.bin)
    const command = far.connect('--flk', 'other.sh')
    await expectFailure(command, 'there and 0.0.1 here. Install the same version on both.')
    expect(await far.box.json('status')).toMatchObject({ host_pid: null })
  })

  test('says when the machine is out of reach, refuses the key, or has another host key', async ({ far }) => {
    far.reachable = false
    await expectFailure(far.connect(), 'ssh could not connect to far.')
    far.reachable = true
    far.trust('other_key')
    await expectFailure(far.connect(), 'far refused your key or password.')
    writeFileSync(far.path('known_hosts'), `far ${readFileSync(far.path('other_key.pub'))}`)
    await expectFailure(far.connect(), 'ssh does not trust the host key of far.')
  })

  test('says when there is no ssh, and never hands it an option as a destination', async ({ box, far }) => {
    const option = `-oProxyCommand=touch ${box.root}/ran`
    expect((await box.flk(...far.arguments(option))).code).toBe(2)
    expect(await box.flk(...far.arguments('--', option))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Give USER@HOST'),
    })
    expect(existsSync(join(box.root, 'ran'))).toBe(false)
    box.env.PATH = box.project
    await expectFailure(far.connect(), 'There is no ssh on the PATH.')
  })

  test('notices a link that has gone silent, and stops trying once its key is refused', async ({ far }) => {
    const command = far.connect()
    await command.shown()
    far.silence()
    await expect.poll(() => command.stderr, { timeout: 60_000 }).toContain('Connected to far again.')
    far.trust('other_key')
    far.cut()
    await expectFailure(command, 'refused your key')
    expect(far.connections).toBe(3)
  })

  test('outlasts a crash of the host there, and ends when Flock is stopped there', async ({ far }) => {
    const command = far.connect()
    await command.shown()
    await far.box.kill()
    await expect.poll(async () => (await far.box.json('status')).host_pid).not.toBeNull()
    expect(await (await windowOn(far, command)).call('pane.list')).toEqual([])
    await far.box.json('stop')
    expect(await command.code).toBe(0)
    expect(command.stderr).toContain('Flock was stopped on far.')
    expect(await far.box.json('status')).toMatchObject({ host_pid: null })
    expect(far.connections).toBe(1)
  })

  test('hands Electron its URL off the command line, and ends when that window closes', async ({
    box,
    far,
  }) => {
    const electron =
      '#!/bin/sh\necho "$@" > "$0.args"; echo "$FLOCK_VIEWER_URL" > "$0.url"; echo; read _ < "$0.close"\n'
    box.write({ 'electron.sh': electron }, box.root)
    const path = (name: string) => join(box.root, name)
    renameSync(path('electron.sh'), path('electron'))
    execFileSync('mkfifo', [path('electron.close')])
    Object.assign(box.env, { DISPLAY: 'none', ELECTRON_OVERRIDE_DIST_PATH: box.root })

    const command = far.connect()
    expect(await command.shown()).toEqual({ window: 'electron' })
    await new Console(far.box).connect(readFileSync(path('electron.url'), 'utf8').trim())
    const args = readFileSync(path('electron.args'), 'utf8').trim()
    expect(args).not.toContain('code=')
    writeFileSync(path('electron.close'), '\n')
    expect(await command.code).toBe(0)
    expect(existsSync(args.split('--viewer=')[1])).toBe(false)
  })
})
