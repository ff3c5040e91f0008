import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { expect, vi } from 'vitest'
import { MAX_INPUT_BYTES } from '../../core/api/panes.ts'
import { Pty } from '../../core/panes/pty.ts'
import { newMark } from '../../core/panes/system.ts'
import { HAS_PROCFS } from '../support/capabilities.ts'
import { test } from '../support/test.ts'

function run(script: string, cwd = '/') {
  let resolve: (code: number) => void
  const exited = new Promise<number>((done) => (resolve = done))
  const launch = { command: ['bash', '-c', script], cwd, env: { PATH: '/usr/bin:/bin' }, mark: newMark() }
  const program = {
    output: '',
    exited,
    pty: new Pty({ ...launch, size: { cols: 80, rows: 24 } }, (bytes) => (program.output += bytes), resolve),
    shows: (text: string) => expect.poll(() => program.output, { interval: 10 }).toContain(text),
  }
  return program
}

test('the last output of a program that exits at once is not lost', async () => {
  const programs = Array.from({ length: 20 }, () => run('exec head -c 1000000 /dev/zero'))
  await Promise.all(programs.map(({ exited }) => exited))
  expect(programs.map(({ output }) => output.length)).toEqual(Array(20).fill(1_000_000))
})

test('output that is held when its program exits is not lost', async () => {
  const program = run('exec head -c 3000 /dev/zero')
  program.pty.holdOutput(true)
  await program.exited
  expect(program.output.length).toBe(3000)
})

test('output is exact where it is not UTF-8, and a signal gives 128 plus its number', async () => {
  const program = run(String.raw`printf '\xff\xc3(\xe2\x82\xac'; kill -9 $$`)
  expect(await program.exited).toBe(137)
  expect(program.output).toBe('\xff\xc3(\xe2\x82\xac')
})

test('a program that closes its terminal is not hung up on, and can come back to it', async () => {
  const program = run('exec <&- >&- 2>&-; sleep 0.2; echo back > /dev/tty; exit 4')
  expect(await program.exited).toBe(4)
  expect(program.output).toBe('back\r\n')
})

test('erasing a two-byte character leaves nothing of it', async () => {
  const program = run('head -n 1 | od -An -tx1')
  program.pty.write(Buffer.from('aé\x7fb\n'))
  await program.exited
  expect(program.output).toContain(' 61 62 0a\r\n')
})

test('a paste that its program never read does not reach the next pane', async () => {
  const first = run('stty raw -echo; echo waiting; exec sleep 1000')
  await first.shows('waiting')
  first.pty.write(Buffer.alloc(1_000_000, 'x'))
  process.kill(first.pty.pid, 'SIGKILL')
  await first.exited
  const next = run('stty raw -echo; echo waiting; read -r -t 0.2 -n 5 text; echo "read [$text]"')
  first.pty.write(Buffer.from('late'))
  await next.exited
  expect(next.output).toBe('waiting\nread []\n')
})

test('a large paste is offered ever more rarely, and arrives whole once the program reads', async ({
  box,
}) => {
  const script = 'stty raw -echo; echo waiting; until [ -e go ]; do sleep 0.02; done; head -c 1000000 > got'
  const program = run(script, box.project)
  await program.shows('waiting')
  const paste = Buffer.from(Array.from({ length: 1_000_000 }, (_, index) => index % 251))
  const timers = vi.spyOn(globalThis, 'setTimeout')
  program.pty.write(paste)
  const lastWait = () => timers.mock.calls.at(-1)?.[1]
  while (lastWait() !== 50) await delay(5)
  timers.mockRestore()
  expect(() => program.pty.write(Buffer.alloc(MAX_INPUT_BYTES))).toThrow('16 MB')
  box.write({ go: '' })
  await program.exited
  expect(readFileSync(join(box.project, 'got')).equals(paste)).toBe(true)
})

test("a program does not inherit another pane's terminal", async ({ skip }) => {
  skip(!HAS_PROCFS, 'needs /proc')
  const first = run('exec sleep 1000')
  const second = run('ls -l /proc/$$/fd; true')
  await second.exited
  process.kill(first.pty.pid)
  expect(second.output).toContain('/dev/pts/')
  expect(second.output).not.toContain('ptmx')
})
