import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { expect } from 'vitest'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { Installation } from '../support/installation.ts'
import { gate, note, open, taskOf, untilClaim, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

type Variables = Record<string, string>

const OWN_SHELL = { DATABASE_URL: 'staging-secret', API_TOKEN: 'shared-secret', NODE_ENV: 'test' }
const OTHER_SHELL = { ...OWN_SHELL, DATABASE_URL: 'production', NODE_ENV: 'production', EXTRA: 'other' }

/** `migrate` starts once the claim of `first` is approved. */
const FLOCK_FILE = `
[flock]
check = "env > ~/check"
[task.first]
run = "touch first"
worktree = true
[task.migrate]
run = "env > ~/migrate"
needs = ["first"]
deadline = "5s"
`

/** Runs `flk` from a shell that has these variables too. */
function runInShell(box: Sandbox, variables: Variables, ...args: string[]) {
  const { env } = box
  box.env = { ...env, ...variables }
  const result = box.flk(...args)
  box.env = env
  return result
}

async function startRun(box: Sandbox, variables: Variables = OWN_SHELL): Promise<string> {
  box.repository({ 'flock.toml': FLOCK_FILE })
  const { id } = JSON.parse((await runInShell(box, variables, 'run', '--json')).stdout)
  await untilClaim(box, 'first', 'ready')
  return id
}

/** Ends both hosts, as a reboot does, and starts them from a shell. */
async function rebootInto(box: Sandbox, variables: Variables) {
  await box.json('stop')
  await runInShell(box, variables, 'runs')
}

function readEnvironment(box: Sandbox, name: string): Variables {
  return Object.fromEntries([...note(box, name).matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1)))
}

/** Lets the run finish, and gives the environment that `migrate` had. */
async function finishRun(box: Sandbox): Promise<Variables> {
  await box.flk('claim', 'approve', 'c1')
  await untilTask(box, 'migrate', { state: 'accepted', attempts_used: 1 })
  expect(await listHolds(box)).toEqual([])
  return readEnvironment(box, 'migrate')
}

const listHolds = async (box: Sandbox) => (await box.json('needs')).flatMap((need) => need.held_run ?? [])

const waitUntilHeld = (box: Sandbox, run: string, variables: string[]) =>
  expect.poll(() => listHolds(box)).toEqual([{ run, variables }])

/** Leaves a run's documents as Flock 0.1.0 wrote them. */
async function downgradeRun(box: Sandbox, run: string) {
  await box.json('stop')
  const database = new Database(join(box.home, 'journal.db'))
  database.prepare('DELETE FROM documents WHERE key = ?').run(`run_environment/${run}`)
  database
    .prepare('INSERT INTO documents VALUES (?, ?)')
    .run(`run_path/${run}`, JSON.stringify(`/old:${box.env.PATH}`))
  database.close()
}

test('a run with no live pane keeps its environment through restarts and crashes of either host', async ({
  box,
}) => {
  await startRun(box)
  await runInShell(box, OTHER_SHELL, 'restart')
  await box.kill('pane_host_pid')
  await box.json('check', 'c1')
  await box.kill()
  await runInShell(box, OTHER_SHELL, 'check', 'c1')
  for (const env of [readEnvironment(box, 'check'), await finishRun(box)]) {
    expect(env).toMatchObject(OWN_SHELL)
    expect(env).not.toHaveProperty('EXTRA')
  }
})

test('the pane host stays for an unfinished run, and not for a finished one', async ({ box }) => {
  await startRun(box)
  await box.json('restart')
  await finishRun(box)
  process.kill((await box.json('status')).host_pid, 'SIGTERM')
  await expect.poll(() => box.json('status')).toEqual({ host_pid: null, pane_host_pid: null })
})

test('a pane host that stays only for an environment makes way for another protocol', async ({ box }) => {
  await startRun(box)
  const before = await box.json('status')
  expect((await new Installation(box).install('next', { protocol: 99 }).flk('restart')).code).toBe(0)
  expect((await box.json('status')).pane_host_pid).not.toBe(before.pane_host_pid)
})

