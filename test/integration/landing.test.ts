import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { commitFiles, read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { test } from '../support/test.ts'

test('a landing keeps the author’s commits, commits the rest as the developer, and leaves their checkout alone', async ({
  box,
}) => {
  box.repository({ 'a.txt': 'a\n', 'b.txt': 'b\n' })
  box.write({ 'a.txt': 'stashed\n' })
  box.git('stash')
  box.write({ 'a.txt': 'staged\n', 'b.txt': 'edited\n' })
  box.git('add', 'a.txt')
  const mine = () => [
    readFileSync(join(box.project, '.git/index')),
    box.git('stash', 'list'),
    read(box.project, 'b.txt'),
    box.git('rev-parse', 'HEAD'),
  ]
  const before = mine()
  const own = 'echo 1 > one; git add one; git -c user.name=Agent commit -qm "Add one"'
  const run = await startRun(
    box,
    { check: 'grep -x a a.txt' },
    { work: `${own}; printf '\\0\\377' > 'two files.bin'` },
  )
  const { id, digest } = await run.claim('work', 'ready')
  await run.occupy('work')
  await box.json('reword', id, '--', '--Add the rest')
  await run.approve('work')

  expect(box.git('log', '--format=%an: %s', run.branch)).toBe(
    'Developer: --Add the rest\nAgent: Add one\nDeveloper: Start',
  )
  expect(box.git('rev-parse', `${run.branch}^{tree}`)).toBe(digest)
  expect(run.files()).toEqual(['a.txt', 'b.txt', 'one', 'two files.bin'])
  expect(mine()).toEqual(before)

  const next = await run.revise('work', { three: '3\n' })
  expect(next.id).not.toBe(id)
  expect((await box.json('diff', next.id, '--stat')).files.map(({ path }) => path)).toEqual(['three'])
  await run.approve('work')
  expect(box.git('log', '-2', '--format=%s', run.branch)).toBe('Revise work\n--Add the rest')
})

test('two claims that pass alone and fail together do not both land, even if one is proposed again unchanged', async ({
  box,
}) => {
  box.repository()
  const run = await startRun(
    box,
    {},
    {
      first: { run: 'touch a', check: 'test ! -e b || { echo b breaks a; exit 1; }' },
      second: { run: 'touch b', check: 'test -e b' },
    },
  )
  await run.claim('second', 'ready')
  await run.approve('first')
  expect(await run.approve('second')).toMatchObject({ state: 'blocked' })
  expect((await run.claim('second', 'blocked')).checks.at(-1)).toMatchObject({
    stage: 'landing',
    output: expect.stringContaining('b breaks a'),
  })
  expect(existsSync(join(await run.folderOf('second'), 'a'))).toBe(true)

  expect(await run.revise('second', {})).toMatchObject({ version: 2 })
  expect(await run.approve('second')).toMatchObject({ state: 'blocked' })
  expect(run.files()).toEqual(['README.md', 'a'])
})

test('a conflict goes back to its author’s worktree, and lands only once its markers are gone', async ({
  box,
}) => {
  box.repository({ 'shared.txt': 'base\n' })
  const run = await startRun(
    box,
    {},
    { first: 'echo first > shared.txt; touch other', second: 'echo second > shared.txt' },
  )
  const { id } = await run.claim('second', 'ready')
  await run.approve('first')
  expect(await run.approve('second')).toMatchObject({
    state: 'blocked',
    why: expect.stringContaining('shared.txt'),
  })
  expect(read(await run.folderOf('second'), 'shared.txt')).toMatch(
    /^<{7} .*\nsecond\n={7}\nfirst\n>{7} .*\n$/,
  )
  const saved = box.git('for-each-ref', '--format=%(refname)', `refs/flock/${run.id}/saved`).split('\n')
  expect(saved.map((ref) => box.git('show', `${ref}:shared.txt`))).toContain('second')

  await run.revise('second', {})
  const marked = await run.claim('second', 'blocked')
  expect(marked.why).toContain('Conflict markers are left in shared.txt')
  const dismissal = { claim: id, critique: marked.critiques.at(-1).id, reason: 'Let it through' }
  await expect(run.call('claim.dismiss', dismissal)).rejects.toThrow('cannot be dismissed')
  await expect(run.call('claim.approve', { claim: id, digest: marked.digest })).rejects.toThrow('is blocked')

  await run.revise('second', { 'shared.txt': 'first\nsecond\n' })
  expect((await box.json('diff', id, '--since', '1')).files).toMatchObject([
    { path: 'shared.txt', patch: expect.stringContaining('+first\n second\n') },
  ])
  expect(await run.approve('second')).toMatchObject({ state: 'committed' })
  expect([run.show('shared.txt'), run.files()]).toEqual(['first\nsecond', ['other', 'shared.txt']])
})

test('a landing is held while the run’s branch is checked out or was moved by hand', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { first: 'touch a', second: 'touch b' })
  await run.claim('first', 'ready')
  box.git('switch', run.branch)
  expect((await run.approve('first')).why).toContain(`is checked out in ${box.project}`)
  expect(run.files()).toEqual(['README.md'])
  box.git('switch', 'main')
  await run.claim('first', 'committed')

  box.git('switch', run.branch)
  commitFiles(box, { unchecked: '' })
  box.git('switch', 'main')
  expect((await run.approve('second')).why).toContain('was moved outside Flock')
  await box.json('merge', run.id)
  expect(box.git('ls-files')).toBe('README.md\na')

  await box.json('update', run.id, '--adopt')
  await run.claim('second', 'committed')
  expect(run.files()).toEqual(['README.md', 'a', 'b', 'unchecked'])
})

