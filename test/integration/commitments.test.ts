import { expect } from 'vitest'
import { test, type Console } from '../support/panes.ts'
import { Speaker } from '../support/speaker.ts'

const needs = async (flock: Console) =>
  (await flock.call('attention.list')).filter(({ kind }) => kind === 'commitment').map(({ detail }) => detail)
const first = async (flock: Console) => (await flock.call('commitment.list', { all: true }))[0]

test('a missed deadline brings one reminder and then the developer, and its owner is suspected until it exits', async ({
  box,
  flock,
}) => {
  const slow = await Speaker.inPane(box, 'slow')
  await slow.json('commit', 'Answer A.', '--deadline', '50ms', '--recovery', 'remind')
  await expect.poll(() => needs(flock)).toEqual([expect.stringMatching(/slow may be slow or stuck/)])
  expect(await first(flock)).toMatchObject({ state: 'overdue', liveness: 'suspected' })
  expect(await slow.json('inbox')).toMatchObject([
    { sender: 'integrator', text: expect.stringMatching(/Reminder/) },
  ])

  await slow.finish()
  await expect.poll(() => first(flock)).toMatchObject({ liveness: 'dead' })
})

test('a commitment passes to another by its rule or by a handoff, and only its owner completes it', async ({
  box,
  flock,
}) => {
  const [a, b] = await Promise.all([Speaker.inPane(box, 'a'), Speaker.inPane(box, 'b')])
  await a.json(
    'commit',
    'Find a source.',
    '--deadline',
    '50ms',
    '--recovery',
    'reassign',
    '--reassign-to',
    'b',
  )
  await expect.poll(() => first(flock)).toMatchObject({ owner: { name: 'b' } })
  expect(await a.flk('commitment', 'done', 'k1')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/belongs to b/),
  })

  await b.json('handoff', 'a', '{"found": "S2"}', '--commitment', 'k1')
  expect(await a.json('inbox')).toMatchObject([{ kind: 'handoff', body: { payload: { found: 'S2' } } }])
  expect(await a.json('commitment', 'done', 'k1')).toMatchObject({ state: 'satisfied' })
  expect((await flock.call('protocol.metrics')).recovery_time.value).toBeGreaterThan(0)
})

test('a paused owner is held, and a deadlock is shown by name until a link is broken', async ({
  box,
  flock,
}) => {
  const [drafter, reviewer] = await Promise.all([
    Speaker.inPane(box, 'drafter'),
    Speaker.inPane(box, 'critic', 'reviewer'),
  ])
  await drafter.json('commit', 'Revise.', '--waits-for', 'critic')
  await flock.call('pane.pause', { pane: 'drafter' })
  expect(await first(flock)).toMatchObject({ state: 'held', due_at: null })
  await flock.call('pane.resume', { pane: 'drafter' })
  expect(await first(flock)).toMatchObject({ state: 'active' })

  await reviewer.json('commit', 'Review.', '--waits-for', 'drafter')
  expect(await needs(flock)).toContainEqual(
    expect.stringMatching(/drafter → critic → drafter.*flk commitment cancel k1/),
  )
  await box.json('commitment', 'cancel', 'k1')
  expect(await needs(flock)).toEqual([])
  expect((await flock.call('protocol.metrics')).deadlock_rate.value).toBe(1)
})
