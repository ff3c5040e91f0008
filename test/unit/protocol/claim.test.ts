import { describe, expect, test } from 'vitest'
import { feedbackOn } from '../../../core/protocol/feedback.ts'
import { checkGate } from '../../../core/protocol/quorum.ts'
import { Stage } from './stage.ts'

const agent = (name: string, more: object = {}) => ({ id: name, agent: name, model: 'one', ...more })
const standings = (stage: Stage) => stage.row.votes.map(({ standing }) => standing)

describe('the default gate', () => {
  test('a claim is not ready while its check runs, and does not commit until it is approved', () => {
    const stage = new Stage({ check: 'npm test' })
    stage.check('running')
    expect(stage.decide('approve').why).toMatch(/is open.*check is running/)
    stage.check('passed')
    expect(stage.row).toMatchObject({ state: 'ready', needs_you: true })
    expect(stage.commits()).toBe(false)
    stage.decide('approve')
    expect(stage.commits()).toBe(true)
  })

  test('a claim with no check says so', () => {
    expect(new Stage().row.why).toMatch(/no check/)
  })

  test('a failed check blocks, goes back with its output, and is superseded by a rerun', () => {
    const stage = new Stage({ check: 'npm test' })
    stage.check('failed', { output: 'expected 2, got 3' })
    expect(stage.state).toBe('blocked')
    expect(feedbackOn(stage.claim)).toMatchObject({
      text: expect.stringContaining('got 3'),
      from_operator: false,
    })
    stage.check('running')
    expect(stage.state).toBe('open')
    expect(feedbackOn(stage.claim)).toBeUndefined()
  })

  test('the developer can waive a failed check, for that version alone', () => {
    const stage = new Stage({ check: 'npm test' })
    stage.decide('dismiss', { critique: stage.check('failed'), reason: 'It fails on the base too.' })
    expect(stage.state).toBe('ready')
    stage.propose('next')
    expect(stage.state).toBe('open')
  })

  test('a new digest makes votes and the approval stale, and refuses those still on their way', () => {
    const stage = new Stage({ review: ['codex'] }).reviewers(agent('codex'))
    stage.vote('codex', 'verified')
    stage.decide('approve')
    const late = stage.compose('operator', { kind: 'decide', body: { decision: 'approve' } })
    stage.propose('next')
    expect(stage.row).toMatchObject({ state: 'open', approved: false, votes: [{ standing: 'stale' }] })
    stage.vote('codex', 'verified')
    expect(stage.deliver(late)).toMatchObject({ cause: 'stale' })
    expect(stage.commits()).toBe(false)
  })

  test('a message that is delivered twice takes effect once, even out of order', () => {
    const stage = new Stage()
    const [freeze, unfreeze] = (['freeze', 'unfreeze'] as const).map((decision) =>
      stage.compose('operator', { kind: 'decide', body: { decision } }),
    )
    stage.decide('approve')
    const outcomes = [freeze, unfreeze, freeze].map((envelope) => stage.deliver(envelope))
    expect(outcomes).toEqual(['admitted', 'admitted', 'repeated'])
    expect(stage.state).toBe('ready')
  })

  test('an automatic gate waits while the author revises', () => {
    const stage = new Stage({ check: 'true', approve: 'auto' })
    stage.check('passed')
    stage.say('integrator', 'observe', { revising: true })
    expect(stage.commits()).toBe(false)
    stage.say('integrator', 'observe', { revising: false })
    expect(stage.commits()).toBe(true)
  })

  test('a rejected claim takes no more messages', () => {
    const stage = new Stage()
    stage.decide('reject', { reason: 'Not wanted.' })
    expect([stage.decide('approve').cause, stage.propose('next').cause]).toEqual(['state', 'state'])
    expect(stage.row).toMatchObject({ state: 'rejected', why: 'You rejected it: Not wanted.' })
  })
})

describe('role guards', () => {
  test.each([
    ['drafter', 'vote', { verdict: 'verified' }],
    ['drafter', 'critique', { severity: 'major', text: 'No.' }],
    ['drafter', 'observe', { revising: true }],
    ['reviewer', 'decide', { decision: 'approve' }],
    ['reviewer', 'vote', { verdict: 'verified', check: { command: 'true', state: 'passed' } }],
    ['router', 'decide', { decision: 'approve' }],
    ['router', 'commit', { act: 'land', commit: 'abc', branch: null }],
    ['integrator', 'decide', { decision: 'unfreeze' }],
    ['check pane', 'vote', { verdict: 'verified' }],
  ])('a %s may not %s %j', (sender, kind, body) => {
    const stage = new Stage().reviewers(
      'reviewer',
      { id: 'router', roles: ['integrator'] },
      { id: 'check pane', roles: [] },
    )
    expect(stage.say(sender, kind, body)).toMatchObject({ cause: 'role' })
  })

  test('a reviewer may not propose, nor speak of a claim that it was not given', () => {
    const stage = new Stage().reviewers('a', { id: 'b', assigned: { claim: 'c2', version: 1 } })
    expect([stage.propose('mine', 'a').cause, stage.vote('b', 'verified').cause]).toEqual(['role', 'role'])
  })
})

