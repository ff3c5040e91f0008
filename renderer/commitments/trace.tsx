import type { Claim, ClaimTrace, Equivocation } from '../../core/api/claims.ts'
import { VERDICT_TONES, type Pricing } from '../../core/api/speech.ts'
import { useAnswer } from '../host/answer.ts'
import { Badge } from '../ui/badge.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { SequenceDiagram } from './sequence-diagram.tsx'
import styles from './trace.module.css'

function Contradiction({ equivocation, trace }: { equivocation: Equivocation; trace: ClaimTrace }) {
  const { sender, votes, lifted_by, also_voted_on } = equivocation
  return (
    <section className={sheet.section} aria-label="Equivocation">
      <h3>{sender.name} signed two verdicts on the same tree</h3>
      <div className={styles.pair}>
        {votes.map(({ id, verdict, recipients, reason, at }) => {
          const message = trace.steps.find((step) => step.message.id === id)?.message
          return (
            <dl key={id}>
              <dt>Verdict</dt>
              <dd>
                <Badge tone={VERDICT_TONES[verdict]}>{verdict}</Badge> {reason}
              </dd>
              <dt>Told to</dt>
              <dd>{recipients.map(({ name }) => name).join(', ')}</dd>
              <dt>Message</dt>
              <dd>
                {id} at {new Date(at).toLocaleTimeString()}
              </dd>
              <dt>Digest</dt>
              <dd className={`${sheet.code} truncate`}>{message?.digest}</dd>
              <dt>Signature</dt>
              <dd className={`${sheet.code} truncate`}>{message?.signature}</dd>
            </dl>
          )
        })}
      </div>
      <p className={sheet.small}>
        Neither counts.{' '}
        {lifted_by
          ? `The independent vote ${lifted_by} lifted the freeze.`
          : 'An independent vote must verify it.'}
        {also_voted_on.length > 0 && ` ${sender.name} also voted on ${also_voted_on.join(', ')}.`}
      </p>
    </section>
  )
}

function Table({ columns, rows }: { columns: string[]; rows: string[][] }) {
  return (
    <table className={sheet.table}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells, row) => (
          <tr key={row}>
            {cells.map((cell, column) => (
              <td key={column}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  )
}

function Beliefs({ trace }: { trace: ClaimTrace }) {
  return (
    <section className={sheet.section} aria-label="Beliefs">
      <h3>What each would decide, from the messages that it has</h3>
      <Table
        columns={['Participant', 'Knows', 'Belief that it is right', 'Would']}
        rows={trace.beliefs.map(({ participant, version, stale, belief, decision }) => [
          participant.name,
          `version ${version}${stale ? ', a stale view' : ''}`,
          belief.toFixed(2),
          decision,
        ])}
      />
      <p className={sheet.small}>
        {trace.agreement ? 'They agree.' : 'They do not agree.'} Belief informs; only the gate decides.
      </p>
    </section>
  )
}

function Price({ pricing }: { pricing: Pricing }) {
  const { ask, belief, worth, lambda, gamma, options } = pricing
  return (
    <section className={sheet.section}>
      <h3>{ask ? `A review by ${ask} is worth its cost` : 'No further review is worth its cost'}</h3>
      {options.length > 0 && (
        <Table
          columns={['Reviewer', 'Chance after it', 'Gain', 'Cost', 'Gain − λ × cost', 'With later reviews']}
          rows={options.map(({ reviewer, chance, gain, cost, net, value }) => [
            reviewer,
            ...[chance, gain, cost, net, value].map((number) => number.toFixed(2)),
          ])}
        />
      )}
      <p className={sheet.small}>
        The chance that the work was right stood at {belief.toFixed(2)}. Right work is worth {worth}, λ is{' '}
        {lambda} and γ is {gamma}.
      </p>
    </section>
  )
}

export function TraceTab({ claim }: { claim: Claim }) {
  const { value: trace, problem } = useAnswer('claim.trace', { claim: claim.id }, claim)
  if (!trace) return problem && <Notice tone="red">{problem}</Notice>
  const contradictory = new Set(claim.equivocations.flatMap(({ votes }) => votes.map(({ id }) => id)))
  return (
    <div className={sheet.sections}>
      {claim.equivocations.map((equivocation, index) => (
        <Contradiction key={index} equivocation={equivocation} trace={trace} />
      ))}
      <SequenceDiagram trace={trace} contradictory={contradictory} />
      <Beliefs trace={trace} />
      {claim.pricings.map((pricing, index) => (
        <Price key={index} pricing={pricing} />
      ))}
    </div>
  )
}