test('a claim that is frozen while its landing is being checked does not land', async ({ box }) => {
  box.repository()
  const gate = join(box.root, 'gate')
  const check = `if test -e a -a -e b; then touch ${gate}.reached; until test -e ${gate}; do sleep 0.05; done; fi`
  const run = await startRun(box, { check }, { first: 'touch a', second: 'touch b' })
  const { id } = await run.claim('second', 'ready')
  await run.approve('first')
  const approving = run.approve('second')
  await expect.poll(() => existsSync(`${gate}.reached`)).toBe(true)
  await run.call('claim.freeze', { claim: id })
  box.write({ gate: '' }, box.root)
  await approving
  // Update waits its turn behind the landing.
  await box.json('update', run.id)
  expect((await run.claim('second', 'frozen')).checks.at(-1)).toMatchObject({
    stage: 'landing',
    state: 'passed',
  })
  expect(run.files()).toEqual(['README.md', 'a'])
})

test('a workspace in a subfolder gets its copied files, setup and variables in every checkout', async ({
  box,
}) => {
  box.repository({ '.gitignore': 'built\n', 'my app/source': 'old\n' })
  box.write({ 'my app/.env': 'secret\n' })
  box.git('branch', 'flock')
  const flock = { copy: ['.env'], setup: 'cat .env source > built', approve: 'auto' }
  const run = await startRun(
    box,
    flock,
    {
      edit: {
        run: 'grep secret built && echo new > source && git add -A && git commit -qm Everything',
        check: 'grep "$WANTED" built && grep secret built',
        env: { WANTED: 'new' },
      },
      after: { run: `cp built "${box.root}/seen"`, needs: ['edit'], worktree: false },
    },
    'my app',
  )
  expect(await run.call('run.wait', { run: run.id })).toMatchObject({ state: 'accepted' })
  expect([run.branch, read(box.root, 'seen')]).toEqual([`flock-${run.id}`, 'secret\nnew\n'])
  expect(box.git('log', '--format=', '--name-only', `main..${run.branch}`)).toBe('my app/source')
})

test('a repository with no commit and no identity gets its first commits from a run', async ({ box }) => {
  rmSync(join(box.env.HOME, '.gitconfig'))
  box.git('init', '-b', 'main')
  const run = await startRun(box, {}, { first: 'touch a', second: 'git init -q inner; touch inner/b' })
  await run.claim('second', 'ready')
  await run.approve('first')
  await run.approve('second')
  await box.json('merge', run.id)
  expect([box.git('ls-files'), box.git('log', '-1', '--format=%an')]).toEqual(['a\ninner/b', 'Flock'])
  expect((await box.flk('archive', `${run.id}/second`)).stderr).toContain('cannot save the history of inner')
  expect(existsSync(join(await run.folderOf('second'), 'inner/.git'))).toBe(true)
})

test('a run that needs a repository or a base that is missing is refused, and leaves nothing behind', async ({
  box,
}) => {
  await expect(startRun(box, {}, { work: 'true' })).rejects.toThrow('is not in a git repository')
  box.repository()
  await expect(startRun(box, { base: 'mian' }, { work: 'true' })).rejects.toThrow('Did you mean "main"?')
  await expect(startRun(box, { branch: 'main' }, { work: 'true' })).rejects.toThrow('exists already')
  expect([box.git('for-each-ref', '--format=%(refname)'), await box.json('task', 'list')]).toEqual([
    'refs/heads/main',
    [],
  ])
})

test('a commit inside a submodule is checked and lands, and an uncommitted edit there is refused', async ({
  box,
}) => {
  box.write({ version: '1\n' }, join(box.root, 'lib'))
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'Library']]) box.git('-C', '../lib', ...args)
  box.repository()
  box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', join(box.root, 'lib'))
  box.git('commit', '-m', 'Add a submodule')
  const run = await startRun(
    box,
    { check: 'grep 2 lib/version' },
    { bump: 'echo 2 > lib/version; git -C lib commit -qam Two' },
  )
  await run.occupy('bump')
  expect(await run.approve('bump')).toMatchObject({ state: 'committed' })
  expect(box.git('-C', 'lib', 'show', `${box.git('rev-parse', `${run.branch}:lib`)}:version`)).toBe('2')
  expect(read(box.project, 'lib/version')).toBe('1\n')
  await expect(run.revise('bump', { 'lib/version': '3\n' })).rejects.toThrow('Commit them in lib first')
})
