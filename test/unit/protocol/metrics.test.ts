import { expect, test } from 'vitest'
import { commitmentReducer } from '../../../core/protocol/commitment.ts'
import { measure } from '../../../core/protocol/metrics.ts'
import { Stage } from './stage.ts'

test('the measures of two claims, of which one was blocked and attacked while the other landed', () => {
  const stage = new Stage({ quorum: ['reviewer'], approve: 'auto' }).reviewers('critic')
  const start = stage.claim.current.at
  stage.critique('critic')
  stage.vote('drafter', 'verified')

  // A second claim, addressed by hand, which takes two ticks of the stage's clock.
  const other = (sender: string, kind: string, body: object) =>
    stage.deliver({
      ...stage.compose(sender, { kind, body } as any, ['operator', 'integrator']),
      claim: 'c2',
      version: 1,
    })
  other('operator', 'propose', { ...(stage.ledger.messages.get('m1').body as object), task: 'r/other' })
  other('operator', 'vote', { verdict: 'verified' })
  other('integrator', 'commit', { act: 'land', commit: 'abc', branch: null })

  stage.propose('revised', 'operator')
  stage.vote('critic', 'verified')
  expect(stage.commits()).toBe(true)
  expect(stage.claim.updated_at - start).toBe(9)

  const metrics = measure(stage.ledger, commitmentReducer.initial(), {
    sent: 10,
    logged: 9,
    role_violations: 1,
  })
  expect(Object.fromEntries(Object.entries(metrics).map(([name, { value }]) => [name, value]))).toEqual({
    rho_log: 0.9,
    message_complexity: (6 + 3) / 2,
    consensus_latency: (9 + 2) / 2,
    deadlock_rate: null,
    role_violation_rate: 1 / 9,
    recovery_time: null,
    // Of six views, the drafter's is still of its own first version.
    stale_belief_rate: 1 / 6,
    artifact_divergence: 1 / 6,
    partial_progress: 1,
    adversarial_degradation: 9 / 2,
  })
})
