import { execFileSync } from 'node:child_process'
import { appendFileSync, chmodSync, existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { AgentManifests } from '../../core/store/agent-manifests.ts'
import { Home } from '../../core/store/home.ts'
import { Console } from '../support/panes.ts'
import { untilClaim } from '../support/runs.ts'
import { ROOT, type Sandbox } from '../support/sandbox.ts'
import { Speaker } from '../support/speaker.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const FLOCK = '[flock]\ncheck = "true"\n[task.a]\nrun = "touch a"\nworktree = true\n'

/** A little of everything, so that Flock writes each kind of file that it has. */
async function dayOfWork(box: Sandbox, flock: Console) {
  box.repository({ 'flock.toml': FLOCK })
  await box.json('run')
  await box.json('claim', 'approve', (await untilClaim(box, 'a', 'ready')).id)
  await box.json('pane', 'start', '--name', 'shell')
  await box.json('pane', 'send', 'shell', 'echo found-$((1+1))\r')
  await expect.poll(() => box.json('search', 'found-2')).not.toEqual([])
  await flock.call('settings.set', { theme: 'dark' })
  await expect.poll(() => existsSync(join(box.home, 'episodes'))).toBe(true)
}

const within = (folder: string) => readdirSync(folder, { recursive: true }).map(String)

function filesHolding(folder: string, text: string) {
  const path = (name: string) => join(folder, name)
  return within(folder).filter(
    (name) => lstatSync(path(name)).isFile() && readFileSync(path(name)).includes(text),
  )
}

test('all that Flock keeps is private, under a loose umask and in a data folder that is open', async ({
  box,
}) => {
  const umask = process.umask(0)
  onTestFinished(() => void process.umask(umask))
  ToyAgent.install(box)
  appendFileSync(join(box.home, 'agents/toy.toml'), '[launch.files]\n"hooks/a.json" = "{}"\n')
  const theirs = ['agents', 'agents/toy.toml']
  chmodSync(box.home, 0o777)
  await dayOfWork(box, await new Console(box).connect())
  const pane = await box.json('agent', 'start', 'toy')
  await box.json('pane', 'wait', pane.id, '--until', 'idle')

  // The files of a checkout have the modes that git gives them, behind a private folder.
  const names = within(box.home).filter(
    (name) => !/^(worktrees|checkouts)\//.test(name) && !theirs.includes(name),
  )
  expect(names).toEqual(
    expect.arrayContaining([
      ...['journal', 'recordings', 'search'].flatMap((name) => [
        `${name}.db`,
        `${name}.db-wal`,
        `${name}.db-shm`,
      ]),
      ...'run/host.sock run/pane-host.sock logs/pane-host.log bin/flk shims settings.json worktrees'.split(
        ' ',
      ),
      expect.stringMatching(/^(launch\/toy\/.*a.json)$/),
      expect.stringMatching(/^conversations\/.*jsonl$/),
      expect.stringMatching(/^episodes\/.*json$/),
    ]),
  )
  expect(names.filter((name) => lstatSync(join(box.home, name)).mode & 0o077)).toEqual([])
})

test('no file, event or command line holds a token, a code, a variable or what was typed unseen', async ({
  box,
}) => {
  const url = await box.serve()
  const flock = await new Console(box).connect(url)
  const token = flock.token
  let heard = ''
  flock.peer.on('event', (event) => (heard += JSON.stringify(event)))
  flock.peer.on('view.changed', (change) => (heard += JSON.stringify(change)))
  await Promise.all([flock.call('events.watch'), flock.call('view.watch')])
  box.env.API_TOKEN = 'secret-of-the-environment'
  await dayOfWork(box, flock)
  await box.flk('pane', 'start', '--', 'no-such-program')

  const login = await flock.run(
    'stty -echo; echo Password:; read one; read two; echo "${#one} ${#two}"; read',
  )
  await flock.shows(login, 'Password:')
  await flock.send(login, 'secret-of-the-keys\r')
  ;(await flock.view(login)).type('secret-of-the-window\r')
  await flock.shows(login, '18 20')

  // The window shows an operator's command from a shell pane, which carries that shell's environment.
  const shell = new Speaker(box)
  await box.json('pane', 'send', 'shell', `${shell.command}\r`)
  const asked = shell.flk('run')
  await expect.poll(() => heard).toContain('"method":"run.start"')
  await flock.call('confirmation.answer', {
    id: /"confirmations":{"put":\[{"id":"(.+?)"/.exec(heard)[1],
    allow: false,
  })
  await asked

  const exported = (await box.flk('recording', 'export', login.id, '--no-redact')).stdout
  expect(exported).toContain('Password:')
  const pids = [...Object.values(await box.json('status')), login.pid]
  const shown = heard + exported + execFileSync('ps', ['-ww', '-o', 'args', '-p', pids.join()])
  expect(filesHolding(box.home, 'touch a')).not.toEqual([])
  for (const secret of [token, url.split('=')[1], 'secret-of-the-']) {
    expect([shown.includes(secret), filesHolding(box.home, secret)], secret).toEqual([false, []])
  }
})

test('a host that a command started logs no sign-in URL', async ({ box }) => {
  box.env.BROWSER = 'true'
  expect((await box.json('--browser')).url).toContain('#code=')
  expect(within(box.home)).toContain('logs/host.log')
  expect(filesHolding(box.home, 'code=')).toEqual([])
})

test("no process of Flock reaches for the network, or writes in the user's home", async ({ box }) => {
  box.env.NETWORK_LOG = join(box.root, 'network.log')
  box.env.NODE_OPTIONS = `--require ${JSON.stringify(join(ROOT, 'test/support/network-watch.cjs'))}`
  await dayOfWork(box, await new Console(box).connect())
  await box.json('doctor')
  const lines = new Set(readFileSync(box.env.NETWORK_LOG, 'utf8').trim().split('\n'))
  expect([...lines]).toEqual(expect.arrayContaining(['flk.cjs socket', 'pane-host.cjs started']))
  // The lookup is that of the listener's own address.
  expect([...lines].filter((line) => !/ (socket|started|lookup 127\.0\.0\.1)$/.test(line))).toEqual([])
  expect(within(box.env.HOME)).toEqual(['.gitconfig'])
})

test("what Flock adds to an agent's launch allows its own tools, and turns off no permission prompt", ({
  box,
}) => {
  const { manifests } = new AgentManifests(new Home(box.home), join(ROOT, 'resources/agents')).all()
  const added = manifests.flatMap(({ launch }) => [...launch.args, JSON.stringify(launch.json_env)])
  const loosening = added.filter((arg) =>
    /danger|bypass|yolo|full-auto|approv|permission|sandbox|allow/i.test(arg),
  )
  expect(loosening).toEqual([
    '--allowedTools=mcp__flock',
    expect.stringMatching(/^mcp_servers\.flock={.*}$/),
    expect.stringContaining('"permission":{"flock_*":"allow"}'),
  ])
})

test("a repository's flock file, plugin and git settings run nothing until the developer starts it", async ({
  box,
}) => {
  const ran = join(box.root, 'ran')
  box.repository({
    'flock.toml': `[flock]\nsetup = "touch ${ran}"\ncheck = "touch ${ran}"\n[task.a]\nplugin = "./plugin.mjs"\n`,
    'plugin.mjs': `import fs from 'node:fs'\nfs.writeFileSync('${ran}', '')\n`,
    'monitor.sh': `#!/bin/sh\ntouch ${ran}\n`,
  })
  box.git('config', 'core.fsmonitor', './monitor.sh')
  const flock = await new Console(box).connect()
  await flock.call('view.watch')
  await flock.call('workspace.open', { path: box.project })
  await flock.call('preparation.get', { workspace: box.project })
  await flock.call('run.preview', { file: box.project })
  for (const command of ['doctor', 'drill', 'evolve']) await box.flk(command)
  const agent = await Speaker.inPane(box, 'agent')
  expect((await agent.run('touch new && flk propose --summary Done')).code).toBe(0)
  await expect.poll(() => box.json('claim', 'list')).toMatchObject([{ state: 'ready' }])
  expect(existsSync(ran)).toBe(false)

  await box.flk('run', '--wait')
  expect(existsSync(ran)).toBe(true)
})
