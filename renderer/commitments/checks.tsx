import { CircleCheck, CircleDashed, CircleX, GitCompare, SquareTerminal } from 'lucide-react'
import type { Check, Claim } from '../../core/api/claims.ts'
import { isHookCheck } from '../../core/api/hook-checks.ts'
import { call } from '../host/connection.ts'
import { useReplaying } from '../host/view.ts'
import { findRunHold } from '../runs/held-run.ts'
import { revealPane } from '../shell/navigation.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { ClaimButton, currentChecks, isUndecided, rerun } from './claim-actions.tsx'
import styles from './commitments.module.css'

const LOOKS = {
  running: { Icon: CircleDashed, tone: 'amber' },
  passed: { Icon: CircleCheck, tone: 'green' },
  failed: { Icon: CircleX, tone: 'red' },
}
const STAGES = { claim: '', landing: ' after merging', base: ' on the base' }

function outcomeOf(check: Check): string {
  const outcome = `${check.timed_out ? 'timed out' : check.state}${isHookCheck(check) ? '' : STAGES[check.stage]}`
  return check.dismissed ? `${outcome}, dismissed` : outcome
}

/** With `lines`, only that much of the end of its output. */
export function CheckResult({ check, lines }: { check: Check; lines?: number }) {
  const { Icon, tone } = LOOKS[check.state]
  const whole = check.output.trimEnd()
  const output = lines ? whole.split('\n').slice(-lines).join('\n') : whole
  return (
    <div className={styles.check} data-brief={lines !== undefined}>
      <p data-tone={tone}>
        <Icon aria-hidden />
        <span className={`${sheet.code} truncate`} title={check.command}>
          {check.command}
        </span>
        <b>{outcomeOf(check)}</b>
        {!lines && check.ended_at !== null && (
          <span className="muted">
            {((check.ended_at - check.started_at) / 1000).toFixed(1)} s
            {check.exit_code !== null && `, exit ${check.exit_code}`}
          </span>
        )}
      </p>
      {output && <pre>{output}</pre>}
    </div>
  )
}

export function ChecksTab({ claim }: { claim: Claim }) {
  const checks = currentChecks(claim)
  const replaying = useReplaying()
  if (checks.length === 0) {
    return claim.gate.check ? (
      <EmptyState icon={CircleDashed} title="The check has not started yet" />
    ) : (
      <EmptyState icon={CircleDashed} title="This claim has no check">
        Set <code>check</code> in flock.toml, or under Preparation in New agent, and Flock runs it on exactly
        the tree that is claimed.
      </EmptyState>
    )
  }
  const failed = checks.some(({ stage, state }) => stage !== 'base' && state === 'failed')
  const onBase = checks.findLast(({ stage }) => stage === 'base')?.state
  const watchable = checks.find(({ state }) => state === 'running')?.pane
  const earlier = claim.checks.filter(({ version }) => version !== claim.version).reverse()
  return (
    <div className={sheet.sections}>
      <div className={sheet.section}>
        <div className={sheet.row}>
          <ClaimButton claim={claim} action={rerun} />
          {failed && isUndecided(claim) && claim.gate.check !== undefined && !findRunHold(claim.run) && (
            <ActionButton
              icon={GitCompare}
              disabled={replaying}
              run={() => call('check.on_base', { claim: claim.id })}
            >
              Does it also fail on the base?
            </ActionButton>
          )}
          {watchable && (
            <Button small icon={SquareTerminal} onClick={() => revealPane(watchable)}>
              Watch it run
            </Button>
          )}
        </div>
        {failed && onBase === 'failed' && <Notice role="status">It fails without this work too.</Notice>}
        {failed && onBase === 'passed' && <Notice role="status">It passes without this work.</Notice>}
        {checks.map((check) => (
          <CheckResult key={check.id} check={check} />
        ))}
      </div>
      {earlier.map((check) => (
        <section key={check.id} className={sheet.section}>
          <h3>Version {check.version}</h3>
          <CheckResult check={check} />
        </section>
      ))}
    </div>
  )
}
