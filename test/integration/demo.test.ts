import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { Console } from '../support/console.ts'
import { Foreground } from '../support/foreground.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test as base } from '../support/test.ts'

/** Starts demos, whose folders go in one of the test's own. */
const test = base.extend<{ launch(): Foreground }>({
  launch: async ({ box }, provide) => {
    mkdirSync((box.env.TMPDIR = join(box.root, "it's temporary")))
    const commands: Foreground[] = []
    await provide(() => commands[commands.push(new Foreground(box, 'demo')) - 1])
    await Promise.all(commands.map((command) => command.interrupt()))
  },
})

/** Plays a demo until its stand-in asks a question, and gives every process that it then has. */
async function underWay(box: Sandbox, command: Foreground) {
  const { url, folder } = await command.shown()
  const window = await new Console(box).connect(url)
  await window.call('demo.move', { move: 'first' })
  await expect.poll(() => window.call('attention.list')).toMatchObject([{ kind: 'blocked' }])
  const daemons = ['host', 'pane-host'].map((name) => readFileSync(`${folder}/data/run/${name}.pid`, 'utf8'))
  const panes = (await window.call('pane.list')).filter(({ state }) => state !== 'exited')
  return { window, folder, pids: [...daemons.map(Number), ...panes.map(({ pid }) => pid)] }
}

const living = (pids: number[]) =>
  execFileSync('ps', ['-ax', '-o', 'pid=,state='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => pids.includes(parseInt(line)) && !line.includes('Z'))

test("two demos at once keep clear of each other, and of the developer's data, git config and keys", async ({
  box,
  launch,
}) => {
  box.repository({ 'flock.toml': '[task.edit]\nrun = "touch edited"\nworktree = true\n' })
  box.write({ '.gitconfig': '[commit]\ngpgSign = true\n[gpg]\nprogram = false\n' }, box.env.HOME)
  box.write({ 'settings.json': JSON.stringify({ needs_you_command: `touch ${box.root}/paged` }) }, box.home)
  Object.assign(box.env, { SOME_API_KEY: 'secret', GIT_DIR: join(box.project, '.git') })
  const commands = [launch(), launch()]
  const [one, other] = await Promise.all(commands.map((command) => underWay(box, command)))
  expect(one.folder).not.toBe(other.folder)

  const { window } = one
  await window.shows(await window.run('echo "key=$SOME_API_KEY."', { cwd: one.folder }), 'key=.')
  const refusal = 'The demo keeps to its scratch repository'
  await expect(window.call('workspace.open', { path: box.project })).rejects.toThrow(refusal)
  await expect(window.call('run.start', { file: join(box.project, 'flock.toml') })).rejects.toThrow(refusal)
  await expect(window.run('true')).rejects.toThrow(refusal)

  expect(await Promise.all(commands.map((command) => command.interrupt()))).toEqual([0, 0])
  expect(readdirSync(box.home)).toEqual(['settings.json'])
  expect(readdirSync(box.env.HOME)).toEqual(['.gitconfig'])
  expect(existsSync(join(box.root, 'paged'))).toBe(false)
  expect(box.git('log', '--all', '--format=%s%d')).toBe('Start (HEAD -> main)')
})

test('however a demo ends, nothing is left, and the next one starts afresh', async ({ box, launch }) => {
  rmSync(join(box.env.HOME, '.gitconfig'))
  const endings = {
    'Ctrl+C': ({ command }) => command.interrupt(),
    'End the demo': ({ window }) => window.call('host.stop'),
    'a closed terminal': ({ command }) => command.process.kill('SIGHUP'),
    'kill -9 of the command': ({ command }) => command.process.kill('SIGKILL'),
    'kill -9 of its host': ({ pids }) => process.kill(pids[0], 'SIGKILL'),
  }
  for (const [how, end] of Object.entries(endings)) {
    const command = launch()
    const demo = await underWay(box, command)
    expect(living(demo.pids), how).toHaveLength(3)
    await end({ command, ...demo })
    await command.code
    await expect.poll(() => living(demo.pids), { message: how }).toEqual([])
    expect(readdirSync(box.env.TMPDIR), how).toEqual([])
  }
}, 240_000)

test('without git it says so, and leaves nothing', async ({ box, launch }) => {
  box.env.PATH = box.project
  const command = launch()
  expect(await command.code).toBe(1)
  expect(command.stderr).toContain('The demo needs git')
  expect(readdirSync(box.env.TMPDIR)).toEqual([])
})
