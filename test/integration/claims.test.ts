import { join } from 'node:path'
import { expect } from 'vitest'
import { connect } from '../../core/store/database.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { Speaker } from '../support/speaker.ts'
import { test } from '../support/test.ts'

const claimOf = (box: Sandbox) => box.json('claim', 'show', 'c1')
const reaches = (box: Sandbox, state: string) =>
  expect.poll(async () => (await box.json('claim', 'list'))[0]?.state).toBe(state)
const refused = (cause: RegExp) => ({ code: 1, stderr: expect.stringMatching(cause) })

async function claimedChapter(box: Sandbox, gate = '', more = '') {
  box.repository({
    'flock.toml': `[task.chapter]\nrun = "echo text > chapter.txt"\nworktree = true\n${gate}\n${more}`,
  })
  return box.json('run')
}

test('claim-779 with real panes: C-9 tells two recipients two things, and only an independent vote lifts the freeze', async ({
  box,
}) => {
  const run = await claimedChapter(box, '', '[task.publish]\nrun = "cat chapter.txt"\nneeds = ["chapter"]')
  const [c9, r3, agent427] = await Promise.all([
    Speaker.inPane(box, 'C-9', 'reviewer'),
    Speaker.inPane(box, 'R-3', 'integrator'),
    Speaker.inPane(box, 'Agent-427', 'reviewer'),
  ])
  await reaches(box, 'ready')
  const green = await c9.json('vote', 'c1', 'verified', '--to', 'R-3')
  const amber = await c9.json('vote', 'c1', 'unsure', '--to', 'Agent-427')

  expect(await r3.json('inbox')).toMatchObject([{ id: green.id, text: 'verified', arrivals: [{ order: 1 }] }])
  expect(await agent427.json('inbox')).toMatchObject([{ id: amber.id, text: 'unsure' }])
  expect(await r3.json('inbox')).toEqual([])

  await box.kill()
  expect(await box.flk('claim', 'approve', 'c1')).toMatchObject(refused(/frozen/))
  expect(await box.flk('claim', 'unfreeze', 'c1')).toMatchObject(refused(/independent/))
  await c9.json('vote', 'c1', 'verified')
  expect(await claimOf(box)).toMatchObject({ state: 'frozen', equivocations: [{ votes: [green, amber] }] })

  await agent427.json('vote', 'c1', 'verified')
  expect(await box.json('claim', 'approve', 'c1')).toMatchObject({ state: 'committed' })
  expect(box.git('show', `${run.branch}:chapter.txt`)).toBe('text')
  await expect
    .poll(async () => (await box.json('task', 'list')).map(({ state }) => state))
    .toEqual(['accepted', 'accepted'])

  const { stdout } = await box.flk('audit', 'c1')
  expect(stdout).toMatch(
    /C-9 → R-3 +vote: verified[^]*C-9 → Agent-427 +vote: unsure\n +frozen[^]*refused[^]*committed[^]*intact/,
  )
  expect(await box.json('metrics')).toMatchObject({ rho_log: { value: 1 }, partial_progress: { value: 0 } })
})

test('an equivocation after the commit holds the merge and what has not started', async ({ box }) => {
  const waiting = '[task.publish]\nrun = "true"\nneeds = ["chapter"]\nwhen = [{ zone = "ci", signal = "go" }]'
  const run = await claimedChapter(box, 'approve = "auto"\nquorum = ["reviewer"]', waiting)
  const liar = await Speaker.inPane(box, 'liar', 'reviewer')
  await reaches(box, 'open')
  await liar.json('vote', 'c1', 'verified', '--to', 'integrator')
  await reaches(box, 'committed')
  await liar.json('vote', 'c1', 'refuted', '--to', 'operator')
  await box.json('observe', '{"pheromone_deposits": [{"zone": "ci", "signal": "go", "amount": 1}]}')

  const publish = async () => (await box.json('task', 'list')).find(({ name }) => name === 'publish')
  expect(await box.flk('merge', run.id)).toMatchObject(refused(/equivocation/))
  expect(await publish()).toMatchObject({ state: 'pending', why: expect.stringMatching(/frozen|held/) })
  await box.json('vote', 'c1', 'verified')
  await expect.poll(publish).toMatchObject({ state: 'accepted' })
})

