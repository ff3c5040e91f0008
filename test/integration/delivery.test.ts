import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { commitFiles, read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { installProgram } from '../support/programs.ts'
import { gate, note, open, taskOf } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

function addRemote(box: Sandbox) {
  box.git('init', '--bare', '../remote.git')
  box.git('remote', 'add', 'origin', join(box.root, 'remote.git'))
  box.git('push', '-u', 'origin', 'main')
}

test('a run goes by its branch or name and a task by its name, unless that leaves a doubt', async ({
  box,
}) => {
  box.repository()
  const run = await startRun(box, { branch: 'fix/login' }, { work: 'echo landed > a' })
  const { id: claim } = await run.claim('work', 'ready')
  await expect.poll(async () => (await box.flk('needs')).stdout).toMatch(new RegExp(`claim +${claim} +work`))
  expect((await box.flk('diff', 'work')).stdout).toContain('+landed')
  expect((await box.flk('diff', 'wrok')).stderr).toContain('Did you mean "work"?')
  await run.approve('work')
  expect((await box.flk('diff', 'fix/login')).stdout).toContain('+landed')
  expect(await box.json('branch', 'flock.toml')).toMatchObject({ id: run.id })
  expect(await box.json('task', 'list', '--run', 'fix/login')).toMatchObject([{ run: run.id }])

  const second = await startRun(box, {}, { work: 'echo other > a' })
  expect((await box.flk('merge', 'flock.toml')).stderr).toContain(`could be the run ${run.id}, ${second.id}.`)
  expect((await box.flk('merge', 'fix/login')).stdout).toContain(`Merged run ${run.id} into main`)
})

test('flk merge previews the whole diff, and refuses rather than overwrite or conflict', async ({ box }) => {
  box.repository({ a: 'a\n', b: 'b\n' })
  const run = await startRun(box, {}, { work: 'echo landed > a' })
  await run.claim('work', 'ready')
  expect((await box.flk('merge', run.id)).stderr).toContain('Nothing has landed')
  await run.approve('work')
  expect((await box.flk('merge', run.id, '--preview')).stdout).toContain('-a\n+landed')

  box.write({ a: 'mine\n' })
  expect(await box.flk('merge', run.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('uncommitted work in a.'),
  })
  box.git('commit', '-am', 'Mine')
  expect(await box.flk('merge', run.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('conflicts with main in a.'),
  })
  expect([read(box.project, 'a'), box.git('status', '--porcelain', '-uno')]).toEqual(['mine\n', ''])

  box.git('revert', '--no-edit', 'HEAD')
  box.write({ b: 'unrelated\n' })
  expect(await box.json('merge', run.id)).toMatchObject({ into: 'main', already: false })
  expect([read(box.project, 'a'), read(box.project, 'b'), box.git('stash', 'list')]).toEqual([
    'landed\n',
    'unrelated\n',
    '',
  ])
  expect(await box.json('merge', run.id)).toMatchObject({ already: true })
})

test('flk merge is held by an equivocation that is found after the landing', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { work: 'touch a' })
  const { id } = await run.claim('work', 'ready')
  const votes = `flk vote ${id} verified; until test -e ../go; do sleep 0.05; done; flk vote ${id} refuted`
  const pane = await box.json('pane', 'start', '--role', 'reviewer', '--', 'sh', '-c', votes)
  await expect.poll(async () => (await run.claim('work', 'ready')).votes.length).toBe(1)
  await run.approve('work')
  box.write({ go: '' }, box.root)
  await box.json('pane', 'wait', pane.id, '--until', 'exited')
  expect(await box.flk('merge', run.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('equivocation'),
  })
  expect(existsSync(join(box.project, 'a'))).toBe(false)
})

test('flk pr pushes with the developer’s hooks and gives gh the checks and votes', async ({ box }) => {
  installProgram(
    box,
    'gh',
    `printf '%s\\n' "$@" > ${box.root}/args; cat > ${box.root}/body; echo https://example.com/pull/7`,
  )
  box.repository()
  const run = await startRun(box, { check: 'test -e a' }, { work: 'touch a' })
  const { id } = await run.claim('work', 'ready')
  await run.occupy('work')
  await box.json('vote', id, 'verified', '--reason', 'Read it')
  await run.call('landing.set_message', { claim: id, message: '--web $(id)' })
  await run.approve('work')
  expect((await box.flk('pr', run.id)).stderr).toContain('no remote')

  addRemote(box)
  const hook = join(box.project, '.git/hooks/pre-push')
  writeFileSync(hook, '#!/bin/sh\necho not today >&2; exit 1\n', { mode: 0o755 })
  expect((await box.flk('pr', run.id)).stderr).toContain('not today')
  rmSync(hook)
  expect(await box.json('pr', run.id, '--draft')).toEqual({ url: 'https://example.com/pull/7' })
  expect(box.git('-C', '../remote.git', 'rev-parse', run.branch)).toBe(box.git('rev-parse', run.branch))
  expect(read(box.root, 'args').trim().split('\n')).toEqual([
    'pr',
    'create',
    `--head=${run.branch}`,
    '--title=--web $(id)',
    '--body-file=-',
    '--base=main',
    '--draft',
  ])
  expect(read(box.root, 'body')).toMatch(
    /Check passed on the claimed tree: test -e a\nVote by .*: verified. Read it\nApproved by the developer/,
  )

  await run.revise('work', { b: '' })
  await run.approve('work')
  rmSync(join(box.root, 'args'))
  expect(await box.json('pr', run.id)).toEqual({ url: 'https://example.com/pull/7' })
  expect([
    box.git('-C', '../remote.git', 'ls-tree', '--name-only', run.branch),
    existsSync(join(box.root, 'args')),
  ]).toEqual(['README.md\na\nb', false])
})

