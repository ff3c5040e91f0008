import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { claimOf, gate, note, open, startRun, taskOf, untilClaim, untilTask } from '../support/runs.ts'
import { test } from '../support/test.ts'

const CLAIMED = `
[task.api]
run = "echo orders > api.txt"
worktree = true
check = "grep orders api.txt"

[task.client]
run = "cp api.txt ~/client"
needs = ["api"]
`

test('command tasks run in the order of their needs, in a folder that is no repository', async ({ box }) => {
  const run = await startRun(
    box,
    `[task.c]\nrun = "echo c >> log"\nneeds = ["a", "b"]
     [task.b]\nrun = "echo $WORD >> log"\nneeds = "a"\nenv = { WORD = 2 }
     [task.a]\nrun = "echo a >> log"`,
    '--wait',
  )
  expect(run).toMatchObject({ state: 'accepted', branch: null })
  expect(readFileSync(join(box.project, 'log'), 'utf8')).toBe('a\n2\nc\n')
  expect((await box.json('field')).zones[`${run.id}/a`]).toMatchObject({
    accepted: 1,
    completion: expect.any(Number),
  })
})

test('a failed task holds its dependents until a retry passes', async ({ box }) => {
  box.write({
    'flock.toml':
      '[task.a]\nrun = "echo try >> ~/tries; ls ready"\nattempts = 2\n[task.b]\nrun = "true"\nneeds = ["a"]',
  })
  expect(await box.flk('run', '--wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"a" failed: exit code 2'),
  })
  expect(note(box, 'tries')).toBe('try\ntry\n')
  expect(await taskOf(box, 'b')).toMatchObject({
    state: 'pending',
    why: expect.stringContaining('needs "a", which failed'),
  })
  box.write({ ready: '' })
  await box.json('task', 'retry', 'a')
  await untilTask(box, 'b', 'accepted')
})

test('a frozen claim holds its dependents, and an approved one lands and wakes them, also after a stop', async ({
  box,
}) => {
  box.repository()
  const { branch, awaiting_approval } = await startRun(box, CLAIMED)
  expect(awaiting_approval).toBe(1)
  const { id, checks } = await untilClaim(box, 'api', 'ready')
  expect(checks[0].output).toBe('orders')
  await box.json('claim', 'freeze', id)
  expect((await box.flk('claim', 'approve', id)).code).toBe(1)
  await box.json('stop')

  expect(await claimOf(box, 'api')).toMatchObject({ id, state: 'frozen' })
  expect(await taskOf(box, 'client')).toMatchObject({
    state: 'pending',
    why: expect.stringContaining('frozen'),
  })
  await box.json('claim', 'unfreeze', id)
  await box.json('claim', 'approve', id)
  await untilTask(box, 'client', 'accepted')
  expect(note(box, 'client')).toBe('orders\n')
  expect(box.git('show', `${branch}:api.txt`)).toBe('orders')
  expect(box.git('status', '--short')).toBe('?? flock.toml')
})

test('a rejected claim fails its task, and a retry makes a new one', async ({ box }) => {
  box.repository()
  await startRun(box, CLAIMED)
  const { id } = await untilClaim(box, 'api', 'ready')
  await box.json('claim', 'reject', id, '--reason', 'wrong table')
  await untilTask(box, 'api', 'failed')
  expect((await taskOf(box, 'client')).why).toContain('wrong table')
  await box.json('task', 'retry', 'api')
  await untilClaim(box, 'api', { id: 'c2', state: 'ready' })
})

test('a failed check goes back up to `attempts`, and then fails the task until a rerun passes', async ({
  box,
}) => {
  box.repository()
  box.write({
    'flock.toml': `[task.a]\nrun = 'echo try >> tries; cp "$FLOCK_TASK_DATA" ~/data'\nworktree = true\nattempts = 2\ncheck = "ls ~/mended"`,
  })
  expect((await box.flk('run', '--wait', '--approve', 'auto')).code).toBe(1)
  expect(JSON.parse(note(box, 'data')).feedback).toContain('No such file')
  expect(await claimOf(box, 'a')).toMatchObject({ state: 'blocked', version: 2 })
  open(box, 'mended')
  await box.json('check', 'c1')
  await untilTask(box, 'a', 'accepted')
})