describe('a reviewer that Flock started', () => {
  test('cannot vouch for a later version than the one it was given', () => {
    const stage = new Stage().reviewers({ id: 'a', assigned: { claim: 'c1', version: 1 } })
    stage.propose('next')
    expect(stage.vote('a', 'verified').why).toMatch(/version 1 of c1, and nothing else/)
  })
})

describe('a looping agent', () => {
  test('can repeat a vote ten times, and is still caught if it then contradicts it', () => {
    const stage = new Stage().reviewers('a')
    for (let sent = 0; sent < 10; sent++) stage.vote('a', 'verified')
    expect(stage.vote('a', 'verified').why).toMatch(/Once is enough/)
    stage.vote('a', 'refuted')
    expect(stage.state).toBe('frozen')
  })

  test('cannot lock reviewers out with rejected messages, nor the developer with admitted ones', () => {
    const stage = new Stage().reviewers('a')
    for (let sent = 0; sent < 2500; sent++) stage.vote('drafter', 'verified')
    expect(stage.claim.messages).toHaveLength(2000)
    for (let sent = 0; sent < 2000; sent++) stage.critique('a', 'A nit.', 'minor')
    expect(stage.row.critiques).toHaveLength(2000)
    expect(stage.vote('a', 'verified').why).toMatch(/takes no more from panes/)
    stage.decide('approve')
    expect(stage.commits()).toBe(true)
  })
})

describe('critiques', () => {
  test('a major one outlives revisions and the votes of others, and a minor one blocks nothing', () => {
    const stage = new Stage().reviewers('a', 'b')
    stage.critique('a', 'A nit.', 'minor')
    expect(stage.state).toBe('ready')
    stage.critique('a')
    stage.propose('next')
    stage.vote('b', 'verified')
    expect(stage.state).toBe('blocked')
    expect(feedbackOn(stage.claim)).toBeUndefined()
    stage.vote('a', 'verified')
    expect(stage.state).toBe('ready')
  })

  test('one is open again when the vote that ended it is taken back', () => {
    const stage = new Stage().reviewers('a')
    stage.critique('a')
    stage.vote('a', 'unsure', { supersedes: stage.vote('a', 'verified') })
    expect(stage.state).toBe('blocked')
  })

  test("the developer's line comments go back as one critique", () => {
    const stage = new Stage()
    const comments = [3, 9].map((line) => ({ path: 'a.ts', line, side: 'new', text: `Line ${line}.` }))
    stage.say('operator', 'critique', { severity: 'major', text: '', comments })
    expect(feedbackOn(stage.claim)).toMatchObject({
      from_operator: true,
      text: expect.stringContaining('- a.ts:3: Line 3.\n- a.ts:9: Line 9.'),
    })
  })
})

describe('quorums', () => {
  test('two of three need two, and all need three', () => {
    const states = [2, undefined].map((quorum) => {
      const stage = new Stage({ review: ['a', 'b', 'c'], quorum }).reviewers(
        ...['a', 'b', 'c'].map((id) => agent(id)),
      )
      return ['a', 'b', 'c'].map((id) => stage.vote(id, 'verified') && stage.state)
    })
    expect(states).toEqual([
      ['open', 'ready', 'ready'],
      ['open', 'open', 'ready'],
    ])
  })

  test('one participant in two roles fills one seat, and moves over for a second who fits only one', () => {
    const stage = new Stage({ quorum: ['reviewer', 'integrator'] })
    stage.reviewers({ id: 'both', roles: ['reviewer', 'integrator'] }, 'plain')
    stage.vote('both', 'verified')
    expect(stage.state).toBe('open')
    stage.vote('plain', 'verified')
    expect(stage.row.quorum.seats.map(({ filled_by }) => filled_by.id)).toEqual(['plain', 'both'])
    expect(stage.state).toBe('ready')
  })

  test.each([
    ['the same agent and model', agent('codex', { id: 'second' }), 'correlated'],
    ['the same agent and an unknown model', agent('codex', { id: 'second', model: null }), 'correlated'],
    ['a pane that the first one started', { id: 'second', origin: 'codex' }, 'correlated'],
    ['a pane that the author started', { id: 'second', origin: 'drafter' }, 'author'],
    ['the same agent on another model', agent('codex', { id: 'second', model: 'two' }), 'counted'],
  ])('a second vote from %s', (_, second, standing) => {
    const stage = new Stage({ quorum: ['reviewer', 'reviewer'] }).reviewers(agent('codex'), second)
    stage.vote('codex', 'verified')
    stage.vote('second', 'verified')
    expect(standings(stage)).toEqual(['counted', standing])
    expect(stage.state).toBe(standing === 'counted' ? 'ready' : 'open')
  })

  test('the developer can stand in for one reviewer, however often they vote', () => {
    const stage = new Stage({ review: ['a', 'b'] }).reviewers(agent('a'))
    stage.vote('operator', 'verified')
    stage.vote('operator', 'verified')
    expect(stage.state).toBe('open')
    stage.vote('a', 'verified')
    expect(stage.state).toBe('ready')
  })

  test('silence is approval only under a timeout rule, and only for as long as it lasts', () => {
    const timeout = (stage: Stage) => stage.decide('timeout', { reviewer: 'a' }, 'integrator')
    expect(timeout(new Stage({ review: ['a'] })).why).toMatch(/Silence is not approval/)
    const stage = new Stage({ review: ['a'], review_timeout_ms: 1000 }).reviewers(agent('a'))
    timeout(stage)
    expect(stage.state).toBe('ready')
    stage.vote('a', 'unsure')
    expect(stage.row).toMatchObject({ state: 'open', needs_you: true })
  })

  test.each([
    [{ review: ['a'], quorum: 2 }, /cannot be reached/],
    [{ review: ['a', 'a'] }, /count once/],
    [{ review: ['codex'], quorum: ['codx'] }, /Did you mean "codex"/],
    [{ approve: 'auto' }, /neither a check nor a reviewer/],
    [{ approve: 'auto', optional_review: ['a'] }, /neither a check nor a reviewer/],
    [{ review_timeout_ms: 5 }, /names no reviewer/],
  ])('the gate %j is refused', (gate, problem) => {
    expect(checkGate(gate as any)).toMatch(problem)
  })
})

