import { readdirSync, readFileSync, renameSync, rmSync, statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { connect } from '../../core/store/database.ts'
import { corruptTable, overwriteBytes } from '../support/data-files.ts'
import { gate, note, startRun, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const DAMAGE: Record<string, (path: string) => void> = {
  truncated: (path) => truncateSync(path, 6000),
  'overwritten at its header': (path) => overwriteBytes(path, 0, Buffer.alloc(100, 'x')),
  emptied: (path) => truncateSync(path, 0),
}

const listSetAside = (box: Sandbox) =>
  readdirSync(box.home).filter((name) => /damaged-\w+(-\d+)?$/.test(name))

async function runPane(box: Sandbox, name: string, script: string) {
  await box.json('pane', 'start', '--name', name, '--', 'sh', '-c', script)
  return box.json('pane', 'wait', name, '--until', 'exited')
}

async function readDoctor(box: Sandbox, file: string) {
  return JSON.parse((await box.flk('--json', 'doctor')).stdout).find(({ name }) => name === file)
}

async function recordRun(box: Sandbox) {
  await startRun(box, '[task.build]\nrun = "echo needle"', '--wait')
  expect(await box.json('search', 'needle')).toHaveLength(1)
  await box.flk('stop')
}

describe.each(Object.keys(DAMAGE))('a file that was %s', (kind) => {
  test('journal.db is named with the way out, and left as it is', async ({ box }) => {
    await recordRun(box)
    const path = join(box.home, 'journal.db')
    DAMAGE[kind](path)
    const damaged = readFileSync(path)
    const named = expect.stringMatching(/journal\.db is damaged .*move it away/)
    expect(await box.flk('task', 'list')).toMatchObject({ code: 1, stderr: named })
    expect(await box.flk('audit')).toMatchObject({ code: 1, stderr: named })
    expect(await readDoctor(box, 'journal.db')).toMatchObject({ status: 'problem', detail: named })
    expect(readFileSync(path).equals(damaged)).toBe(true)

    await box.flk('stop')
    renameSync(path, join(box.root, 'journal.db'))
    expect(await box.json('search', 'needle')).toHaveLength(1)
  })

  test('search.db is rebuilt', async ({ box }) => {
    await recordRun(box)
    DAMAGE[kind](join(box.home, 'search.db'))
    expect(await box.json('search', 'needle')).toHaveLength(1)
    expect(await readDoctor(box, 'search.db')).toMatchObject({ status: 'ok' })
  })

  test('recordings.db is set aside, and the ids of its panes are not reused', async ({ box }) => {
    await recordRun(box)
    const path = join(box.home, 'recordings.db')
    DAMAGE[kind](path)
    const damaged = readFileSync(path)
    expect(await readDoctor(box, 'recordings.db')).toMatchObject({
      status: 'problem',
      detail: expect.stringContaining('flk recording repair'),
    })

    expect(await runPane(box, 'new', 'echo fresh')).toMatchObject({ id: 'p2' })
    expect(await box.json('task', 'list')).toMatchObject([{ state: 'accepted', pane: 'p1' }])
    expect([await box.json('search', 'needle'), await box.json('search', 'fresh')]).toMatchObject([
      [],
      [{ pane: 'p2' }],
    ])
    expect((await box.flk('recording', 'export', 'p1')).stderr).toContain('has no recording')
    const [setAside] = listSetAside(box)
    expect(readFileSync(join(box.home, setAside)).equals(damaged)).toBe(true)
    expect(JSON.stringify(await box.json('needs'))).toContain(setAside)
    expect(await readDoctor(box, 'set aside')).toMatchObject({ status: 'note' })
    expect(await readDoctor(box, 'recordings.db')).toMatchObject({ status: 'ok' })
  })
})

test('a second damaged file does not replace the first, and a crash between the renames loses nothing', async ({
  box,
}) => {
  await recordRun(box)
  const path = join(box.home, 'recordings.db')
  renameSync(path, `${path}.new`)
  expect(await box.json('search', 'needle')).toHaveLength(1)
  for (const expectedCount of [1, 2]) {
    await box.flk('stop')
    DAMAGE.truncated(path)
    await box.json('pane', 'list')
    expect(listSetAside(box)).toHaveLength(expectedCount)
  }
})

test('what precedes a truncation is kept', async ({ box }) => {
  await runPane(box, 'early', 'echo needle')
  for (const name of ['middle', 'late']) await runPane(box, name, 'head -c 900000 /dev/urandom | base64')
  await box.flk('stop')
  const path = join(box.home, 'recordings.db')
  truncateSync(path, statSync(path).size - 100_000)
  expect(await box.json('search', 'needle', '--pane', 'early')).toHaveLength(1)
  expect(listSetAside(box)).toHaveLength(1)
})

test('an attempt whose pane was lost with the file is not run again', async ({ box }) => {
  await startRun(box, `[task.deploy]\nrun = "echo ran >> ~/runs; ${gate('never')}"`)
  await untilTask(box, 'deploy', { pane: 'p1' })
  await expect.poll(() => note(box, 'runs')).toBe('ran\n')
  await box.flk('stop')
  DAMAGE['overwritten at its header'](join(box.home, 'recordings.db'))
  await untilTask(box, 'deploy', { state: 'failed', why: expect.stringContaining('its pane was ended') })
  expect(note(box, 'runs')).toBe('ran\n')
})

test('a running host learns that its panes were lost with the pane host and the file', async ({ box }) => {
  await box.json('pane', 'start', '--name', 'shell', '--', 'cat')
  const { pane_host_pid } = await box.json('status')
  process.kill(pane_host_pid, 'SIGSTOP')
  for (const suffix of ['', '-wal', '-shm']) rmSync(join(box.home, `recordings.db${suffix}`))
  process.kill(pane_host_pid, 'SIGKILL')
  await expect.poll(() => box.json('pane', 'list')).toMatchObject([{ name: 'shell', interrupted: true }])
  expect(await runPane(box, 'new', 'true')).toMatchObject({ id: 'p2' })
})

describe.each([
  ['a search', ['search', 'needle']],
  ['an export', ['recording', 'export', 'large']],
  ['a read', ['pane', 'read', 'large', '--all']],
  ['a repair', ['recording', 'repair']],
])('damage that %s meets', (_, command) => {
  test('is repaired under a live pane, and costs only the damaged chunk', async ({ box }) => {
    await runPane(box, 'small', 'echo needle')
    await runPane(box, 'large', 'head -c 100000 /dev/urandom | base64')
    await box.flk('stop')
    corruptTable(box, 'recordings.db', 'chunks', 'overflow')
    await box.json('pane', 'start', '--name', 'live', '--', 'sh', '-c', 'echo before; exec cat')
    const pids = await box.json('status')

    const { code, stderr } = await box.flk(...command)
    expect(code === 0 || stderr.includes('recordings.db')).toBe(true)
    await expect.poll(async () => (await box.flk('needs')).stdout).toContain('recordings.db was damaged')
    await box.json('pane', 'send', 'live', 'after\r')
    await expect
      .poll(async () => (await box.flk('recording', 'export', 'live', '--format', 'text')).stdout)
      .toBe('before\nafter\nafter\n')
    expect(await box.json('search', 'needle')).toMatchObject([{ name: 'small' }])
    expect([await box.json('status'), listSetAside(box).length]).toEqual([pids, 1])
    expect(await box.json('recording', 'repair')).toEqual({ set_aside: null, index_rebuilt: false })
  })
})

test.for(['panes', 'tails', 'states', 'panes_by_exit', 'chunks_by_pane'])(
  'damage to %s does not stop the host',
  async (table, { box }) => {
    await recordRun(box)
    corruptTable(box, 'recordings.db', table)
    expect(await box.json('pane', 'start', '--', 'cat')).toMatchObject({ id: 'p2' })
    await box.json('recording', 'list')
    await box.json('pane', 'close', 'p2')
    expect(await box.json('search', 'needle')).toMatchObject([{ pane: 'p1' }])
    expect(listSetAside(box)).toHaveLength(1)
  },
)

test('a live pane whose open chunk is damaged goes on from its screen', async ({ box }) => {
  await box.json('pane', 'start', '--name', 'live', '--', 'sh', '-c', 'echo before; exec cat')
  await expect.poll(() => box.json('search', 'before')).toHaveLength(1)
  corruptTable(box, 'recordings.db', 'tails')
  await box.json('recording', 'repair')
  await box.json('pane', 'send', 'live', 'after\r')
  await expect
    .poll(async () => (await box.flk('recording', 'export', 'live', '--format', 'text')).stdout)
    .toBe('before\nafter\nafter\n')
  expect(await box.json('recording', 'list')).toMatchObject([{ gaps: [{ cause: 'damage' }] }])
})

test('damage inside a compressed value, which SQLite cannot see, is found too', async ({ box }) => {
  await runPane(box, 'first', 'echo needle')
  await runPane(box, 'second', 'echo needle')
  await box.flk('stop')
  const database = connect(join(box.home, 'recordings.db'))
  database.exec("UPDATE chunks SET events = x'ffffff', lines = NULL WHERE pane = 'p1'").close()
  expect(await readDoctor(box, 'recordings.db')).toMatchObject({ status: 'problem' })
  expect(await box.json('search', 'needle')).toMatchObject([{ name: 'second' }])
})

test('damage that a search meets in the index is repaired within that search', async ({ box }) => {
  await recordRun(box)
  corruptTable(box, 'search.db', 'grams_data')
  expect(await readDoctor(box, 'search.db')).toMatchObject({ status: 'problem' })
  expect(await box.json('search', 'needle')).toHaveLength(1)
})

test('damage that a running host meets in the journal is in Needs you, and the host can be stopped', async ({
  box,
}) => {
  await recordRun(box)
  corruptTable(box, 'journal.db', 'excerpt_sources')
  await startRun(box, '[task.again]\nrun = "echo needle"')
  await expect.poll(async () => (await box.flk('--json', 'needs')).stdout).toContain('journal.db is damaged')
  expect(await box.flk('stop')).toMatchObject({ code: 0 })
})
