import { execFileSync } from 'node:child_process'
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { commitFiles, read, readCheckoutState } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { gate, note, open } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

/** A run whose one claim has landed. */
async function landRun(box: Sandbox, flock: object, command: string) {
  const run = await startRun(box, flock, { work: command })
  await run.approve('work')
  await run.freed('work')
  return run
}

const listFiles = (box: Sandbox, branch: string) =>
  box.git('ls-tree', '-r', '--name-only', branch).split('\n')

async function expectRefusal(box: Sandbox, cause: string, ...args: string[]) {
  const before = readCheckoutState(box)
  expect(await box.flk('merge', ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) })
  expect(readCheckoutState(box)).toEqual(before)
}

test('of two runs that pass alone and fail together, one is merged, also when both merge at once', async ({
  box,
}) => {
  box.repository()
  const check = 'test ! -e a -o ! -e b || { echo a breaks b; exit 1; }'
  const runs = [await landRun(box, { check }, 'touch a'), await landRun(box, { check }, 'touch b')]
  const results = await Promise.all(runs.map(({ id }) => box.flk('merge', id)))
  expect(results.map(({ code }) => code).sort()).toEqual([0, 1])
  const refusedIndex = results.findIndex(({ code }) => code === 1)
  const { id } = runs[refusedIndex]
  expect(results[refusedIndex].stderr).toMatch(
    new RegExp(`a breaks b\nNothing has changed. .flk update ${id}.`),
  )
  expect(listFiles(box, 'main')).toEqual(['README.md', refusedIndex === 0 ? 'b' : 'a'])
  expect(await box.json('branch', id)).toMatchObject({ merged: false, merge_failure: { into: 'main' } })
})

test('merges into one branch wait for each other, and each is checked with those before it', async ({
  box,
}) => {
  box.repository()
  const check = 'echo $(ls) >> ~/checked'
  const runs = [await landRun(box, { check }, 'touch a'), await landRun(box, { check }, 'touch b')]
  await Promise.all(runs.map(({ id }) => box.json('merge', id)))
  expect(listFiles(box, 'main')).toEqual(['README.md', 'a', 'b'])
  // The first merge is a fast-forward to a tree that has passed already.
  expect(note(box, 'checked')).toBe('README.md a\nREADME.md b\nREADME.md a b\n')
})

test('a merge must pass the check of another run that its target has taken, unless that fails there already', async ({
  box,
}) => {
  box.repository()
  const first = await landRun(box, { check: 'test ! -e b -a ! -e retired' }, 'touch a')
  const second = await landRun(box, { check: 'true' }, 'touch b')
  await box.json('merge', first.id)
  await expectRefusal(box, `of run ${first.id} failed`, second.id)
  commitFiles(box, { retired: '' })
  await box.json('merge', second.id)
  expect(listFiles(box, 'main')).toContain('b')
})

test('a run merges into its base whichever branch is checked out, and elsewhere only with --into', async ({
  box,
}) => {
  box.repository()
  box.git('branch', 'release')
  commitFiles(box, { unrelated: '' })
  const run = await landRun(box, { check: 'true' }, 'touch a')
  box.git('switch', 'release')
  expect((await box.flk('merge', run.id)).stdout).toContain(`Merged run ${run.id} into main`)
  expect([listFiles(box, 'main'), listFiles(box, 'release'), existsSync(join(box.project, 'a'))]).toEqual([
    ['README.md', 'a', 'unrelated'],
    ['README.md'],
    false,
  ])

  await expectRefusal(box, 'Did you mean "release"?', run.id, '--into', 'relase')
  await expectRefusal(box, 'no local branch of yours', run.id, '--into', run.branch)
  expect(await box.json('merge', run.id, '--into', 'release', '--preview')).toMatchObject({
    files: [{ path: 'a' }, { path: 'unrelated' }],
    warnings: [expect.stringContaining('1 commit that no claim made')],
  })
  expect(await box.json('merge', run.id, '--into', 'release')).toMatchObject({ into: 'release' })
  expect(box.git('ls-files')).toBe('README.md\na\nunrelated')
})

test('a run from a remote branch merges into the local one, and a run from a commit needs --into', async ({
  box,
}) => {
  box.repository()
  box.git('remote', 'add', 'origin', box.project)
  box.git('fetch', 'origin')
  const fromRemote = await landRun(box, { base: 'origin/main' }, 'touch a')
  const fromCommit = await landRun(box, { base: box.git('rev-parse', 'HEAD') }, 'touch b')
  expect(await box.json('merge', fromRemote.id)).toMatchObject({ into: 'main' })
  await expectRefusal(box, 'Name the target with --into', fromCommit.id)
})