test("after a reboot a run goes on by itself, with the new login's session and no secret on disk", async ({
  box,
}) => {
  box.write({ 'old-agent': '', 'new-agent': '', 'kube/config': '' }, box.root)
  const own = { ...OWN_SHELL, KUBECONFIG: join(box.root, 'kube/config'), FEATURE: '1' }
  const oldLogin = {
    SSH_AUTH_SOCK: join(box.root, 'old-agent'),
    DISPLAY: ':0',
    XDG_SESSION_ID: '12',
    WT_SESSION: 'a',
  }
  const newLogin = { SSH_AUTH_SOCK: join(box.root, 'new-agent'), DISPLAY: ':1' }
  await startRun(box, { ...own, ...oldLogin })
  rmSync(oldLogin.SSH_AUTH_SOCK)
  // The profile sets one secret, and the shell that starts the host has the other.
  box.write({ '.bash_profile': 'export API_TOKEN=shared-secret FROM_PROFILE=other\n' }, box.env.HOME)
  await rebootInto(box, { ...OTHER_SHELL, ...newLogin, DATABASE_URL: 'staging-secret', API_TOKEN: 'other' })
  const env = await finishRun(box)
  expect(env).toMatchObject({ ...own, ...newLogin })
  expect(['EXTRA', 'FROM_PROFILE', 'XDG_SESSION_ID', 'WT_SESSION'].filter((name) => name in env)).toEqual([])

  const files = readdirSync(box.home, { recursive: true }).map((name) => join(box.home, String(name)))
  const contents = Buffer.concat(
    files.filter((file) => lstatSync(file).isFile()).map((file) => readFileSync(file)),
  )
  expect(
    ['DATABASE_URL', 'staging-secret', 'shared-secret'].filter((text) => contents.includes(text)),
  ).toEqual(['DATABASE_URL'])
})

test('a run whose value is lost is held and names it, until it is resumed from the right shell', async ({
  box,
}) => {
  const run = await startRun(box)
  await rebootInto(box, OTHER_SHELL)
  await waitUntilHeld(box, run, ['DATABASE_URL'])
  const refused = [
    ['check', 'c1'],
    ['task', 'add', 'more', '--run', 'true'],
    ['runs', 'resume', run],
    ['runs', 'resume'],
  ]
  for (const args of refused) {
    expect(await runInShell(box, OTHER_SHELL, ...args)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(`DATABASE_URL.*flk runs resume ${run}`),
    })
  }
  await box.flk('claim', 'approve', 'c1')
  await runInShell(box, OTHER_SHELL, 'restart')
  await waitUntilHeld(box, run, ['DATABASE_URL'])
  expect(await taskOf(box, 'migrate')).toMatchObject({ state: 'pending', attempts_used: 0 })

  expect(
    (await runInShell(box, { ...OTHER_SHELL, DATABASE_URL: 'staging-secret' }, 'runs', 'resume', run)).code,
  ).toBe(0)
  const env = await finishRun(box)
  expect(env).toMatchObject(OWN_SHELL)
  expect(env).not.toHaveProperty('EXTRA')
})

test("a host from the right shell ends a hold, but not the developer's own pause", async ({ box }) => {
  const run = await startRun(box)
  await rebootInto(box, {})
  await waitUntilHeld(box, run, ['API_TOKEN', 'DATABASE_URL'])
  await runInShell(box, OWN_SHELL, 'restart')
  await expect.poll(() => box.json('runs')).toMatchObject([{ state: 'running' }])

  await rebootInto(box, {})
  await waitUntilHeld(box, run, ['API_TOKEN', 'DATABASE_URL'])
  await box.json('runs', 'pause', run)
  await runInShell(box, OWN_SHELL, 'restart')
  await box.json('check', 'c1')
  expect(await box.json('runs')).toMatchObject([{ state: 'paused', why: 'you paused it' }])
})

test('a new value can be adopted and a lost one dropped, and the next reboot remembers both', async ({
  box,
}) => {
  const run = await startRun(box)
  const rotated = { API_TOKEN: 'rotated', EXTRA: 'other' }
  await rebootInto(box, rotated)
  expect((await box.flk('runs', 'resume', '--drop-env')).stderr).toContain('apply to one run')
  expect((await runInShell(box, rotated, 'runs', 'resume', run, '--adopt-env')).stderr).toContain(
    'lacks DATABASE_URL',
  )
  expect((await runInShell(box, rotated, 'runs', 'resume', run, '--adopt-env', '--drop-env')).code).toBe(0)
  await rebootInto(box, { ...rotated, DATABASE_URL: 'production' })
  const env = await finishRun(box)
  expect([env.API_TOKEN, env.DATABASE_URL, env.EXTRA]).toEqual(['rotated', undefined, undefined])
})

test('an interrupted check waits for the environment, and a cancelled run leaves Needs you', async ({
  box,
}) => {
  const check = `echo $DATABASE_URL >> ~/seen; ${gate('go')}`
  box.repository({
    'flock.toml': `[flock]\ncheck = "${check}"\n[task.a]\nrun = "touch a"\nworktree = true\n`,
  })
  const start = async () =>
    JSON.parse((await runInShell(box, { DATABASE_URL: 'own' }, 'run', '--json')).stdout).id
  const [kept, cancelled] = [await start(), await start()]
  await expect.poll(() => note(box, 'seen')).toBe('own\nown\n')
  await rebootInto(box, OTHER_SHELL)
  await expect.poll(() => listHolds(box)).toHaveLength(2)
  await box.json('runs', 'cancel', cancelled)
  await waitUntilHeld(box, kept, ['DATABASE_URL'])
  open(box, 'go')
  await runInShell(box, { DATABASE_URL: 'own' }, 'runs', 'resume')
  await expect
    .poll(() => box.json('task', 'list', '--run', kept))
    .toMatchObject([{ why: expect.stringMatching(/approv/) }])
  expect(note(box, 'seen')).toBe('own\nown\nown\n')
})