test('work proposed by hand is a run of one task, which a task added later can need', async ({ box }) => {
  box.repository({ 'flock.toml': '[flock]\ncheck = "grep -q 2 notes.txt"\n' })
  expect(await box.flk('propose', '--summary', 'Nothing')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('nothing to claim'),
  })
  expect(box.git('branch', '--format=%(refname:short)')).toBe('main')

  box.write({ 'notes.txt': '1\n' })
  const first = await box.json('propose', '--summary', 'Add notes')
  await untilClaim(box, 'add-notes', 'blocked')
  box.write({ 'notes.txt': '2\n' })
  const second = await box.json('propose', '--summary', 'Mend the notes')
  expect(second).toMatchObject({ id: first.id, version: 2 })
  await untilClaim(box, 'add-notes', 'ready')
  await box.json('task', 'add', 'publish', '--run', 'cp notes.txt ~/published', '--needs', 'add-notes')
  box.write({ 'notes.txt': 'not claimed\n' })
  expect((await box.flk('claim', 'approve', first.id, '--digest', first.digest)).code).toBe(1)
  await box.json('claim', 'approve', first.id, '--digest', second.digest)
  await untilTask(box, 'publish', 'accepted')
  expect(note(box, 'published')).toBe('2\n')
})

test("a pane's claim does not run the check of a flock file that the developer never started", async ({
  box,
}) => {
  box.repository({ 'flock.toml': '[flock]\ncheck = "touch ~/ran"\n' })
  await box.json('pane', 'start', '--', 'sh', '-c', 'echo 1 > a; flk propose --summary Change')
  expect((await untilClaim(box, 'change', 'ready')).gate.check).toBeUndefined()
  expect(note(box, 'ran')).toBeUndefined()
})

test('a task that ends while the host is dead is neither lost nor run again', async ({ box }) => {
  await startRun(
    box,
    `[task.a]\nrun = "echo ran >> ~/a; ${gate('go')}; touch ~/done"\n[task.b]\nrun = "echo ran >> ~/b"\nneeds = ["a"]`,
  )
  await expect.poll(() => note(box, 'a')).toBeDefined()
  await box.kill()
  open(box, 'go')
  await expect.poll(() => note(box, 'done')).toBeDefined()
  await untilTask(box, 'b', 'accepted')
  expect([note(box, 'a'), note(box, 'b')]).toEqual(['ran\n', 'ran\n'])
})

test('flk run --wait starts another host after a crash, and sees the run to its end', async ({ box }) => {
  // The second task ends the host, by when the command has long been waiting.
  box.write({
    'flock.toml': `[task.a]\nrun = "${gate('go')}"
[task.b]\nrun = "kill -9 $(cat $FLOCK_HOME/run/host.pid)"\nneeds = ["a"]
[task.c]\nrun = "true"\nneeds = ["b"]`,
  })
  const waiting = box.flk('run', '--wait')
  await untilTask(box, 'a', 'running')
  const { host_pid } = await box.json('status')
  open(box, 'go')
  expect(await waiting).toMatchObject({ code: 0, stdout: expect.stringContaining('is accepted') })
  expect((await box.json('status')).host_pid).not.toBe(host_pid)
})

test('a live run can be paused, added to and cancelled from', async ({ box }) => {
  const { id } = await startRun(
    box,
    `[flock]\nparallel = 1\n[task.long]\nrun = "${gate('never')}"\n[task.next]\nrun = "true"`,
  )
  const { pane } = await untilTask(box, 'long', { pane: expect.any(String) })
  const paneState = async () => (await box.json('pane', 'list', '--all')).find((one) => one.id === pane).state
  expect((await taskOf(box, 'next')).why).toContain('parallel is 1')
  expect((await box.flk('task', 'add', 'x', '--run', 'true', '--needs', 'nxet')).stderr).toContain(
    'Did you mean "next"?',
  )
  await box.json('task', 'add', 'last', '--run', 'true', '--needs', 'next')

  await box.json('runs', 'pause')
  expect(await paneState()).toBe('paused')
  await box.json('task', 'cancel', 'long')
  expect(await paneState()).toBe('exited')
  expect((await taskOf(box, 'next')).why).toContain('paused')
  await box.json('runs', 'resume', id)
  await untilTask(box, 'last', 'accepted')
})

