import { execFileSync } from 'node:child_process'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { connectHost } from '../../core/cli/client.ts'
import { connect } from '../../core/store/database.ts'
import { Home } from '../../core/store/home.ts'
import { parseCast } from '../support/casts.ts'
import { startRun } from '../support/landing.ts'
import { test } from '../support/test.ts'

const TOKEN = `ghp_${'q7Zx2LmN9pRt4VwY6bCd8FgH1jKs3TuE5aXo'}`

async function run(box, name: string, script: string, ...options: string[]) {
  await box.json('pane', 'start', '--name', name, ...options, '--', 'sh', '-c', script)
  await box.json('pane', 'wait', name, '--until', 'exited')
}

const screenOf = async (box, pane: string) => (await box.flk('pane', 'read', pane)).stdout

test('past output can be searched and exported after a stop, with credentials masked by default', async ({
  box,
}) => {
  await run(box, 'build', `printf 'see \\033[1msrc/a.ts\\033[0m --force 錯\\n${TOKEN}\\n\\377'; exit 3`)
  await box.flk('stop')

  for (const text of ['see src/a.ts', '--force', '錯']) {
    expect(await box.json('search', text)).toMatchObject([
      { pane: 'p1', t: expect.any(Number), text: 'see src/a.ts --force 錯' },
    ])
  }
  const masked = await box.flk('recording', 'export', 'build')
  expect([masked.stdout.includes(TOKEN), masked.stderr]).toEqual([
    false,
    expect.stringContaining('Masked 1 credential'),
  ])
  const cast = parseCast(masked.stdout, 'export')
  expect([cast.version, cast.size, cast.events.at(-1)]).toMatchObject([
    3,
    { cols: 120, rows: 36 },
    { type: 'exit', code: 3 },
  ])

  await box.json('recording', 'export', 'p1', '--no-redact', '--format', 'raw', '-o', 'out')
  const exact = Buffer.concat([
    Buffer.from(`see \x1b[1msrc/a.ts\x1b[0m --force 錯\r\n${TOKEN}\r\n`),
    Buffer.of(255),
  ])
  expect(readFileSync(join(box.project, 'out'))).toEqual(exact)
})

test('an asciicast comes out as it went in, and a bad one changes nothing', async ({ box }) => {
  const header = '{"version":2,"width":40,"height":10,"timestamp":1700000000}'
  const events = [
    '[0.5,"o","first\\r\\n"]',
    '[1,"i","secret keys"]',
    '[2,"r","50x12"]',
    '[2.25,"o","second"]',
  ]
  box.write({ 'demo.cast': [header, ...events].join('\r\n'), 'bad.cast': `${header}\n${events[0]}\n[1,"o"` })

  expect(await box.flk('recording', 'import', 'bad.cast')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('bad.cast:3:'),
  })
  expect((await box.flk('recording', 'import', 'none.cast')).stderr).toContain('Cannot read')
  expect(await box.json('pane', 'list', '--all')).toEqual([])

  await box.json('recording', 'import', 'demo.cast')
  const { stdout } = await box.flk('recording', 'export', 'demo', '--format', 'v2')
  expect(stdout.trim().split('\n').slice(1)).toEqual(events.filter((event) => !event.includes('"i"')))
  expect(parseCast(stdout, 'export').started_at).toBe(1_700_000_000_000)
  expect(await box.json('search', 'second')).toMatchObject([{ name: 'demo', t: 2.25 }])
  expect(await screenOf(box, 'demo')).toBe('first\nsecond\n')
  expect((await box.flk('pane', 'restart', 'demo')).stderr).toContain('was imported')
})

test('a dry run deletes nothing, and a prune gives the space back and spares other panes', async ({
  box,
}) => {
  await run(box, 'large', 'head -c 600000 /dev/urandom | base64; echo needle')
  await run(box, 'small', 'echo needle')
  expect(await box.json('search', 'needle')).toHaveLength(2)
  const [large] = await box.json('recording', 'list')
  expect(large.stored_bytes).toBeGreaterThan(600_000)

  expect((await box.flk('recording', 'prune')).code).toBe(2)
  expect((await box.flk('recording', 'prune', '--run', 'nope')).stderr).toContain('No pane belongs')
  expect((await box.json('recording', 'prune', '--older-than', '1h')).recordings).toEqual([])
  expect((await box.json('recording', 'prune', '--pane', 'large', '--dry-run')).stored_bytes).toBe(
    large.stored_bytes,
  )
  expect(await box.json('recording', 'list')).toHaveLength(2)

  await box.json('recording', 'prune', '--pane', 'large')
  expect(await box.json('search', 'needle')).toMatchObject([{ name: 'small' }])
  for (const file of ['recordings.db', 'recordings.db-wal', 'search.db', 'search.db-wal']) {
    expect(statSync(join(box.home, file)).size).toBeLessThan(150_000)
  }
  expect((await box.flk('recording', 'export', 'large')).stderr).toContain('has no recording')
})