test.for([
  ['moved', (box) => commitFiles(box, { newer: '' }), 'main has moved since the preview'],
  ['was switched', (box) => box.git('switch', '--create', 'other'), 'was switched since the preview'],
])('a merge is refused if its target %s after the preview', async ([, change, cause], { box }) => {
  box.repository()
  const run = await landRun(box, {}, 'touch a')
  const { tip, target } = await run.call('diff.run', { run: run.id })
  change(box)
  const before = readCheckoutState(box)
  await expect(run.call('branch.merge', { run: run.id, tip, target })).rejects.toThrow(cause)
  expect(readCheckoutState(box)).toEqual(before)
})

test('a merge is refused if its target moves while the merged tree is being checked', async ({ box }) => {
  box.repository()
  const run = await landRun(
    box,
    { check: `test ! -e newer || { touch ~/checking; ${gate('go')}; }` },
    'touch a',
  )
  commitFiles(box, { newer: '' })
  const merging = box.flk('merge', run.id)
  await expect.poll(() => note(box, 'checking')).toBeDefined()
  commitFiles(box, { newest: '' })
  open(box, 'go')
  expect((await merging).stderr).toContain('main has moved since the merge began')
  expect(listFiles(box, 'main')).toEqual(['README.md', 'newer', 'newest'])
})

test.for([
  ['a stale ref lock', (box) => box.write({ '.git/refs/heads/main.lock': '' }), 'main.lock'],
  ['a stale index lock', (box) => box.write({ '.git/index.lock': '' }), 'index.lock'],
  [
    'an ignored file in place of a directory',
    (box) => box.write({ new: 'mine', '.git/info/exclude': 'new' }),
    'work in new.',
  ],
  [
    'ignored files in place of a file',
    (box) => box.write({ 'z/mine': 'mine', '.git/info/exclude': 'mine' }),
    'work in z.',
  ],
  [
    'a filter that fails after other files were written',
    (box) => {
      box.write({ '.git/info/attributes': 'z filter=broken\n' })
      box.git('config', 'filter.broken.smudge', 'false')
    },
    'external filter',
  ],
])('a merge that is stopped by %s leaves no trace', async ([, obstruct, cause], { box }) => {
  box.repository({ edited: 'old\n', deleted: 'old\n', dirty: 'old\n' })
  const run = await landRun(
    box,
    {},
    'echo new > edited; rm deleted; mkdir new; echo new | tee new/file present z',
  )
  box.write({ dirty: 'mine\n', present: 'new\n' })
  obstruct(box)
  await expectRefusal(box, cause, run.id)
})

test('a merge is refused while its target is being rebased', async ({ box }) => {
  box.repository()
  const run = await landRun(box, {}, 'touch a')
  commitFiles(box, { newer: '' })
  box.git('-c', 'sequence.editor=echo break >>', 'rebase', '--interactive', 'HEAD~')
  await expectRefusal(box, 'A rebase of main is under way', run.id)
})

test('a merge with an unrelated history is refused, and so is an update', async ({ box }) => {
  box.repository({ removed: '' })
  const run = await landRun(box, {}, 'touch a')
  box.git(
    'reset',
    '--hard',
    box.git('commit-tree', '-m', 'Afresh', box.git('hash-object', '-t', 'tree', '/dev/null')),
  )
  await expectRefusal(box, 'unrelated histories', run.id)
  expect((await box.flk('update', run.id)).stderr).toContain('unrelated histories')
})

test('neither a merge nor a pull request brings back a commit that the base has dropped, unless told to', async ({
  box,
}) => {
  box.repository()
  box.git('init', '--bare', '../remote.git')
  box.git('remote', 'add', 'origin', join(box.root, 'remote.git'))
  commitFiles(box, { leaked: '' })
  const run = await landRun(box, {}, 'touch a')
  box.git('reset', '--hard', 'HEAD~')
  await expectRefusal(box, 'would bring back 1 commit', run.id)
  await expectRefusal(box, 'would bring back 1 commit', run.id, '--into', 'main')
  expect((await box.flk('pr', run.id)).stderr).toContain('would bring back 1 commit')
  expect(box.git('ls-remote', 'origin')).toBe('')
  await box.json('merge', run.id, '--include-dropped')
  expect(listFiles(box, 'main')).toEqual(['README.md', 'a', 'leaked'])
})

