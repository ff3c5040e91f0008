import { cpSync, existsSync, globSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { HAS_NON_UTF8_FILE_NAMES } from '../support/capabilities.ts'
import { read, writeScript } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { gate, note, open, taskOf, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const listFiles = (directory: string) =>
  globSync(['**/*', '**/.env'], { cwd: directory, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name).slice(directory.length + 1))
    .sort()

test('ignored files that a task made outlive its acceptance and each archive, and those of its setup do not', async ({
  box,
}) => {
  box.repository({ '.gitignore': '.env\n*.csv\nmodules\ndata\ntarget\n' })
  box.write({ '.env': 'copied\n' })
  box.write({ 'dataset/old': 'moved in\n' }, box.env.HOME)
  const flock = {
    copy: '.env',
    cache: 'target',
    setup: 'mkdir -p modules; echo setup | tee modules/a modules/b',
  }
  const work =
    'touch code; echo only copy > out.csv; echo patched > modules/b; echo edited >> .env; mv ~/dataset data; mkdir target; touch target/o'
  const run = await startRun(box, flock, { work })
  await run.approve('work')
  await run.freed('work')
  const [{ folder, ignored_directory }] = (await box.json('branch', run.id)).worktrees
  const expectedFiles = ['.env', 'data/old', 'modules/b', 'out.csv']
  expect(listFiles(ignored_directory)).toEqual(expectedFiles)

  for (const _ of [1, 2]) {
    await box.json('archive', 'work', '--undo')
    const contents = [...expectedFiles, 'modules/a'].map((path) => read(folder, path))
    expect(contents).toEqual(['copied\nedited\n', 'moved in\n', 'patched\n', 'only copy\n', 'setup\n'])
    expect((await box.flk('archive', 'work')).stdout).toContain(
      `Its ignored files are in ${ignored_directory}.`,
    )
    expect([existsSync(folder), listFiles(ignored_directory)]).toEqual([false, expectedFiles])
  }
})

test('an ignored repository and an ignored name that is not UTF-8 come back from the archive', async ({
  box,
  skip,
}) => {
  skip(!HAS_NON_UTF8_FILE_NAMES, 'needs file names that are not UTF-8')
  box.repository({ '.gitignore': 'vendor\n*.log\n' })
  const work = `git init -q vendor; git -C vendor commit -q --allow-empty -m Inner; echo kept > "$(printf 'caf\\351.log')"; exit 1`
  const run = await startRun(box, {}, { work })
  await untilTask(box, 'work', 'failed')
  await box.json('archive', 'work')
  const { folder } = await box.json('archive', `${run.id}/work`, '--undo')
  expect(box.git('-C', join(folder, 'vendor'), 'log', '--format=%s')).toBe('Inner')
  expect(readFileSync(Buffer.from(`${folder}/caf\xe9.log`, 'latin1'), 'utf8')).toBe('kept\n')
})

test('a host that is killed as it removes a worktree leaves the removal to the next', async ({ box }) => {
  box.repository({ '.gitignore': 'results\n' })
  const tripwire = `case "$*" in *'worktree remove'*) rm ~/armed 2>/dev/null && kill -9 $PPID && exit 1;; esac`
  writeScript(join(box.root, 'bin/git'), `${tripwire}\nexec /usr/bin/git "$@"`)
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`
  const run = await startRun(box, {}, { work: 'touch a; echo only copy > results' })
  await run.claim('work', 'ready')
  const directory = await run.folderOf('work')
  open(box, 'armed')
  expect((await box.flk('archive', 'work')).stderr).toContain('The host stopped')
  await box.json('runs')
  await run.freed('work')
  await expect.poll(() => globSync('worktrees/.trash/*', { cwd: box.home })).toEqual([])
  expect(await box.json('archive', 'work')).toMatchObject({ was_deleted: false })
  await box.json('archive', 'work', '--undo')
  expect([read(directory, 'a'), read(directory, 'results')]).toEqual(['', 'only copy\n'])
})

test('archiving a worktree that was deleted says so', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { work: 'touch a' })
  await run.claim('work', 'ready')
  rmSync(await run.folderOf('work'), { recursive: true })
  expect((await box.flk('archive', 'work')).stdout).toContain('The worktree had been deleted')
})

function useDataDirectory(box: Sandbox, directory: string) {
  box.home = box.env.FLOCK_HOME = directory
}

test.for([
  ['moved', renameSync],
  [
    'moved, and git has pruned its worktrees',
    (from, to, box) => (renameSync(from, to), box.git('worktree', 'prune')),
  ],
  ['copied', (from, to) => cpSync(from, to, { recursive: true })],
])('work goes on after the data directory is %s', async ([action, relocate], { box }) => {
  box.repository()
  const run = await startRun(
    box,
    { check: 'true' },
    { failed: 'echo work > unclaimed; exit 1', claimed: 'touch a' },
  )
  await run.claim('claimed', 'ready')
  await untilTask(box, 'failed', 'failed')
  const oldDirectory = await run.folderOf('failed')
  await box.json('stop')
  relocate(box.home, join(box.root, 'moved'), box)
  useDataDirectory(box, join(box.root, 'moved'))

  expect((await box.json('diff', 'failed')).files).toMatchObject([{ path: 'unclaimed' }])
  await box.json('archive', 'failed')
  const { folder } = await box.json('archive', 'failed', '--undo')
  expect([folder, read(folder, 'unclaimed')]).toEqual([
    join(box.home, 'worktrees', run.id, 'failed'),
    'work\n',
  ])
  expect([(await taskOf(box, 'failed')).folder, existsSync(oldDirectory)]).toEqual([
    folder,
    action === 'copied',
  ])
  expect(await run.revise('claimed', { b: '' })).toMatchObject({ run: run.id, version: 2 })
  await run.approve('claimed')
  expect(run.files()).toEqual(['README.md', 'a', 'b'])
})

test('a run goes on after the worktree that it started from is removed', async ({ box }) => {
  box.repository()
  box.git('worktree', 'add', '../feature')
  const run = await startRun(
    box,
    { check: 'true' },
    { first: 'touch a', second: { run: 'cp a b', needs: 'first' } },
    '../feature',
  )
  await run.claim('first', 'ready')
  box.git('worktree', 'remove', '--force', '../feature')
  await run.approve('first')
  await run.approve('second')
  expect(await box.json('merge', run.id)).toMatchObject({ into: 'feature' })
  expect([box.git('ls-tree', '--name-only', 'feature'), box.git('ls-files')]).toEqual([
    'README.md\na\nb',
    'README.md',
  ])
})

test('a run waits for its repository after a move, and goes on once a command runs there', async ({
  box,
}) => {
  box.repository()
  const tasks = {
    first: 'touch a',
    slow: `touch ~/started; ${gate('go')}; touch b`,
    plain: { run: 'pwd > ~/directory', worktree: false, when: { zone: 'test', signal: 'go' } },
  }
  const run = await startRun(box, { check: 'true' }, tasks)
  await run.claim('first', 'ready')
  await expect.poll(() => note(box, 'started')).toBeDefined()
  const newDirectory = join(box.root, 'renamed')
  renameSync(box.project, newDirectory)
  box.project = box.env.HOME
  open(box, 'go')
  expect((await run.approve('first')).why).toContain(`run \`flk branch ${run.id}\` in it`)

  box.project = newDirectory
  await box.json('branch', run.id)
  await run.claim('first', 'committed')
  await run.approve('slow')
  await box.json('merge', run.id)
  expect(box.git('ls-files')).toBe('README.md\na\nb')
  await run.call('field.observe', {
    observation: { pheromone_deposits: [{ zone: 'test', signal: 'go', amount: 1 }] },
  })
  await expect.poll(() => note(box, 'directory')).toBe(`${newDirectory}\n`)
})