test("pruning a run takes the output of its setups and checks too, and no other pane's", async ({ box }) => {
  box.repository()
  const flock = { setup: 'echo needle', check: 'echo needle' }
  const { id, claim } = await startRun(box, flock, { work: 'echo needle | tee new' })
  await claim('work', 'ready')
  await run(box, 'other', 'echo needle')
  expect(await box.json('search', 'needle')).toHaveLength(5)

  await box.json('recording', 'prune', '--run', id)
  expect(await box.json('search', 'needle')).toMatchObject([{ name: 'other' }])
})

test('the timeline shows a failure as one, and not the closing of a pane', async ({ box }) => {
  await run(box, 'failed', 'exit 3')
  await box.json('pane', 'start', '--name', 'closed', '--', 'cat')
  for (const pane of ['failed', 'closed']) await box.json('pane', 'close', pane)

  const client = await connectHost(new Home(box.home))
  const { lanes } = await client.call('replay.timeline', { from: 0, to: Date.now() }).finally(client.close)
  expect(lanes.map(({ exit_code }) => exit_code)).toEqual([3, null])
})

test('a live pane is searched up to this moment, except while its recording is off', async ({ box }) => {
  await box.json('pane', 'start', '--name', 'cat', '--no-record', '--', 'cat')
  await box.json('pane', 'send', 'cat', 'private\r\x1b[2J\x1b[H\r')
  await expect
    .poll(async () => (await box.json('recording', 'list'))[0].gaps)
    .toMatchObject([{ cause: 'off' }])
  await box.json('pane', 'send', 'cat', '\x1b[2Jcleared\r')
  await expect.poll(() => screenOf(box, 'cat')).toMatch(/^\s*cleared\s*$/)
  await box.json('recording', 'on', 'cat')
  await box.json('pane', 'send', 'cat', 'public\r')
  await expect.poll(() => screenOf(box, 'cat')).toContain('public\npublic')
  expect([await box.json('search', 'private'), (await box.json('search', 'public')).length]).toEqual([[], 2])
})

test('after kill -9 of the pane host the database is clean, and holds all that had reached it unasked', async ({
  box,
}) => {
  await box.json(
    'pane',
    'start',
    '--name',
    'count',
    '--',
    'sh',
    '-c',
    'n=0; while :; do echo "tick $n."; n=$((n+1)); sleep 0.02; done',
  )
  const database = connect(join(box.home, 'recordings.db'), { readonly: true })
  const stored = () =>
    Buffer.concat(database.prepare('SELECT events FROM tails').pluck().all() as Buffer[]).toString()
  await expect.poll(stored).toContain('tick 30.')
  await box.kill('pane_host_pid')

  await box.json('pane', 'wait', 'count', '--until', 'exited')
  expect(database.pragma('integrity_check', { simple: true })).toBe('ok')
  database.close()
  const lines = (await box.flk('pane', 'read', 'count', '--all')).stdout.trim().split('\n')
  expect(lines.length).toBeGreaterThan(30)
  expect(lines).toEqual(lines.map((_, n) => `tick ${n}.`))
  expect(await box.json('search', 'tick 30.')).toHaveLength(1)
})

test.runIf(process.platform === 'linux')(
  'when writes fail, the host and the panes go on and the gap is marked',
  async ({ box }) => {
    await box.json('pane', 'start', '--name', 'cat', '--', 'cat')
    const pids = await box.json('status')
    const capFiles = (bytes: string) =>
      [pids.host_pid, pids.pane_host_pid].map((pid) =>
        execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]),
      )
    const say = async (word: string) => {
      await box.json('pane', 'send', 'cat', `${word}\r`)
      await expect.poll(() => screenOf(box, 'cat')).toContain(`${word}\n${word}`)
    }
    const notice = async () => (await box.flk('recording', 'list')).stderr
    await say('before')
    expect(await notice()).toBe('')

    capFiles('1')
    await say('during')
    await expect.poll(notice).toContain('Recording has paused')
    capFiles('unlimited')
    await expect.poll(notice).toBe('')
    await say('after')

    expect((await box.json('recording', 'list'))[0].gaps).toEqual([
      { cause: 'disk', started_at: expect.any(Number), ended_at: expect.any(Number) },
    ])
    expect((await box.flk('recording', 'export', 'cat')).stdout).toMatch(/before.*Not recorded.*after/s)
    expect(await box.json('status')).toEqual(pids)
  },
)

test('recordings from a newer Flock are refused, and left as they are', async ({ box }) => {
  await run(box, 'old', 'echo hello')
  await box.flk('stop')
  const path = join(box.home, 'recordings.db')
  const database = connect(path)
  database.pragma('user_version = 999')
  database.close()
  const before = readFileSync(path)
  expect(await box.flk('search', 'hello')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('newer Flock'),
  })
  expect(readFileSync(path).equals(before)).toBe(true)
})
