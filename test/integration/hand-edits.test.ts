import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { gate, note, open, taskOf, untilClaim } from '../support/runs.ts'
import { FLK, type Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

test('an edit in a claimed worktree becomes a new version by itself, with the same summary', async ({
  box,
}) => {
  box.repository({ 'src/route': 'old\n' })
  const run = await startRun(box, { check: 'grep -x health src/route' }, { work: 'echo helth > src/route' })
  const { summary } = await run.claim('work', 'blocked')
  box.write({ 'src/route': 'health\n' }, await run.folderOf('work'))
  expect(await run.claim('work', 'ready')).toMatchObject({ version: 2, summary })
  await run.approve('work')
  expect(run.show('src/route')).toBe('health')
})

test('an approval of the version before an edit is refused, and lands nothing', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { work: 'echo helth > route' })
  const { id, digest } = await run.claim('work', 'ready')
  box.write({ route: 'health\n' }, await run.folderOf('work'))
  await expect(run.call('claim.approve', { claim: id, digest })).rejects.toThrow(/version 2/)
  expect([run.files(), await run.claim('work', 'ready')]).toMatchObject([['README.md'], { approved: false }])
})

test('an edit during the checks of a landing stops it, and does not land by itself under auto', async ({
  box,
}) => {
  box.repository()
  const check = `test ! -e a -o ! -e b || { touch ~/landing; ${gate('go')}; }`
  const run = await startRun(
    box,
    { check, approve: 'auto' },
    { first: `${gate('started')}; touch a`, second: `touch ~/started; ${gate('first')}; touch b` },
  )
  await run.claim('first', 'committed')
  open(box, 'first')
  await expect.poll(() => note(box, 'landing')).toBeDefined()
  box.write({ b: 'edited\n' }, await run.folderOf('second'))
  open(box, 'go')
  await untilClaim(box, 'second', { version: 2, state: 'ready', needs_you: true })
  expect(run.files()).toEqual(['README.md', 'a'])
})

test('a check that is run again sees an edit made while no host ran', async ({ box }) => {
  box.repository()
  const run = await startRun(box, { check: 'grep -x health route' }, { work: 'echo helth > route' })
  const { id } = await run.claim('work', 'blocked')
  const directory = await run.folderOf('work')
  await box.json('stop')
  box.write({ route: 'health\n' }, directory)
  expect(await box.json('check', id)).toMatchObject({ state: 'passed', version: 2 })
})

test('an edit just before an archive is in the claim', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { work: 'echo helth > route' })
  await run.claim('work', 'ready')
  box.write({ route: 'health\n' }, await run.folderOf('work'))
  await run.call('worktree.archive', { task: 'work' })
  await run.approve('work')
  expect(run.show('route')).toBe('health')
})

test('a merge says that it leaves out an edit made after the landing', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { work: 'touch a' })
  await run.occupy('work')
  await run.approve('work')
  expect((await box.flk('merge', run.id, '--preview')).stderr).toBe('')
  box.write({ late: '' }, await run.folderOf('work'))
  expect((await box.flk('merge', run.id)).stderr).toContain(`${run.id}/work has edits that no claim holds`)
})

test('a failed check of an edit by hand is not sent to the agent', async ({ box }) => {
  const toy = ToyAgent.install(box)
  box.repository()
  const run = await startRun(box, { check: 'grep good a' }, { toy: { agent: 'toy', prompt: 'Write a' } })
  await expect.poll(() => toy.prompts).toHaveLength(1)
  const { folder } = await taskOf(box, 'toy')
  box.write({ a: 'good\n' }, folder)
  await toy.turn()
  await run.claim('toy', 'ready')
  box.write({ a: 'half-typed\n' }, folder)
  await run.claim('toy', 'blocked')
  await expect
    .poll(() => taskOf(box, 'toy'))
    .toMatchObject({ state: 'claimed', why: expect.stringMatching(/^blocked/) })
  expect(toy.prompts).toHaveLength(1)
})

test('a linked worktree of the developer’s belongs to its claim only while it is on the claimed branch', async ({
  box,
}) => {
  box.repository()
  box.git('worktree', 'add', '../feature')
  const directory = join(box.root, 'feature')
  const runGit = (...args: string[]) => box.git('-C', directory, ...args)
  const propose = () =>
    JSON.parse(
      execFileSync('node', [FLK, '--json', 'propose', '--summary', 'Route'], {
        cwd: directory,
        env: box.env,
        encoding: 'utf8',
      }),
    )
  box.write({ route: 'health\n' }, directory)
  const { id, run } = propose()
  runGit('add', 'route')
  runGit('commit', '-m', 'Route')
  runGit('switch', '--create', 'other', 'main')
  expect(await box.json('claim', 'approve', id)).toMatchObject({ state: 'committed', version: 1 })
  runGit('switch', 'feature')
  box.write({ late: '' }, directory)
  expect(await box.flk('merge', run)).toMatchObject({
    stdout: expect.stringContaining('into main'),
    stderr: expect.stringContaining('has edits that no claim holds'),
  })
})