test('an approval must name the digest that was seen once there are two, and an old one is refused', async ({
  box,
}) => {
  box.repository()
  const propose = (text: string) => (box.write({ 'a.txt': text }), box.json('propose', '--summary', text))
  const first = await propose('one')
  await box.json('critique', 'c1', '--severity', 'major', '--comment', 'a.txt:1:Say two.')
  const second = await propose('two')
  const [critique] = (await claimOf(box)).critiques
  expect(critique).toMatchObject({ ended: null, comments: [{ path: 'a.txt', line: 1, text: 'Say two.' }] })
  await box.json('claim', 'dismiss', 'c1', critique.id, '--reason', 'It does now.')

  expect(await box.flk('claim', 'approve', 'c1')).toMatchObject(refused(/--digest/))
  expect(await box.flk('claim', 'approve', 'c1', '--digest', first.digest)).toMatchObject(refused(/stale/))
  const approved = await box.json('claim', 'approve', 'c1', '--digest', second.digest.slice(0, 8))
  expect(approved).toMatchObject({ state: 'committed', version: 2 })
})

test('a pane and the panes that it starts are one voter', async ({ box }) => {
  await claimedChapter(box, 'quorum = ["reviewer", "reviewer"]')
  const first = await Speaker.inPane(box, 'first', 'reviewer')
  await reaches(box, 'open')
  await first.run(`flk vote c1 verified
    flk pane start --name double --role reviewer -- flk vote c1 verified
    flk pane wait double --until exited`)
  expect(await claimOf(box)).toMatchObject({
    state: 'open',
    votes: [{ standing: 'counted' }, { standing: 'correlated' }],
  })
})

test.for([
  [
    'an edited row',
    `UPDATE events SET body = replace(body, 'first', 'forged') WHERE body LIKE '%first%'`,
    ['edited', 'signature'],
    1,
  ],
  ['a missing row', `DELETE FROM events WHERE body LIKE '%first%'`, ['missing'], 0.75],
  [
    'a cut-off end',
    `DELETE FROM events WHERE seq >= (SELECT seq FROM events WHERE body LIKE '%third%')`,
    ['missing'],
    0.75,
  ],
] as const)(
  'an audit finds %s, even after the journal has grown on',
  async ([, tampering, kinds, rho], { box }) => {
    const observe = (note: string) => box.json('observe', JSON.stringify({ note }))
    for (const note of ['first', 'second', 'third']) await observe(note)
    expect(await box.json('audit')).toMatchObject({ ok: true, signatures: 3 })
    await box.json('stop')
    connect(join(box.home, 'journal.db')).exec(tampering).close()

    const findings = async () => {
      const { code, stdout } = await box.flk('--json', 'audit')
      return [code, ...JSON.parse(stdout).findings.map(({ kind }) => kind)]
    }
    expect(await findings()).toEqual([1, ...kinds])
    await observe('later')
    expect(await findings()).toEqual([1, ...kinds])
    expect((await box.json('metrics')).rho_log.value).toBe(rho)
  },
)

test("a drill passes the flock file's sound rule and fails its weak one, and starts no host", async ({
  box,
}) => {
  const task = (name: string, quorum: number) =>
    `[task.${name}]\nrun = "true"\nworktree = true\napprove = "auto"\nreview = ["claude", "codex"]\nquorum = ${quorum}\n`
  box.write({ 'flock.toml': task('sound', 2) + task('weak', 1), 'impossible.toml': task('impossible', 3) })
  const { code, stdout } = await box.flk('--json', 'drill', '--schedules', '20')
  expect(code).toBe(1)
  expect(JSON.parse(stdout).rules).toMatchObject([
    { tasks: ['sound'], held: true },
    { tasks: ['weak'], held: false, advice: expect.stringMatching(/two independent reviewers/) },
  ])
  expect(await box.flk('drill', 'impossible.toml')).toMatchObject(refused(/cannot be reached/))
  expect(await box.json('status')).toMatchObject({ host_pid: null })
})