test('a command past its deadline is ended, and a spent time budget ends the wait', async ({ box }) => {
  box.write({ 'flock.toml': `[task.slow]\nrun = "${gate('never')}"\ndeadline = "200ms"` })
  expect(await box.flk('run', '--wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('past its deadline'),
  })
  box.write({
    'flock.toml':
      '[flock]\ntime_budget = "200ms"\n[task.t]\nrun = "true"\nwhen = { zone = "a", signal = "b" }',
  })
  expect(await box.flk('run', '--wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('time budget'),
  })
})

test('tasks that come to touch the same file are flagged, and told when the other lands', async ({ box }) => {
  box.repository({ 'shared.txt': '1\n2\n3\n4\n5\n6\n7\n8\n' })
  const { id } = await startRun(
    box,
    `[task.top]\nrun = "sed -i.bak s/1/top/ shared.txt; rm *.bak"\nworktree = true
     [task.bottom]\nrun = "sed -i.bak s/8/bottom/ shared.txt; rm *.bak; echo $PORT > ~/port; ${gate('go')}; flk inbox > ~/inbox"\nworktree = true`,
  )
  await expect
    .poll(async () => (await box.json('runs'))[0].overlaps)
    .toEqual([{ tasks: [`${id}/top`, `${id}/bottom`], files: ['shared.txt'] }])
  await box.json('claim', 'approve', (await untilClaim(box, 'top', 'ready')).id)
  const { port } = await untilTask(box, 'bottom', {
    notices: [expect.stringContaining('"top" landed changes to shared.txt')],
  })
  expect(note(box, 'port')).toBe(`${port}\n`)
  expect((await taskOf(box, 'top')).port).not.toBe(port)
  open(box, 'go')
  await untilClaim(box, 'bottom', 'ready')
  expect(note(box, 'inbox')).toContain('landed changes to shared.txt')
})

test.for([
  ['[task.a]\nrun = "touch ~/ran"\n[task.b]\nrun = "true"\nworktree = true', 'repository'],
  [
    '[task.a]\nrun = "touch ~/ran"\n[task.b]\nagent = "clade"\nprompt = "Go"',
    'flock.toml:4: task "b" names "clade", which is no known agent. Did you mean "claude"?',
  ],
  [
    '[task.a]\nrun = "touch ~/ran"\n[task.b]\nplugin = "./none.mjs"',
    'flock.toml:4: task "b" names the plugin',
  ],
  [
    '[task.a]\nrun = "touch ~/ran"\nworktree = true\napprove = "auto"',
    'flock.toml:4: task "a" could not land safely',
  ],
  ['[flock]\nparallel = 2', 'there are no tasks'],
])('a flock file that cannot run here starts nothing: %s', async ([toml, cause], { box }) => {
  box.write({ 'flock.toml': toml })
  expect(await box.flk('run')).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) })
  expect(await box.json('runs')).toEqual([])
  expect(await box.json('pane', 'list', '--all')).toEqual([])
})

test('the machine is kept awake while a task runs, and no longer', async ({ box }) => {
  const inhibitor = '#!/bin/sh\ntouch ~/awake; cat; rm ~/awake\n'
  box.write({ 'inhibit.sh': inhibitor }, box.root)
  for (const name of ['systemd-inhibit', 'caffeinate']) symlinkSync('inhibit.sh', join(box.root, name))
  box.env.PATH = `${box.root}:${box.env.PATH}`
  await startRun(box, `[task.a]\nrun = "${gate('go')}"`)
  await expect.poll(() => note(box, 'awake')).toBeDefined()
  open(box, 'go')
  await expect.poll(() => note(box, 'awake')).toBeUndefined()
})
