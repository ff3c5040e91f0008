import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { AFTER_LIMIT } from '../../core/plugins/review.ts'
import { startRun as startBranchRun } from '../support/landing.ts'
import { lockDatabase } from '../support/locks.ts'
import { Console } from '../support/panes.ts'
import { gate, note, open, startRun, untilClaim, untilTask } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test as base } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const test = base.extend<{ flock: Console }>({
  flock: async ({ box }, provide) => {
    box.env.PATH = `${box.root}/bin:${box.env.PATH}`
    await provide(await new Console(box).connect())
  },
})

/** Adds reviewers that are shell scripts. `$claim` is the claim that the prompt names. */
function reviewers(box: Sandbox, scripts: Record<string, string>, mcp = true) {
  for (const [name, script] of Object.entries(scripts)) {
    const start = `#!/bin/sh\nclaim=$(printf %s "$1" | sed -n '1s/^Review claim \\(c[0-9]*\\).*/\\1/p')\n`
    box.write({ [`bin/${name}.sh`]: start + script }, box.root)
    const manifest = `label = "${name}"\nprograms = ["${name}.sh"]\n[launch]\nprompt = ["{prompt}"]\nmcp = ${mcp}\n`
    box.write({ [`agents/${name}.toml`]: manifest }, box.home)
  }
}

const task = (terms: string, name = 'work') =>
  `[task.${name}]\nrun = "echo draft > ${name}.txt"\nworktree = true\napprove = "auto"\n${terms}\n`
const reviewPanes = async (flock: Console) =>
  (await flock.call('pane.list', { all: true })).filter(({ purpose }) => purpose === 'review')
const needs = async (flock: Console) =>
  (await flock.call('attention.list')).map(({ title, detail }) => `${title}: ${detail}`)
const VERIFY = 'flk vote $claim verified; exec sleep 1000'

test('reviewers see the claimed tree in checkouts of their own, at most three at once, and leave when done', async ({
  box,
  flock,
}) => {
  const careful = `until [ -e ${box.root}/go ]; do sleep 0.1; done; grep -q draft *.txt && ${VERIFY}`
  reviewers(box, { one: careful, two: careful })
  box.repository({
    'flock.toml': task('review = ["one", "two"]', 'a') + task('review = ["one", "two"]', 'b'),
  })
  const run = box.flk('run', '--wait')
  await expect
    .poll(async () => [(await flock.call('claim.list')).length, (await reviewPanes(flock)).length])
    .toEqual([2, 3])
  await expect
    .poll(async () => (await flock.call('commitment.list')).filter(({ claim }) => claim))
    .toHaveLength(3)
  box.write({ go: '' }, box.root)

  expect((await run).code).toBe(0)
  await expect
    .poll(async () => (await reviewPanes(flock)).map(({ closed }) => closed))
    .toEqual(Array(4).fill(true))
  expect(new Set((await reviewPanes(flock)).map(({ cwd }) => cwd)).size).toBe(4)
})

test('a reviewer that exits with no verdict is tried twice, approves nothing, and can be asked again', async ({
  box,
  flock,
}) => {
  reviewers(box, { flaky: `[ -e ${box.root}/mended ] || exit 3; ${VERIFY}` })
  box.repository({ 'flock.toml': task('review = ["flaky"]') })
  await box.json('run')
  await expect
    .poll(() => needs(flock))
    .toContainEqual(expect.stringMatching(/flaky did not review c1: It exited with code 3/))
  expect(await reviewPanes(flock)).toHaveLength(2)
  expect(await box.json('claim', 'show', 'c1')).toMatchObject({ state: 'open' })

  box.write({ mended: '' }, box.root)
  await box.json('claim', 'review', 'c1')
  await expect.poll(() => flock.call('claim.list')).toMatchObject([{ state: 'committed' }])
})

test('a reviewer that meets a rate limit keeps its attempt, and is told to go on when that lifts', async ({
  box,
  flock,
}) => {
  const toy = ToyAgent.install(box)
  const manifest = readFileSync(`${box.home}/agents/toy.toml`, 'utf8')
  box.write({ 'agents/toy.toml': `${manifest}\n[launch]\nmcp = true\n` }, box.home)
  box.repository({ 'flock.toml': task('review = ["toy"]') })
  await box.json('run')
  await expect.poll(() => reviewPanes(flock)).toMatchObject([{ state: 'working' }])
  const commitments = async () => (await flock.call('commitment.list')).filter(({ claim }) => claim)

  await toy.set({ busy: false, line: '! Rate limit reached. Try again in 1 hour' })
  await expect.poll(commitments).toMatchObject([{ state: 'held' }])
  expect(toy.prompts).toHaveLength(1)

  await toy.set({ busy: true, line: 'Trying again.' })
  await expect.poll(commitments).toMatchObject([{ state: 'active' }])
  await toy.set({ busy: false, line: '! Rate limit reached. Try again in 1 second' })
  await expect.poll(() => toy.prompts.slice(1)).toEqual([AFTER_LIMIT])
  await expect.poll(commitments).toMatchObject([{ state: 'active' }])
  expect(await reviewPanes(flock)).toMatchObject([{ state: 'working' }])
})

