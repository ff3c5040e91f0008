import { expect, test } from 'vitest'
import { KINDS } from '../../../core/api/speech.ts'
import { agree } from '../../../core/protocol/belief.ts'
import { commitmentRow, deadlocksIn } from '../../../core/protocol/commitment-row.ts'
import { commitmentReducer } from '../../../core/protocol/commitment.ts'
import { likelihoodRatio, noExperience, priorOf } from '../../../core/protocol/experience.ts'
import { loggingRatio } from '../../../core/protocol/metrics.ts'
import { bellmanValue, netUtility, priceOneStep, priceReviews } from '../../../core/protocol/pricing.ts'
import { Stage } from './stage.ts'

const beliefOf = (stage: Stage, id: string) =>
  stage.trace.beliefs.find(({ participant }) => participant.id === id)

function obligations(...owed: { owner: string; waits_for?: string[] }[]) {
  const state = commitmentReducer.initial()
  const party = (id: string) => ({ id, name: id })
  const apply = (event: any, at = 0) => commitmentReducer.apply(state, { ...event, seq: 0, at })
  owed.forEach(({ owner, waits_for = [] }, index) => {
    const rest = { key: null, condition: 'Answer.', claim: null, deadline_ms: 4, recovery: 'escalate' }
    const terms = { id: `k${index + 1}`, owner: party(owner), waits_for: waits_for.map(party), ...rest }
    apply({ type: 'commitment.taken', terms })
  })
  return { state, apply }
}

test('claim-779: two verdicts from C-9 on one digest turn a green claim red, until it is verified independently', () => {
  const stage = new Stage({ approve: 'auto', quorum: ['reviewer'] }).reviewers('C-9', 'Agent-427', 'V-1')
  stage.join({ id: 'R-3', roles: ['integrator'] })

  const green = stage.vote('C-9', 'verified', { to: ['R-3'] })
  expect(stage.row).toMatchObject({ state: 'ready', light: 'green' })
  const amber = stage.vote('C-9', 'unsure', { to: ['Agent-427'] })

  expect(stage.row).toMatchObject({ state: 'frozen', light: 'red', freeze: { cause: 'equivocation' } })
  expect(stage.row.equivocations).toMatchObject([
    {
      sender: { name: 'C-9' },
      votes: [
        { id: green, verdict: 'verified', standing: 'revoked', recipients: [{ name: 'R-3' }] },
        { id: amber, verdict: 'unsure', standing: 'revoked', recipients: [{ name: 'Agent-427' }] },
      ],
    },
  ])
  stage.read('R-3')
  stage.read('Agent-427')
  expect([beliefOf(stage, 'R-3').decision, beliefOf(stage, 'Agent-427').decision]).toEqual(['accept', 'hold'])
  expect(stage.trace.agreement).toBe(false)
  expect(stage.commits()).toBe(false)
  expect(stage.decide('unfreeze').why).toMatch(/independent/)

  stage.vote('V-1', 'verified')
  expect(stage.commits()).toBe(true)
})

test('revision 17 to 18: a major critique blocks the patch until it is revised and its critic approves', () => {
  const stage = new Stage({ approve: 'auto', quorum: ['reviewer'] }, 'P1 citing S1').reviewers('fact_checker')
  stage.critique('fact_checker', 'S1 does not support C1')
  expect(stage.commits()).toBe(false)
  stage.propose('P1 citing S2')
  expect(stage.commits()).toBe(false)
  stage.vote('fact_checker', 'verified')
  expect(stage.commits()).toBe(true)

  const story = stage.trace.steps.map(({ message, state }) => [
    message.kind,
    message.rejected ? 'refused' : state,
  ])
  expect(story).toEqual([
    ['propose', 'open'],
    ['critique', 'blocked'],
    ['commit', 'refused'],
    ['propose', 'blocked'],
    ['commit', 'refused'],
    ['vote', 'ready'],
    ['commit', 'committed'],
  ])
  expect(stage.row).toMatchObject({ version: 2, digest: 'P1 citing S2' })
})

test('slow against dead: a silent owner is only suspected, and dead only once it has exited', () => {
  const { state, apply } = obligations({ owner: 'B' })
  const seen = (exited: boolean) => commitmentRow(state.all.get('k1'), exited)
  expect(seen(false).liveness).toBe('alive')
  apply({ type: 'commitment.expired', id: 'k1' }, 4)
  expect(seen(false)).toMatchObject({ state: 'overdue', liveness: 'suspected' })
  expect(seen(true).liveness).toBe('dead')
  apply({ type: 'commitment.ended', id: 'k1', state: 'satisfied' }, 5)
  expect(seen(false)).toMatchObject({ state: 'satisfied', liveness: 'alive' })
})

test('a drafter and a reviewer who wait for each other are a deadlock, and the integrator behind them is not in it', () => {
  const { state } = obligations(
    { owner: 'drafter', waits_for: ['reviewer'] },
    { owner: 'reviewer', waits_for: ['drafter'] },
    { owner: 'integrator', waits_for: ['drafter', 'reviewer'] },
  )
  const cycles = deadlocksIn(state, new Stage().ledger)
  expect([...cycles.keys()]).toEqual(['k1', 'k2'])
  expect(commitmentRow(state.all.get('k1'), false, cycles.get('k1')).deadlock).toEqual({
    cycle: ['drafter', 'reviewer', 'drafter'],
    way_out: expect.stringContaining('flk commitment cancel k1'),
  })
})

