import { spawn } from 'node:child_process'
import { readdirSync, readlinkSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { queryColumn } from '../support/data-files.ts'
import { FLK, type Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const LINE_COUNT = 100_000

function hasStagedChunks(pid: number): boolean {
  return readdirSync(`/proc/${pid}/fd`).some((descriptor) => {
    const path = `/proc/${pid}/fd/${descriptor}`
    try {
      return readlinkSync(path).includes('/import-') && statSync(path).size > 0
    } catch {
      return false
    }
  })
}

/** Starts an import, and suspends the pane host once it has compressed a part of the cast. */
async function suspendImport(box: Sandbox) {
  const events = Array.from({ length: LINE_COUNT }, (_, index) =>
    JSON.stringify([index / 100, 'o', `line ${index} ${'x'.repeat(60)}\r\n`]),
  )
  box.write({ 'long.cast': ['{"version":2,"width":80,"height":24}', ...events].join('\n') })
  await box.json('pane', 'list')
  const { pane_host_pid } = await box.json('status')
  const cli = spawn(process.execPath, [FLK, 'recording', 'import', 'long.cast'], {
    cwd: box.project,
    env: box.env,
  })
  const exited = new Promise((resolve) => cli.on('exit', resolve))
  await expect.poll(() => hasStagedChunks(pane_host_pid), { interval: 2 }).toBe(true)
  process.kill(pane_host_pid, 'SIGSTOP')
  return { cli, exited, pane_host_pid }
}

async function countLines(box: Sandbox) {
  const { stdout } = await box.flk('recording', 'export', 'long', '--format', 'raw', '--no-redact')
  return stdout.split('\n').length - 1
}

const linuxTest = test.runIf(process.platform === 'linux')

linuxTest('an import whose pane host is killed leaves nothing, and can be repeated', async ({ box }) => {
  const { exited, pane_host_pid } = await suspendImport(box)
  process.kill(pane_host_pid, 'SIGKILL')
  expect(await exited).toBe(1)
  expect([await box.json('pane', 'list', '--all'), await box.json('search', 'line 1')]).toEqual([[], []])
  expect(queryColumn(box, 'recordings.db', 'SELECT id FROM chunks')).toEqual([])
  expect(readdirSync(join(box.home, 'run')).filter((name) => name.startsWith('import'))).toEqual([])

  await box.json('recording', 'import', 'long.cast')
  expect(await countLines(box)).toBe(LINE_COUNT)
})

linuxTest('an import whose command is killed is never seen in part', async ({ box }) => {
  const { cli, exited, pane_host_pid } = await suspendImport(box)
  cli.kill('SIGKILL')
  await exited
  process.kill(pane_host_pid, 'SIGCONT')
  await expect
    .poll(() => queryColumn(box, 'recordings.db', 'SELECT id FROM panes'), { interval: 2 })
    .toEqual(['p1'])
  expect(queryColumn(box, 'recordings.db', 'SELECT max(ended_at) - min(started_at) FROM chunks')).toEqual([
    (LINE_COUNT - 1) * 10,
  ])
  expect(await countLines(box)).toBe(LINE_COUNT)
})

linuxTest('a cast that is truncated during its import is refused', async ({ box }) => {
  const { exited, pane_host_pid } = await suspendImport(box)
  box.write({ 'long.cast': '' })
  process.kill(pane_host_pid, 'SIGCONT')
  expect([await exited, await box.json('pane', 'list', '--all')]).toEqual([1, []])
})