test('a run from the window keeps the environment of the host that started it', async ({ box }) => {
  box.repository({ 'flock.toml': FLOCK_FILE })
  await runInShell(box, OWN_SHELL, 'runs')
  const client = await connectHost(new Home(box.home))
  await client.call('run.start', { file: box.project }).finally(client.close)
  await untilClaim(box, 'first', 'ready')
  await runInShell(box, OTHER_SHELL, 'restart')
  const env = await finishRun(box)
  expect([env.DATABASE_URL, env.EXTRA]).toEqual([OWN_SHELL.DATABASE_URL, undefined])
})

test("a restarted pane and a plugin get their run's environment, not the host's", async ({ box }) => {
  await runInShell(box, OTHER_SHELL, 'runs')
  box.write({
    'flock.toml': '[task.a]\nplugin = "./plugin.mjs"\n',
    'plugin.mjs': `export default {
      manifest: { primary_zone: 'seen' },
      encodeTask: () => ({ kind: 'command', command: \`echo \${process.env.DATABASE_URL} $DATABASE_URL >> ~/seen\` }),
      verifyGoal: () => ({ summary: '', next_action: { kind: 'Complete' } }),
    }`,
  })
  expect(await runInShell(box, { DATABASE_URL: 'own' }, 'run', '--wait')).toMatchObject({ code: 0 })
  await box.json('pane', 'restart', (await taskOf(box, 'a')).pane)
  await expect.poll(() => note(box, 'seen')).toBe('own own\nown own\n')
})

test("the check of a claim made by hand gets the environment of its shell or pane, not the host's", async ({
  box,
}) => {
  box.repository({
    'flock.toml': '[flock]\ncheck = "echo $DATABASE_URL >> ~/seen"\n[task.a]\nrun = "true"\n',
  })
  await runInShell(box, OTHER_SHELL, 'run', '--wait')
  box.write({ 'work.txt': '' })
  await runInShell(box, { DATABASE_URL: 'of-shell' }, 'propose', '--summary', 'One')
  await expect.poll(() => note(box, 'seen')).toBe('of-shell\n')
  await box.json('runs', 'cancel', (await box.json('claim', 'show', 'c1')).run)

  const script = `${gate('go')}; DATABASE_URL=chosen flk propose --summary Two; cat`
  await runInShell(box, { DATABASE_URL: 'of-pane' }, 'pane', 'start', '--', 'sh', '-c', script)
  await runInShell(box, OTHER_SHELL, 'restart')
  open(box, 'go')
  await expect.poll(() => note(box, 'seen')).toBe('of-shell\nof-pane\n')
})

test('a pane host that keeps no environments is still adopted', async ({ box }) => {
  const edit = (code: string) => code.replaceAll(/\b(keep|find|pin)_environments?\b/g, 'unknown_$&')
  await new Installation(box).install('old', { edit }).flk('pane', 'start', '--', 'cat')
  const { pane_host_pid } = await box.json('status')
  await box.json('restart')
  const run = await startRun(box)
  await runInShell(box, OTHER_SHELL, 'restart')
  await waitUntilHeld(box, run, ['DATABASE_URL'])
  await runInShell(box, OWN_SHELL, 'runs', 'resume', run)
  expect(await finishRun(box)).toMatchObject(OWN_SHELL)
  expect(await box.json('status')).toMatchObject({ pane_host_pid })
})

test("a run that stored only PATH is held beside variables that may be another project's", async ({
  box,
}) => {
  const run = await startRun(box)
  await downgradeRun(box, run)
  await runInShell(box, OTHER_SHELL, 'runs')
  await waitUntilHeld(box, run, ['API_TOKEN', 'DATABASE_URL', 'EXTRA'])
  expect((await runInShell(box, OTHER_SHELL, 'runs', 'resume')).code).toBe(1)
  await runInShell(box, OWN_SHELL, 'runs', 'resume', run)
  expect(await finishRun(box)).toMatchObject({ ...OWN_SHELL, PATH: expect.stringContaining(':/old:') })
})

test('a run that stored only PATH goes on by itself where no variable is in doubt', async ({ box }) => {
  await downgradeRun(box, await startRun(box, {}))
  await runInShell(box, { NODE_ENV: 'production' }, 'runs')
  const env = await finishRun(box)
  expect(env).toMatchObject({ HOME: box.env.HOME, PATH: expect.stringContaining(':/old:') })
  expect(env).not.toHaveProperty('NODE_ENV')
})