describe('contradictions', () => {
  test('two senders who differ are a dispute that no majority settles, but the developer can', () => {
    const stage = new Stage({ quorum: ['reviewer', 'reviewer'], approve: 'auto' }).reviewers('a', 'b', 'c')
    stage.vote('a', 'refuted')
    stage.vote('b', 'verified')
    stage.vote('c', 'verified')
    expect(stage.row).toMatchObject({ state: 'disputed', needs_you: true, equivocations: [] })
    expect(stage.commits()).toBe(false)
    stage.vote('operator', 'verified')
    expect(stage.commits()).toBe(true)
  })

  test.each([
    ['to every earlier recipient', ['b', 'c'], 'ready'],
    ['to only one of them', ['b'], 'frozen'],
  ])('a change of mind that is told %s', (_, to, state) => {
    const stage = new Stage().reviewers('a', 'b', 'c')
    stage.vote('a', 'verified', { to, supersedes: stage.vote('a', 'refuted', { to: ['b', 'c'] }) })
    expect(stage.state).toBe(state)
  })

  test('no one can supersede the vote of another', () => {
    const stage = new Stage().reviewers('a', 'b')
    expect(stage.vote('b', 'verified', { supersedes: stage.vote('a', 'refuted') }).why).toMatch(
      /no vote of yours/,
    )
  })

  test('different verdicts on different digests are no equivocation', () => {
    const stage = new Stage().reviewers('a')
    stage.vote('a', 'refuted')
    stage.propose('next')
    stage.vote('a', 'verified')
    expect(stage.state).toBe('ready')
  })

  test('an equivocation is lifted by no earlier vote, new version, author, equivocator or its double', () => {
    const stage = new Stage({}, '7af2', { roles: ['drafter', 'reviewer'] })
    stage.reviewers(agent('liar'), agent('liar', { id: 'twin' }), { id: 'child', origin: 'liar' }, 'honest')
    stage.vote('honest', 'verified')
    stage.vote('liar', 'verified')
    stage.decide('approve')
    stage.vote('liar', 'refuted')
    expect(stage.row).toMatchObject({ state: 'frozen', approved: false })
    stage.propose('next')
    for (const sender of ['drafter', 'liar', 'twin', 'child']) stage.vote(sender, 'verified')
    expect(stage.state).toBe('frozen')
    stage.vote('operator', 'verified')
    expect(stage.state).toBe('ready')
  })

  test('an equivocation that is found after the commit freezes the committed claim', () => {
    const stage = new Stage({ quorum: ['reviewer'], approve: 'auto' }).reviewers('a', 'b')
    stage.vote('a', 'verified', { to: ['integrator'] })
    expect(stage.commits()).toBe(true)
    stage.vote('a', 'unsure', { to: ['b'] })
    expect(stage.row).toMatchObject({
      state: 'committed',
      light: 'red',
      equivocations: [{ after_commit: true }],
    })
    stage.vote('b', 'verified')
    expect(stage.row).toMatchObject({ freeze: null, light: 'green' })
  })

  test('a frozen claim stays frozen when a late vote completes its quorum, and loses its approval', () => {
    const stage = new Stage({ quorum: ['reviewer'] }).reviewers('a')
    stage.decide('freeze')
    stage.propose('next')
    stage.vote('a', 'verified')
    expect(stage.state).toBe('frozen')
    for (const decision of ['unfreeze', 'approve', 'freeze', 'unfreeze']) stage.decide(decision)
    expect(stage.row).toMatchObject({ state: 'ready', approved: false })
  })
})
