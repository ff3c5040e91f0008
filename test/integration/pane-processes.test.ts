import { readdirSync } from 'node:fs'
import { expect } from 'vitest'
import { allProcesses, processInfo } from '../../core/panes/system.ts'
import { HAS_PROCESS_MARK, HAS_PROCFS } from '../support/capabilities.ts'
import { test } from '../support/panes.ts'

const stateOf = (pid: number | string) => processInfo(Number(pid))?.state ?? 'dead'
/**
 * A process with no parent, session, terminal or environment of the pane's, which ignores polite signals. Without the
 * mark it has to stay in the session.
 */
const DAEMON = `(env -i ${HAS_PROCESS_MARK ? 'setsid' : ''} sh -c 'trap "" HUP TERM; echo $$ > daemon; exec sleep 1000' <&- >&- 2>&- &)`

test('closing a pane ends its whole tree, gently first and then by force, and no other', async ({
  flock,
}) => {
  const bystander = await flock.run('sleep 1000')
  const polite = `sh -c 'trap "" HUP; trap "echo saved > saved; exit" TERM; echo $$ > child; sleep 1000 & wait'`
  const pane = await flock.run(`${DAEMON}; ${polite} & wait`)
  const pids = [pane.pid, await flock.written('daemon'), await flock.written('child')]
  expect(await flock.call('pane.close', { pane: pane.id })).toMatchObject({ state: 'exited', closed: true })
  expect(pids.map(stateOf)).toEqual(['dead', 'dead', 'dead'])
  expect(await flock.written('saved')).toBe('saved')
  expect(stateOf(bystander.pid)).toBe('running')
})

test('a daemon outlives the exit of its pane, but not flk stop', async ({ box, flock, skip }) => {
  skip(!HAS_PROCESS_MARK, 'needs the process mark')
  await flock.exited(await flock.run(`${DAEMON}; until [ -s daemon ]; do sleep 0.02; done`))
  const daemon = await flock.written('daemon')
  expect(stateOf(daemon)).toBe('running')
  await box.json('stop')
  expect(stateOf(daemon)).toBe('dead')
})

test('pause stops a job that ignores SIGTSTP, and resume leaves it in the foreground', async ({
  box,
  flock,
}) => {
  const pane = await flock.shell()
  await flock.send(pane, `sh -c 'trap "" TSTP; echo $$ > job; read line; echo "job got $line"'\r`)
  const pids = [pane.pid, await flock.written('job')]
  await box.json('pane', 'pause', pane.id)
  expect(pids.map(stateOf)).toEqual(['stopped', 'stopped'])
  expect(await box.json('pane', 'wait', pane.id, '--until', 'paused')).toMatchObject({ state: 'paused' })
  await box.json('pane', 'resume', pane.id)
  expect((await flock.row(pane)).state).not.toBe('paused')
  await flock.send(pane, 'it\r')
  await flock.shows(pane, 'job got it')
  expect(await flock.read(pane)).not.toContain('Stopped')
})

test('all panes pause and resume together, and a paused pane can be closed', async ({ box, flock }) => {
  const panes = [await flock.run('sleep 1000'), await flock.run('sleep 1000')]
  await box.json('pane', 'pause', '--all')
  expect(panes.map(({ pid }) => stateOf(pid))).toEqual(['stopped', 'stopped'])
  await flock.call('pane.close', { pane: panes[0].id })
  await box.json('pane', 'resume', '--all')
  expect(panes.map(({ pid }) => stateOf(pid))).toEqual(['dead', 'running'])
})

test('200 panes opened and closed leave no descriptor or process behind', async ({ box, flock, skip }) => {
  skip(!HAS_PROCFS, 'needs /proc')
  const churn = async () => {
    const pane = await flock.run('sleep 1000 & exec cat')
    const viewer = await flock.view(pane)
    await flock.call('pane.close', { pane: pane.id })
    viewer.socket.close()
    return pane.pid
  }
  const { host_pid, pane_host_pid } = await box.json('status')
  const descriptors = (pid: number) => readdirSync(`/proc/${pid}/fd`).length
  // The first read of a past pane, and the first search, open databases that stay open.
  await flock.read(await flock.exited(await flock.run('echo first words')))
  await box.json('search', 'first words')
  await churn()
  const before = new Map([host_pid, pane_host_pid].map((pid) => [pid, descriptors(pid)]))
  const sessions = new Set<number>()
  for (let round = 0; round < 20; round++) {
    for (const pid of await Promise.all(Array.from({ length: 10 }, churn))) sessions.add(pid)
  }
  for (const [pid, count] of before) await expect.poll(() => descriptors(pid)).toBeLessThanOrEqual(count)
  const left = allProcesses().filter(
    ({ parent, session, state }) => parent === pane_host_pid || (sessions.has(session) && state !== 'dead'),
  )
  expect(left).toEqual([])
}, 400_000)

test.for([
  ['plainly', 'sh try.sh'],
  ['with a cleared environment', 'env -i sh try.sh'],
  ['from an orphan', '(env -i sh try.sh &)'],
  ...(HAS_PROCESS_MARK ? [['from a daemon', '(env -i setsid sh try.sh <&- >&- 2>&- &)']] : []),
])('a call made %s in a pane has no more rights than the pane', async ([, how], { box, flock }) => {
  const other = await flock.run('cat', { name: 'other' })
  const flk = `'${box.home}/bin/flk'`
  box.write({ 'try.sh': `${flk} pane close other 2> said` })
  await flock.run(`${how}; sleep 1000`)
  expect(await flock.written('said')).toContain('Only the developer')
  expect(await flock.row(other)).toMatchObject({ closed: false })
})

test('a pane acts on itself and on the panes that it starts, and on no other', async ({ box, flock }) => {
  const other = await flock.run('cat', { name: 'other' })
  const attempts = {
    'send other typed': 1,
    'attach other': 1,
    'pause other': 1,
    'pause --all': 1,
    'start --role reviewer -- true': 1,
    'start --name mine -- cat': 0,
    'send mine typed': 0,
    'close mine': 0,
  }
  const script = Object.keys(attempts).map((words) => `flk pane ${words} >/dev/null; echo $? >> codes`)
  const pane = await flock.run(script.join('\n'))
  await flock.exited(pane)
  expect((await flock.written('codes')).split('\n').map(Number)).toEqual(Object.values(attempts))
  expect((await flock.read(pane)).match(/Only the developer/g)).toHaveLength(5)
  expect(await flock.read(other)).toBe('')
  expect(await box.json('pane', 'list', '--all')).toMatchObject([
    { state: expect.not.stringMatching('paused') },
    {},
    { name: 'mine', started_by: pane.id, roles: ['drafter'] },
  ])
})

test("a window's rows follow a pane's folder, branch, changed lines, processor and memory", async ({
  box,
  flock,
}) => {
  box.repository({ 'src/a.txt': 'one\ntwo\n' })
  let usage: any
  flock.peer.on('view.changed', (change) => (usage = change.pane_usage?.put[0] ?? usage))
  const work = 'cd src; printf "one\\n2\\n3\\n" > a.txt; echo new > b.txt; echo edited; while :; do :; done'
  const pane = await flock.run(work)
  await flock.shows(pane, 'edited')
  await flock.call('view.watch')
  await expect
    .poll(() => usage)
    .toMatchObject({
      id: pane.id,
      folder: `${box.project}/src`,
      git: { branch: 'main', added: 3, removed: 1 },
    })
  await expect.poll(() => usage.cpu).toBeGreaterThan(0)
  expect(usage.memory_bytes).toBeGreaterThan(100_000)
})
