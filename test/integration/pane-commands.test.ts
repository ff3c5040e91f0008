import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { Console, test } from '../support/panes.ts'
import { FLK, Sandbox } from '../support/sandbox.ts'

test('a pane is started, typed into, read, waited for and listed from the command line', async ({ box }) => {
  mkdirSync(join(box.project, 'sub'))
  const script = 'read line; echo "got $line in ${PWD##*/} at $(stty size)"; exit 3'
  const options = ['--name', 'ask', '--cwd', 'sub', '--size', '90x20']
  const { id, pid } = await box.json('pane', 'start', ...options, '--', 'sh', '-c', script)
  expect(await box.flk('pane', 'wait', 'ask', '--until', 'exited', '--timeout', '0')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Timed out'),
  })
  await box.json('pane', 'send', 'ask', '$HOME é\r')
  await box.json('pane', 'wait', id, '--until', 'exited', '--timeout', '100')
  expect((await box.flk('pane', 'read', 'ask')).stdout).toBe('$HOME é\ngot $HOME é in sub at 20 90\n')
  expect(await box.json('pane', 'list')).toMatchObject([
    { id, name: 'ask', pid, state: 'exited', exit_code: 3 },
  ])
  expect((await box.flk('pane', 'wait', id, '--until', 'idle')).stderr).toContain('has exited')
  expect((await box.flk('pane', 'send', id, 'x')).stderr).toContain('has exited')
  expect((await box.flk('pane', 'wait', id, '--until', 'done')).code).toBe(2)
  expect((await box.flk('pane', 'read', 'asks')).stderr).toContain('Did you mean "ask"?')
})

test('text that starts with a dash is text, and a mistyped option is still refused', async ({
  box,
  flock,
}) => {
  const pane = await flock.run('cat')
  for (const text of ['-rf', '-Vx', '--force', '- a list']) await box.json('pane', 'send', pane.id, text)
  await flock.shows(pane, '-rf-Vx--force- a list')
  for (const text of ['- one\n- two', '--force is wrong here']) {
    expect(await box.json('commit', text, '--deadline', '1h')).toMatchObject({ condition: text })
  }
  expect(await box.flk('commit', '- one', '--dedline', '1h')).toMatchObject({ code: 2 })
  expect((await box.flk('commit', 'one', '--dedline', '1h')).stderr).toContain('Did you mean --deadline?')
})

test('a megabyte from standard input arrives whole', async ({ box, flock }) => {
  const pane = await flock.run('stty raw -echo; echo waiting; head -c 1000000 | wc -c')
  await flock.shows(pane, 'waiting')
  execFileSync('node', [FLK, 'pane', 'send', pane.id, '--stdin'], {
    env: box.env,
    input: 'é'.repeat(500_000),
  })
  await flock.shows(pane, '1000000')
})

test('what cannot start is refused with its cause, and leaves no pane', async ({ box, flock }) => {
  box.write({ 'plain.sh': '', 'crlf.sh': '#!/bin/sh\r\ntrue\r\n', 'odd.sh': '#!/no/python\n' })
  chmodSync(join(box.project, 'plain.sh'), 0o644)
  const refusals: [object, string][] = [
    [{ command: ['no-such-program'] }, '"no-such-program" was not found'],
    [{ command: ['./missing'] }, './missing does not exist'],
    [{ command: ['./plain.sh'] }, 'is not executable'],
    [{ command: ['/tmp'] }, 'is not a file'],
    [{ command: ['./crlf.sh'] }, 'CRLF'],
    [{ command: ['./odd.sh'] }, 'needs /no/python'],
    [{ command: ['echo', 'x'.repeat(200_000)] }, '128 kB'],
    [{ command: ['echo', 'a\0b'] }, 'NUL'],
    [{ cwd: join(box.project, 'nowhere') }, 'nowhere does not exist'],
    [{ cwd: join(box.project, 'odd.sh') }, 'is not a folder'],
    [{ size: { cols: 0, rows: 5 } }, 'size.cols'],
    [{ roles: ['operator'] }, 'Only the developer'],
    [{ name: 'two\nlines' }, 'control characters'],
  ]
  for (const [options, cause] of refusals) await expect(flock.run('true', options)).rejects.toThrow(cause)
  expect(await flock.call('pane.list', { all: true })).toEqual([])
})

test('a name means one live pane, and never another pane than the id that it looks like', async ({
  flock,
}) => {
  const first = await flock.run('echo one; sleep 1000', { name: 'web' })
  await expect(flock.run('true', { name: 'web' })).rejects.toThrow('already running')
  await expect(flock.run('true', { name: first.id })).rejects.toThrow("another pane's id")
  expect(await flock.run('sleep 1000', { name: 'p2' })).toMatchObject({ id: 'p2' })
  expect(await flock.run('sleep 1000')).toMatchObject({ id: 'p3', name: 'bash' })
  expect(await flock.run('sleep 1000')).toMatchObject({ name: 'bash-2' })
  await expect(flock.call('pane.rename', { pane: 'p3', name: 'web' })).rejects.toThrow('already running')
  await flock.call('pane.close', { pane: 'web' })
  await flock.call('pane.rename', { pane: 'p3', name: 'web' })
  expect(await flock.call('pane.close', { pane: 'web' })).toMatchObject({ id: 'p3', state: 'exited' })
  expect((await flock.call('pane.list')).map(({ id }) => id)).toEqual(['p2', 'p4'])
})

test("a pane has its caller's variables without the leaks, and a flk that survives env -i", async ({
  box,
  flock,
}) => {
  const leaks = { ELECTRON_RUN_AS_NODE: '1', npm_config_prefix: '/x', CLAUDECODE: '1', TMUX: '/tmp/x' }
  Object.assign(box.env, leaks, { FAVOURITE: 'tea' })
  const script = 'env > env.txt; env -i "$(command -v flk)" pane list --json > list.txt'
  const { id } = await box.json('pane', 'start', '--', 'sh', '-c', script)
  expect(JSON.parse(await flock.written('list.txt'))).toMatchObject([{ id }])
  const lines = (await flock.written('env.txt')).split('\n')
  expect(lines).toEqual(expect.arrayContaining(['FAVOURITE=tea', 'TERM=xterm-256color', `FLOCK_PANE=${id}`]))
  expect(lines.filter((line) => line.split('=')[0] in leaks)).toEqual([])
})

test('attach shows a pane in a plain terminal, which types, sets the size and answers no query twice', async ({
  box,
  flock,
}) => {
  // The plain terminal is a pane of a second Flock.
  const other = new Sandbox()
  try {
    const outer = await new Console(other).connect()
    const pane = await flock.shell()
    await flock.send(pane, 'echo earlier-$((1+1))\r')
    await flock.shows(pane, 'earlier-2')
    const attach = `FLOCK_HOME='${box.home}' node '${FLK}' pane attach ${pane.id}; echo "left $?"; sleep 1000`
    const terminal = await outer.run(attach, { size: { cols: 100, rows: 30 } })
    await outer.shows(terminal, 'earlier-2')
    await outer.send(terminal, String.raw`printf '\e[c'; read -rsd c; echo "asked $(stty size)"` + '\r')
    await outer.shows(terminal, 'asked 30 100')
    await outer.send(terminal, 'echo clean-$((2+2))\r')
    await outer.shows(terminal, /^ready> echo clean.*\nclean-4$/m)
    await outer.send(terminal, '\x1d')
    await outer.shows(terminal, /detached from p1\]\nleft 0/)
    expect((await flock.row(pane)).state).not.toBe('exited')
  } finally {
    await other.dispose()
  }
})