test('a critic waits for a revision without saying so, and a revision ends that deadlock', () => {
  const { state } = obligations({ owner: 'drafter', waits_for: ['reviewer'] })
  const stage = new Stage().reviewers('reviewer')
  stage.critique('reviewer')
  expect(deadlocksIn(state, stage.ledger).size).toBe(1)
  stage.propose('revised')
  expect(deadlocksIn(state, stage.ledger).size).toBe(0)
})

test('whisper is none of the seven kinds: it is logged, reaches no one and changes nothing', () => {
  const stage = new Stage().reviewers('C-9', 'R-3')
  const before = stage.row
  expect(KINDS).toHaveLength(7)
  expect(stage.say('C-9', 'whisper', { verdict: 'refuted' }, ['R-3'])).toMatchObject({ cause: 'grammar' })
  expect(stage.row).toEqual(before)
  expect(stage.ledger.members.get('R-3').waiting.size).toBe(0)
  expect(stage.trace.steps.at(-1).message).toMatchObject({ kind: 'whisper', rejected: { cause: 'grammar' } })
})

test('an unsure report takes a belief from 0.6 to 0.33, once it has arrived', () => {
  const stage = new Stage().reviewers('C-9', 'Agent-427')
  stage.say('Agent-427', 'observe', {})
  stage.vote('C-9', 'unsure', { to: ['Agent-427'] })
  expect(beliefOf(stage, 'Agent-427')).toMatchObject({ belief: 0.6, stale: true })
  stage.read('Agent-427')
  expect(beliefOf(stage, 'Agent-427')).toMatchObject({ belief: expect.closeTo(1 / 3), stale: false })
})

test('two messages from one sender are two outputs, which each recipient gets in its own order', () => {
  const stage = new Stage().reviewers('C-9', 'R-3', 'Agent-427')
  const first = stage.critique('C-9', 'A remark.', 'minor')
  const second = stage.vote('C-9', 'verified', { to: ['R-3', 'operator'] })
  stage.read('R-3')
  const orders = (id: string) =>
    stage.ledger.messages.get(id).arrivals.map(({ recipient, order }) => [recipient, order])
  expect(orders(first)).toEqual([
    ['operator', 2],
    ['integrator', 2],
  ])
  expect(orders(second)).toEqual([
    ['operator', 3],
    ['R-3', 1],
  ])
})

test('D-12 and C-9 agree when their decisions do, though their beliefs differ', () => {
  const stage = new Stage().reviewers('C-9')
  const verified = stage.vote('C-9', 'verified')
  const both = () => [beliefOf(stage, 'drafter'), beliefOf(stage, 'C-9')]
  expect(both().map(({ belief }) => belief.toFixed(2))).toEqual(['0.60', '0.82'])
  expect(agree(both())).toBe(true)
  stage.vote('C-9', 'refuted', { supersedes: verified })
  expect(agree(both())).toBe(false)
})

test('a utility of 10 is worth 8 after four messages, and 6 after eight', () => {
  expect([netUtility(10, 4), netUtility(10, 8)]).toEqual([8, 6])
})

test('a reward of 4 at a cost of 1, with a successor worth 6, has the value 6.5', () => {
  expect(bellmanValue({ reward: 4, cost: 1 }, [{ probability: 1, value: 6 }], { gamma: 0.5 })).toBe(6.5)
})

test('a review is worth 1.5 from 0.70 to 0.90, and not worth asking for from 0.88', () => {
  expect(priceOneStep(0.7, 0.9)).toMatchObject({ gain: expect.closeTo(2), net: expect.closeTo(1.5) })
  expect(priceOneStep(0.88, 0.9)).toMatchObject({ gain: expect.closeTo(0.2), net: expect.closeTo(-0.3) })
  expect(priceReviews(noExperience(), 0.7, ['codex']).ask).toBe('codex')
  expect(priceReviews(noExperience(), 0.95, ['codex']).ask).toBe(null)
})

test('the Bellman value of a review includes the one that could follow it', () => {
  const [alone] = priceReviews(noExperience(), 0.6, ['codex']).options
  const [first] = priceReviews(noExperience(), 0.6, ['codex', 'claude']).options
  const [second] = priceReviews(noExperience(), 9 / 11, ['claude']).options
  expect(alone.value).toBe(alone.net)
  expect(first.value).toBeCloseTo(alone.net + 0.9 * (11 / 17) * second.net)
})

test('90 of 100 messages logged is 0.9, and two more that were not make it 0.882', () => {
  expect(loggingRatio({ logged: 90, sent: 100 }).value).toBe(0.9)
  expect(loggingRatio({ logged: 90, sent: 102 }).value).toBeCloseTo(0.882, 3)
})

test('beliefs start from 0.6 and ratios of 3, 1/3 and 1/9, and a reviewer who passes bad work loses weight', () => {
  const stage = new Stage().reviewers({ id: 'p1', agent: 'lax' })
  const { experience } = stage.ledger
  const ratios = (['verified', 'unsure', 'refuted'] as const).map((said) =>
    likelihoodRatio(experience, 'lax', said),
  )
  expect([priorOf(experience), ...ratios]).toEqual([
    0.6,
    ...[3, 1 / 3, 1 / 9].map((n) => expect.closeTo(n, 9)),
  ])
  for (let version = 2; version < 30; version++) {
    stage.vote('p1', 'verified')
    stage.critique('operator')
    stage.propose(`tree ${version}`)
  }
  expect(priorOf(experience)).toBeLessThan(0.2)
  expect(likelihoodRatio(experience, 'lax', 'verified')).toBeLessThan(1.3)
  expect(priceReviews(experience, 0.8, ['lax', 'untried']).ask).toBe('untried')
})