test('the merge after `--preview` is refused once if its target has moved since', async ({ box }) => {
  box.repository()
  const run = await landRun(box, {}, 'touch a')
  await box.json('merge', run.id, '--preview')
  commitFiles(box, { newer: '' })
  await expectRefusal(box, 'main has moved since the preview', run.id, '--yes')
  await box.json('merge', run.id)
})

test('a dismissed failure holds for its own tree, and the check still runs on another', async ({ box }) => {
  box.repository()
  const check = 'test -e ~/service -a ! -e incompatible'
  const run = await startRun(box, { check }, { work: 'touch a' })
  const { id, checks } = await run.claim('work', 'blocked')
  await box.json('claim', 'dismiss', id, checks[0].id, '--reason', 'The service is down')
  await run.approve('work')
  await run.freed('work')
  box.git('branch', 'unmoved')
  await box.json('merge', run.id, '--into', 'unmoved')
  open(box, 'service')
  commitFiles(box, { incompatible: '' })
  await expectRefusal(box, `--dismiss '${check}'`, run.id)
})

test('a check that later work has superseded stops a merge and an update until it is dismissed', async ({
  box,
}) => {
  box.repository()
  const tasks = {
    red: { run: 'touch test', check: 'test ! -e code' },
    green: { run: 'touch code', check: 'test -e code', needs: 'red' },
  }
  const run = await startRun(box, { approve: 'auto' }, tasks)
  await run.claim('green', 'committed')
  await expectRefusal(box, 'the check `test ! -e code` failed', run.id)
  commitFiles(box, { newer: '' })
  expect(await box.json('update', run.id, '--dismiss', 'test ! -e code')).toMatchObject({
    outcome: 'updated',
  })
  await box.json('merge', run.id, '--dismiss', 'test ! -e code')
  expect(listFiles(box, 'main')).toEqual(['README.md', 'code', 'newer', 'test'])
})

test('a merge stores none of the developer’s uncommitted files in the repository', async ({ box }) => {
  box.repository({ tracked: '' })
  const run = await landRun(box, {}, 'touch a')
  box.write({ untracked: 'a large dump\n', tracked: 'an edit\n' })
  await box.json('merge', run.id)
  const input = box.git('hash-object', 'untracked', 'tracked')
  const options = { cwd: box.project, env: box.env, input, encoding: 'utf8' } as const
  expect(execFileSync('git', ['cat-file', '--batch-check'], options).match(/ missing/g)).toHaveLength(2)
})

test('a merge into a branch that a task has checked out leaves that task’s files alone', async ({ box }) => {
  box.repository()
  const run = await landRun(box, {}, 'touch a')
  box.git('switch', '--create', 'feature')
  const other = await startRun(box, {}, { stray: 'git checkout -q main; echo mine > b' })
  const { digest } = await other.claim('stray', 'ready')
  await box.json('merge', run.id)
  const directory = await other.folderOf('stray')
  expect([listFiles(box, 'main'), box.git('-C', directory, 'status', '--porcelain')]).toEqual([
    ['README.md', 'a'],
    '?? b',
  ])
  expect(await other.approve('stray')).toMatchObject({ state: 'committed', digest })
})

test('whether a run is merged is read from git', async ({ box }) => {
  box.repository()
  const run = await landRun(box, {}, 'echo a > a')
  await box.json('merge', run.id)
  expect(await box.json('branch', run.id)).toMatchObject({ merged: true })
  box.git('reset', '--hard', 'ORIG_HEAD')
  expect(await box.json('branch', run.id)).toMatchObject({ merged: false })
  rmSync(join(box.project, 'flock.toml'))
  box.git('merge', run.branch)
  expect([await box.json('branch', run.id), read(box.project, 'a')]).toMatchObject([{ merged: true }, 'a\n'])
})

test('a claim is not committed on a branch that was behind it', async ({ box }) => {
  box.repository()
  box.git('branch', 'release')
  commitFiles(box, { unrelated: '' })
  box.write({ a: '' })
  const { id } = await box.json('propose', '--summary', 'Add a')
  await box.json('claim', 'approve', id)
  box.git('switch', 'release')
  expect((await box.flk('commit-here', id)).stderr).toContain('HEAD has moved')
  box.git('switch', 'main')
  box.write({ '.git/refs/heads/main.lock': '' })
  expect((await box.flk('commit-here', id)).stderr).toContain('main.lock')
  expect(box.git('status', '--porcelain')).toBe('?? a')
})