test('an edit inside a submodule holds a landing, and is named', async ({ box }) => {
  box.write({ version: '1\n' }, join(box.root, 'lib'))
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'Library']]) box.git('-C', '../lib', ...args)
  box.repository()
  box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', join(box.root, 'lib'))
  box.git('commit', '-m', 'Add a submodule')
  const run = await startRun(box, {}, { work: 'touch a' })
  await run.claim('work', 'ready')
  box.write({ 'lib/version': '2\n' }, await run.folderOf('work'))
  expect((await run.approve('work')).why).toContain('Commit them in lib first')
})

const NUMBERED_LINES = Array.from({ length: 12 }, (_, index) => `${index}\n`).join('')

function leaveUncommittedWork(box: Sandbox) {
  box.repository({ shared: NUMBERED_LINES, edited: 'old\n', deleted: 'old\n' })
  box.write({
    shared: `mine\n${NUMBERED_LINES}`,
    edited: 'mine\n',
    notes: 'private\n',
    staged: 'mine\n',
    draft: 'mine\n',
  })
  box.git('add', 'staged')
  rmSync(join(box.project, 'deleted'))
}

const listClaimedPatches = async (box: Sandbox, id: string) =>
  (await box.json('diff', id)).files.map(({ path, patch }) => [path, ...patch.match(/^[+-]\w.*/gm)].join(' '))

test('an agent in the developer’s checkout claims only what changed since it started', async ({ box }) => {
  const toy = ToyAgent.install(box)
  leaveUncommittedWork(box)
  await box.json('new', '--yes', '--agent', 'toy', '--no-worktree', 'toy')
  await expect.poll(() => toy.prompts).toHaveLength(1)
  box.git('stash', '--include-untracked')
  box.git('stash', 'pop')
  const notesId = box.git('hash-object', 'notes')
  rmSync(join(box.project, '.git/objects', notesId.slice(0, 2), notesId.slice(2)))
  box.write({ shared: `mine\n${NUMBERED_LINES}agent\n`, added: 'agent\n', draft: 'mine\nagent\n' })
  await toy.turn()
  const { id } = await untilClaim(box, 'toy', 'ready')
  expect(await listClaimedPatches(box, id)).toEqual(['added +agent', 'draft +mine +agent', 'shared +agent'])
  expect(() => box.git('cat-file', '-e', notesId)).toThrow()

  await box.json('claim', 'approve', id)
  await box.json('commit-here', id)
  expect(box.git('status', '--porcelain')).toBe('D deleted\n M edited\n M shared\nA  staged\n?? notes')
  expect(read(box.project, 'shared')).toBe(`mine\n${NUMBERED_LINES}agent\n`)
})

test('earlier work that the agent commits is not reverted by its claim', async ({ box }) => {
  const toy = ToyAgent.install(box)
  leaveUncommittedWork(box)
  await box.json('new', '--yes', '--agent', 'toy', '--no-worktree', 'toy')
  await expect.poll(() => toy.prompts).toHaveLength(1)
  box.git('add', '--all')
  box.git('commit', '-m', 'Everything')
  box.write({ edited: 'mine\nagent\n' })
  await toy.turn()
  const { digest } = await untilClaim(box, 'toy', 'ready')
  expect(box.git('diff', '--numstat', 'HEAD', digest)).toBe('1\t0\tedited')
})

test('an agent that was started by hand proposes only what changed since it started', async ({ box }) => {
  const toy = new ToyAgent(box)
  leaveUncommittedWork(box)
  // Its child proposes, as the agent's shell tool would.
  const propose = `${gate('early')}; flk propose --summary Early 2> ~/refusal; ${gate('go')}; flk propose --summary Work`
  const script = `(${propose}) >/dev/null & exec "$@"`
  await box.json('pane', 'start', '--name', 'toy', '--', 'sh', '-c', script, 'sh', ...toy.command)
  await toy.until('idle')
  open(box, 'early')
  await expect.poll(() => note(box, 'refusal')).toContain('has not changed since this agent started')
  execFileSync('sh', ['-c', 'echo agent > added'], { cwd: box.project })
  open(box, 'go')
  const { id } = await untilClaim(box, 'work', 'ready')
  expect(await listClaimedPatches(box, id)).toEqual(['added +agent'])
})
