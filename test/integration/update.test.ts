import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { commitFiles, read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { taskOf, untilClaim, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const listDeveloperBranches = (box: Sandbox) => box.git('rev-parse', 'main', 'side')

/** The developer is on `feature`, so a task can check out `main` or `side`, which conflict in the file `shared`. */
function createBranches(box: Sandbox) {
  box.repository({ shared: 'base\n' })
  box.git('switch', '--create', 'side')
  commitFiles(box, { shared: 'side\n' })
  box.git('switch', 'main')
  commitFiles(box, { shared: 'main\n' })
  box.git('switch', '--create', 'feature')
}

const RESOLVE = 'echo resolved > shared; echo work > work'

test.for([
  ['on a branch of the developer’s', 'git switch -q main'],
  ['detached', 'git switch -q --detach'],
  ['in mid-merge on a branch of the developer’s', 'git switch -q main; git merge side'],
])(
  'an update commits the work of a task that is %s on the task’s own branch',
  async ([, command], { box }) => {
    createBranches(box)
    const before = listDeveloperBranches(box)
    const run = await startRun(box, {}, { work: `${command}; ${RESOLVE}` })
    await run.claim('work', 'ready')
    commitFiles(box, { newer: '' })
    expect((await box.json('update', run.id)).message).toContain('has a new version')
    expect(box.git('-C', await run.folderOf('work'), 'status', '--porcelain', '--branch')).toBe(
      `## ${run.branch}--work`,
    )
    await run.approve('work')
    expect([run.files(), listDeveloperBranches(box)]).toEqual([['newer', 'shared', 'work'], before])
  },
)

test.for([
  ['rebase', 'git switch -q side; git rebase main'],
  ['cherry-pick', 'git switch -q main; git cherry-pick side'],
  ['revert', 'git switch -q main; git revert --no-commit HEAD'],
])(
  'an update leaves a worktree with a %s in progress as it is, and says so',
  async ([operation, command], { box }) => {
    createBranches(box)
    const before = listDeveloperBranches(box)
    const run = await startRun(box, {}, { work: `${command}; ${RESOLVE}` })
    await run.claim('work', 'ready')
    const directory = await run.folderOf('work')
    const status = box.git('-C', directory, 'status')
    commitFiles(box, { newer: '' })
    expect((await box.json('update', run.id)).message).toContain(`because a ${operation} is in progress`)
    expect(box.git('-C', directory, 'status')).toBe(status)
    await run.approve('work')
    expect([run.files(), listDeveloperBranches(box)]).toEqual([['newer', 'shared', 'work'], before])
  },
)

test('a conflict that is handed back to a task on the developer’s branch commits nothing there', async ({
  box,
}) => {
  createBranches(box)
  const before = listDeveloperBranches(box)
  const run = await startRun(
    box,
    {},
    { first: 'echo first > shared', stray: 'git switch -q main; echo stray > shared' },
  )
  await run.claim('stray', 'ready')
  await run.approve('first')
  expect(await run.approve('stray')).toMatchObject({ state: 'blocked' })
  expect(read(await run.folderOf('stray'), 'shared')).toMatch(/stray\n={7}\nfirst/)
  expect(listDeveloperBranches(box)).toBe(before)
})

test('an update does not overwrite an ignored file in a worktree', async ({ box }) => {
  box.repository({ '.gitignore': 'results\n' })
  const run = await startRun(box, {}, { work: 'touch a; echo only copy > results' })
  await run.claim('work', 'ready')
  box.write({ results: 'published\n' })
  box.git('add', '--force', 'results')
  box.git('commit', '-m', 'Publish')
  expect((await box.json('update', run.id)).message).toContain('would overwrite results')
  expect(read(await run.folderOf('work'), 'results')).toBe('only copy\n')
})

test('a second update does not settle a binary conflict that no one has looked at', async ({ box }) => {
  box.repository({ image: '\0base' })
  const run = await startRun(box, {}, { work: "printf '\\0work' > image" })
  await run.claim('work', 'ready')
  commitFiles(box, { image: '\0main' })
  for (const _ of [1, 2]) expect(await box.json('update', run.id)).toMatchObject({ outcome: 'sent_to_agent' })
  expect(await run.claim('work', 'blocked')).toMatchObject({ version: 1 })
})

/** A run whose agent answers each prompt by writing files, and never runs git. */
async function startAgentRun(box: Sandbox, flock: object, otherTasks = {}) {
  const toy = ToyAgent.install(box)
  const run = await startRun(box, flock, { ...otherTasks, toy: { agent: 'toy', prompt: 'Begin' } })
  let promptCount = 0
  const answer = async (expectedPrompt: string, files: Record<string, string>) => {
    await expect.poll(() => toy.prompts[promptCount]).toContain(expectedPrompt)
    promptCount += 1
    box.write(files, (await taskOf(box, 'toy')).folder)
    await toy.turn(`Answer ${promptCount}.`)
  }
  return { ...run, toy, answer }
}

test('an update works after a conflict that was resolved by editing only, and again after that', async ({
  box,
}) => {
  box.repository({ shared: 'base\n' })
  const run = await startAgentRun(box, { check: 'true' }, { first: 'echo first > shared' })
  await run.answer('Begin', { shared: 'agent\n' })
  await run.approve('first')
  await run.approve('toy')
  await run.answer('Resolve the conflicts in shared', { shared: 'first, agent\n' })
  await untilClaim(box, 'toy', { version: 2 })
  await run.approve('toy')
  await untilTask(box, 'toy', 'accepted')

  for (const round of ['one', 'two']) {
    commitFiles(box, { shared: `main ${round}\n`, [round]: 'from main\n' })
    expect(await box.json('update', run.id)).toMatchObject({ outcome: 'sent_to_agent' })
    expect(read(await run.folderOf('toy'), 'shared')).toMatch(new RegExp(`={7}\nmain ${round}\n`))
    await run.answer('main has been merged into your worktree', { shared: `all ${round}\n` })
    const { id } = await run.claim('toy', 'ready')
    expect((await box.json('diff', id)).files).toMatchObject([
      {
        path: 'shared',
        patch: expect.stringMatching(new RegExp(`-main ${round}\n->{7} .*\n\\+all ${round}\n`)),
      },
    ])
    await run.approve('toy')
    expect(await box.json('branch', run.id)).toMatchObject({ behind: 0 })
  }
  await box.json('merge', run.id)
  expect(read(box.project, 'shared')).toBe('all two\n')
})

test('a claim that discards the base’s edits in an update shows them as removed', async ({ box }) => {
  box.repository({ text: 'base\n', image: '\0base' })
  const run = await startAgentRun(box, { check: 'true' })
  await run.answer('Begin', { text: 'agent\n', image: '\0agent' })
  await run.approve('toy')
  commitFiles(box, { text: 'main\n', image: '\0main', other: '' })
  await box.json('update', run.id)
  await run.answer('Resolve the conflicts in image, text', { text: 'agent\n' })
  const { id } = await run.claim('toy', 'ready')
  expect((await box.json('diff', id)).files).toMatchObject([
    { path: 'image', status: 'modified' },
    { path: 'text', patch: expect.stringContaining('\n-main\n') },
  ])
  expect(await box.json('check', id, '--base')).toMatchObject({ state: 'passed' })
})

test('a claim with conflict markers stays blocked when its check passes, and when that is run again', async ({
  box,
}) => {
  box.repository()
  const run = await startRun(
    box,
    { check: 'true', approve: 'auto' },
    { work: "printf '<<<<<<< a\\nx\\n=======\\ny\\n>>>>>>> b\\n' > marked" },
  )
  const { id } = await untilClaim(box, 'work', { checks: [{ state: 'passed' }] })
  await box.json('check', id)
  const { steps } = await run.call('claim.trace', { claim: id })
  expect(new Set(steps.map(({ state }) => state))).toEqual(new Set(['open', 'blocked']))
  expect(steps.at(-1).why).toContain('Conflict markers are left in marked')
})

test('a merge that fails its check goes to the agent by an update from its target', async ({ box }) => {
  box.repository()
  box.git('branch', 'release')
  const run = await startAgentRun(box, {
    check: 'test ! -e renamed -o -e adapted || { echo not adapted; exit 1; }',
  })
  await run.answer('Begin', { a: '' })
  await run.approve('toy')
  box.git('switch', 'release')
  commitFiles(box, { renamed: '' })
  expect((await box.flk('merge', run.id, '--into', 'release')).stderr).toContain(
    `flk update ${run.id} --from release`,
  )
  expect(await box.json('update', run.id, '--from', 'release')).toMatchObject({ outcome: 'sent_to_agent' })
  await run.answer('not adapted', { adapted: 'yes\n' })
  const { id } = await run.claim('toy', 'ready')
  expect((await box.json('diff', id)).files).toMatchObject([{ path: 'adapted' }])
  await run.approve('toy')
  await box.json('merge', run.id, '--into', 'release')
  expect(read(join(box.project, 'adapted'))).toBe('yes\n')
})

const listHistoryFiles = (box: Sandbox, branch: string) =>
  [...new Set(box.git('log', '-m', '--format=', '--name-only', branch).split('\n').filter(Boolean))].sort()

test('a file that was committed for an update and removed before approval is in no landed commit', async ({
  box,
}) => {
  box.repository()
  const run = await startRun(box, {}, { work: 'touch own; git add own; git commit -qm Own; touch a key' })
  await run.claim('work', 'ready')
  for (const name of ['newer', 'newest']) {
    commitFiles(box, { [name]: '' })
    await box.json('update', run.id)
  }
  rmSync(join(await run.folderOf('work'), 'key'))
  await run.revise('work', {})
  await run.approve('work')
  expect(listHistoryFiles(box, run.branch)).toEqual(['README.md', 'a', 'newer', 'newest', 'own'])
  expect(box.git('log', '--format=%s', run.branch)).toContain('Own')
})

test('the commits of a rejected claim do not land with the next one', async ({ box }) => {
  box.repository()
  const work = 'if test -e key; then git rm -q key; else touch a key; git add a key; fi; git commit -qm Step'
  const run = await startRun(box, {}, { work })
  await box.json('claim', 'reject', (await run.claim('work', 'ready')).id)
  await box.json('task', 'retry', 'work')
  await run.approve('work')
  expect(listHistoryFiles(box, run.branch)).toEqual(['README.md', 'a'])
})

test('markers from a task’s own merge block its claim, in a file that is hidden from diffs too', async ({
  box,
}) => {
  box.write({ '.gitattributes': 'shared -diff\n' })
  createBranches(box)
  const run = await startRun(box, {}, { work: 'git merge side; git commit -qam Merged' })
  expect((await run.claim('work', 'blocked')).why).toContain('Conflict markers are left in shared')
})