test('silence becomes approval under a timeout rule, and the claim says so', async ({ box, flock }) => {
  reviewers(box, { mute: 'exec sleep 1000' })
  box.repository({ 'flock.toml': task('review = ["mute"]\nreview_timeout = "200ms"') })
  expect((await box.flk('run', '--wait')).code).toBe(0)
  expect(await flock.call('claim.list')).toMatchObject([
    { quorum: { seats: [{ name: 'mute', timed_out: true }] } },
  ])
})

test('after a passed check one optional review is worth its price, and a second is not', async ({
  box,
  flock,
}) => {
  reviewers(box, { one: VERIFY, two: VERIFY })
  box.repository({ 'flock.toml': task('check = "true"\noptional_review = ["one", "two"]') })
  expect((await box.flk('run', '--wait')).code).toBe(0)
  expect(await reviewPanes(flock)).toMatchObject([{ agent: 'one' }])
  const { stdout } = await box.flk('claim', 'show', 'c1')
  expect(stdout).toContain('one: asked. Chance 0.82 → 0.95, gain 1.28 − 0.5 × 1 = 0.78')
  expect(stdout).toContain('two: not asked. Chance 0.93 → 0.98, gain 0.49 − 0.5 × 1 = -0.01')
})

test('a review outlives its host, and starts again after a stop', async ({ box, flock }) => {
  reviewers(box, { patient: `until [ -e ${box.root}/go ]; do sleep 0.1; done; ${VERIFY}` })
  box.repository({ 'flock.toml': task('review = ["patient"]') })
  await box.json('run')
  await expect.poll(() => reviewPanes(flock)).toHaveLength(1)
  await box.kill()
  expect(await reviewPanes(await flock.connect())).toHaveLength(1)
  await box.json('stop')
  box.write({ go: '' }, box.root)
  await flock.connect()
  await expect.poll(() => flock.call('claim.list')).toMatchObject([{ state: 'committed' }])
  expect(await reviewPanes(flock)).toHaveLength(2)
})

test('an agent with no way to vote is refused as a reviewer before anything starts', async ({ box }) => {
  reviewers(box, { dumb: VERIFY }, false)
  box.repository({ 'flock.toml': task('review = ["dumb"]') })
  expect(await box.flk('run')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/flock.toml:5: .*cannot review/),
  })
  expect(await box.json('task', 'list')).toEqual([])
})

test('a reviewer waits until its claim is on disk, since a crash would give the id to another', async ({
  box,
  flock,
}) => {
  reviewers(box, { one: VERIFY })
  box.repository()
  await startRun(box, task('review = ["one"]').replace('echo', `${gate('go')}; echo`))
  await untilTask(box, 'work', { pane: expect.any(String) })
  const unlock = lockDatabase(box, 'journal.db')
  open(box, 'go')
  const { id, run } = await untilClaim(box, 'work', 'open')
  await expect.poll(() => box.git('worktree', 'list')).toContain(`${run}/${id}@one`)
  // The refusal comes after five seconds, in which the reviewer could have started.
  expect((await box.flk('slot', 'set', 'note', '1')).stderr).toContain('database is locked')
  expect(await reviewPanes(flock)).toEqual([])
  unlock()
  await untilClaim(box, 'work', 'committed')
})

test('a review waits for a pane that cannot start yet', async ({ box, flock }) => {
  reviewers(box, { one: VERIFY })
  box.repository()
  await startRun(box, task('review = ["one"]').replace('echo', `${gate('go')}; echo`))
  await untilTask(box, 'work', { pane: expect.any(String) })
  const unlock = lockDatabase(box, 'recordings.db')
  open(box, 'go')
  await expect.poll(() => needs(flock)).toContainEqual(expect.stringContaining('No pane can start'))
  expect(await needs(flock)).not.toContainEqual(expect.stringContaining('did not review'))
  unlock()
  await untilClaim(box, 'work', 'committed')
})

test('a reviewer is given the goal of a task whose run has left the list of recent runs', async ({
  box,
  flock,
}) => {
  reviewers(box, { one: `printf %s "$1" > ${box.env.HOME}/prompt; ${VERIFY}` })
  box.repository()
  const old = await startBranchRun(box, {}, { work: { run: 'echo draft > work.txt', review: ['one'] } })
  await old.occupy('work')
  await old.approve('work')
  box.write({ 'flock.toml': '[task.filler]\nrun = "true"\n' })
  for (let count = 0; count < 20; count++) await box.json('run')
  await expect.poll(async () => (await box.json('runs')).map(({ id }) => id)).not.toContain(old.id)
  rmSync(join(box.env.HOME, 'prompt'))

  await old.revise('work', { 'work.txt': 'revised' })

  await expect.poll(() => note(box, 'prompt')).toContain('The task was: "echo draft > work.txt"')
})
