import { expect, test } from 'vitest'
import { Stage } from './stage.ts'

const requestChanges = (stage: Stage, sender = 'operator') =>
  stage.say(sender, 'critique', {
    severity: 'major',
    text: 'Round it.',
    comments: [],
    ends_on_approval: true,
  })

test.each(['manual', 'auto'])(
  'with approve = %s, a revision commits on approval alone, and not before',
  (approve) => {
    const stage = new Stage({ check: 'npm test', approve })
    stage.check('passed')
    requestChanges(stage)
    expect(stage.decide('approve').why).toMatch(/is blocked/)
    stage.propose('8b01')
    expect(stage.decide('approve').why).toMatch(/is open/)
    stage.check('passed')
    expect(stage.row).toMatchObject({
      state: 'ready',
      needs_you: true,
      why: expect.stringContaining('Round it.'),
    })
    expect(stage.commits()).toBe(false)
    stage.decide('approve')
    expect(stage.row).toMatchObject({ votes: [], critiques: [{ ended: { how: 'approved' } }] })
    expect(stage.commits()).toBe(true)
  },
)

test("a failed check, another sender's critique and a missing quorum each still stop the revision", () => {
  const stage = new Stage({ check: 'npm test', quorum: ['reviewer'] }).reviewers('critic')
  const critique = stage.critique('critic')
  requestChanges(stage)
  stage.propose('8b01')
  stage.check('passed')
  expect(stage.decide('approve').why).toMatch(/critic asked for changes/)
  stage.say('operator', 'decide', { decision: 'dismiss', critique, reason: 'Fixed.' })
  expect(stage.decide('approve').why).toMatch(/0 of 1 independent verifications/)
  stage.vote('critic', 'verified')
  stage.check('failed')
  expect(stage.decide('approve').why).toMatch(/is blocked.*It failed/)
})

test('only the operator may send a critique that an approval ends', () => {
  expect(requestChanges(new Stage().reviewers('critic'), 'critic')).toMatchObject({ cause: 'role' })
})

test('a request that was journalled without `ends_on_approval` blocks the revision until a vote', () => {
  const stage = new Stage()
  stage.critique('operator')
  stage.propose('8b01')
  expect(stage.state).toBe('blocked')
  stage.vote('operator', 'verified')
  expect(stage.state).toBe('ready')
})
