import { Gate } from '../../../core/api/gate.ts'
import { CheckReport } from '../../../core/api/speech.ts'
import { claimRow } from '../../../core/protocol/claim-row.ts'
import { Rehearsal } from '../../../core/protocol/rehearsal.ts'
import { traceOf } from '../../../core/protocol/trace.ts'

/** A claim by `drafter`, with a short way to say each thing about it. Each gives the id, or the rejection. */
export class Stage extends Rehearsal {
  gate: Gate

  constructor(gate: object = {}, digest = '7af2', drafter: object = {}) {
    super()
    this.gate = Gate.parse(gate)
    this.join({ id: 'drafter', roles: ['drafter'], ...drafter })
    this.propose(digest)
  }

  get row() {
    return claimRow(this.ledger, this.claim)
  }

  get state() {
    return this.row.state
  }

  get trace() {
    return traceOf(this.ledger, this.claim)
  }

  reviewers(...all: (string | object)[]) {
    for (const one of all)
      this.join({ roles: ['reviewer'], ...(typeof one === 'string' ? { id: one } : one) } as any)
    return this
  }

  say(sender: string, kind: string, body: object, to?: string[]): any {
    const envelope = this.compose(sender, { kind, body } as any, to)
    const outcome = this.deliver(envelope)
    return outcome === 'admitted' ? envelope.id : outcome
  }

  propose(digest: string, sender = 'drafter') {
    const evidence = { digest, commit: digest, base: 'base' }
    const task = { run: 'r', task: 'r/chapter', workspace: '/w' }
    return this.say(sender, 'propose', {
      ...task,
      summary: 'A patch.',
      on_behalf: false,
      evidence,
      gate: this.gate,
    })
  }

  vote(sender: string, verdict: string, { to, supersedes }: { to?: string[]; supersedes?: string } = {}) {
    return this.say(sender, 'vote', { verdict, supersedes }, to)
  }

  critique(sender: string, text = 'It is wrong.', severity = 'major') {
    return this.say(sender, 'critique', { severity, text, comments: [] })
  }

  check(state: 'running' | 'passed' | 'failed', more: object = {}) {
    const check = CheckReport.parse({ command: this.gate.check, state, ...more })
    if (state === 'running') return this.say('checker', 'observe', { check })
    if (state === 'passed') return this.say('checker', 'vote', { verdict: 'verified', check })
    return this.say('checker', 'critique', { severity: 'major', text: 'It failed.', comments: [], check })
  }

  decide(decision: string, more: object = {}, sender = 'operator') {
    return this.say(sender, 'decide', { decision, ...more })
  }

  /** Whether the integrator's commit goes through. */
  commits() {
    return (
      typeof this.say('integrator', 'commit', { act: 'land', commit: 'abc', branch: 'flock/r' }) === 'string'
    )
  }
}