test('Update fetches and merges the base, checks again, and refuses a base that breaks a landed check', async ({
  box,
}) => {
  box.repository()
  addRemote(box)
  const run = await startRun(
    box,
    { base: 'origin/main', check: 'test ! -e breaks' },
    { landed: 'touch a', open: 'touch b' },
  )
  await run.claim('open', 'ready')
  await run.approve('landed')
  commitFiles(box, { newer: '' })
  box.git('push', join(box.root, 'remote.git'), 'main')
  expect(await box.json('update', run.id)).toMatchObject({ outcome: 'updated' })
  expect(run.files()).toEqual(['README.md', 'a', 'newer'])
  const again = await run.claim('open', 'ready')
  expect([again.version, box.git('ls-tree', '--name-only', again.checks.at(-1).tree)]).toEqual([
    2,
    'README.md\na\nb\nnewer',
  ])
  expect(await box.json('update', run.id)).toMatchObject({ outcome: 'current' })

  commitFiles(box, { breaks: '' })
  box.git('push')
  expect(await box.json('branch', run.id)).toMatchObject({ behind: 1 })
  expect((await box.flk('update', run.id)).stderr).toContain('the check `test ! -e breaks` failed')
  expect(run.files()).not.toContain('breaks')
})

test('a claim that is rejected while Update merges into it is not made again', async ({ box }) => {
  box.repository()
  const run = await startRun(box, { base: 'main', check: 'true' }, { work: 'echo b > b' })
  const { id } = await run.claim('work', 'ready')
  commitFiles(box, { newer: '' })
  box.write({ '.git/info/attributes': 'b filter=slow\n' })
  box.git('config', 'filter.slow.clean', `touch ~/merging; ${gate('go')}; cat`)
  box.write({ b: 'b\n' }, (await taskOf(box, 'work')).folder)
  const updated = box.json('update', run.id)
  await expect.poll(() => note(box, 'merging')).toBeDefined()
  await box.json('claim', 'reject', id, '--reason', 'not wanted')
  open(box, 'go')
  await updated
  expect(await box.json('claim', 'list')).toMatchObject([{ id, state: 'rejected' }])
})

test('a claim on the developer’s own checkout can be committed there, with no change to its files', async ({
  box,
}) => {
  box.repository({ a: 'a\n' })
  box.write({ a: 'claimed\n', added: '' })
  const { id } = await box.json('propose', '--summary', 'Change a')
  expect(box.git('status', '--porcelain')).toBe('M a\n?? added')
  expect((await box.flk('commit-here', id)).stderr).toContain('Only a claim that has landed')
  await box.json('claim', 'approve', id)
  box.write({ a: 'newer\n' })
  await box.json('commit-here', id, '-m', 'My own words')
  expect([box.git('log', '--format=%s'), box.git('show', 'HEAD:a'), read(box.project, 'a')]).toEqual([
    'My own words\nStart',
    'claimed',
    'newer\n',
  ])
  expect(box.git('status', '--porcelain')).toBe('M a')

  const next = await box.json('propose', '--summary', 'Change it again')
  await box.json('claim', 'approve', next.id)
  await box.json('merge', next.run)
  expect([box.git('show', 'HEAD:a'), box.git('status', '--porcelain')]).toEqual(['newer', ''])
})

test('a worktree has a live diff, opens in the editor, and comes back from the archive as it was', async ({
  box,
}) => {
  installProgram(box, 'code', `echo "$1" > ${box.root}/opened`)
  box.repository({ 'check.sh': 'true\n', 'test/a.test.js': 'strict\n', gone: 'x\n' })
  const run = await startRun(
    box,
    { check: 'sh check.sh' },
    { work: 'git rm -q gone; git commit -qm Own; echo lax > test/a.test.js' },
  )
  const { id } = await run.claim('work', 'ready')
  const [task, folder] = [`${run.id}/work`, await run.folderOf('work')]
  expect(await box.json('diff', id, '--stat')).toMatchObject({ edits_tests: true, edits_check: false })
  box.write({ 'check.sh': 'exit 0\n', unclaimed: 'one\ntwo\n' }, folder)
  expect(await box.json('diff', task, '--stat')).toMatchObject({
    edits_check: true,
    total: { files: 4, added: 4, removed: 3 },
  })

  await box.json('edit', task, 'unclaimed')
  await expect
    .poll(() => existsSync(`${box.root}/opened`) && read(box.root, 'opened'))
    .toBe(`${folder}/unclaimed\n`)
  expect((await box.flk('edit', task, '../elsewhere')).stderr).toContain('is not in the worktree')

  const status = () =>
    box.git('-C', folder, 'status', '--porcelain', '--branch') + box.git('-C', folder, 'rev-parse', 'HEAD')
  const before = status()
  const { ref } = await box.json('archive', 'work')
  box.git('gc', '--prune=now')
  expect([existsSync(folder), box.git('show', `${ref}:unclaimed`)]).toEqual([false, 'one\ntwo'])
  expect(await box.json('archive', run.id, '--undo')).toEqual({ folder })
  expect([status(), read(folder, 'unclaimed')]).toEqual([before, 'one\ntwo\n'])
})
