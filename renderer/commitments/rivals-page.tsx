import { Check } from 'lucide-react'
import type { Claim } from '../../core/api/claims.ts'
import { count } from '../../core/api/count.ts'
import type { TaskRow } from '../../core/api/runs.ts'
import { DiffView } from '../diff/diff-view.tsx'
import { LineCounts } from '../diff/line-counts.tsx'
import { useAnswer } from '../host/answer.ts'
import { useReplaying, useRow, useRows } from '../host/view.ts'
import { BranchBar } from '../runs/branch-bar.tsx'
import { TaskBadge } from '../runs/task-state.tsx'
import { showMomentPage } from '../timeline/moment-page.tsx'
import { ActionButton } from '../ui/action-button.tsx'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import sheet from '../ui/sheet.module.css'
import { WithCode } from '../ui/with-code.tsx'
import { CheckResult } from './checks.tsx'
import { approveClaim, currentChecks, isApprovable, isUndecided } from './claim-actions.tsx'
import { showClaim } from './claim-page.tsx'
import { ClaimBadges, ClaimWarnings } from './claim-state.tsx'
import styles from './commitments.module.css'

function Claimed({ claim, task }: { claim: Claim; task: TaskRow }) {
  const replaying = useReplaying()
  const diff = useAnswer('diff.claim', { claim: claim.id, version: claim.version })
  const tokens = useRow('conversations', task.pane)?.tokens
  const check = currentChecks(claim).findLast(({ stage }) => stage !== 'base')
  return (
    <>
      <div className={sheet.head}>
        <div className={sheet.row}>
          <ClaimBadges claim={claim} />
          <h3 className={`${sheet.grow} truncate`}>{task.name}</h3>
          <Button small onClick={() => showClaim(claim)}>
            Review
          </Button>
          {isUndecided(claim) && (
            <ActionButton
              icon={Check}
              variant="primary"
              title="Approve this claim, and cancel its rivals"
              disabled={replaying || !isApprovable(claim) || !diff.value}
              run={() => approveClaim(claim, claim.digest)}
            >
              Keep this one
            </ActionButton>
          )}
        </div>
        <p className={styles.summary}>{claim.summary}</p>
        <p className={sheet.small}>
          <WithCode text={claim.why} />
        </p>
        <ClaimWarnings claim={claim} diff={diff.value} />
        {check && <CheckResult check={check} lines={2} />}
        <p className={`${sheet.row} ${sheet.small}`}>
          {diff.value && count(diff.value.total.files, 'file')}
          {diff.value && <LineCounts {...diff.value.total} />}
          {tokens && <span>{count(tokens.input + tokens.output, 'token')}</span>}
        </p>
      </div>
      <div>
        <DiffView key={claim.version} answer={diff} empty="It changes no file" />
      </div>
    </>
  )
}

function Rival({ task }: { task: TaskRow }) {
  const claim = useRow('claims', task.claim)
  if (claim) return <Claimed claim={claim} task={task} />
  return (
    <>
      <div className={sheet.head}>
        <div className={sheet.row}>
          <TaskBadge task={task} />
          <h3>{task.name}</h3>
        </div>
      </div>
      <div>
        <EmptyState title="No claim yet">{task.why}</EmptyState>
      </div>
    </>
  )
}

function RivalsPage({ run }: { run: string }) {
  const tasks = useRows('tasks').filter((task) => task.run === run)
  return (
    <div className={sheet.sheet}>
      <div className={sheet.head}>
        <p className={styles.summary}>{tasks[0]?.goal}</p>
        <BranchBar run={run} />
      </div>
      <div className={styles.rivals}>
        {tasks.map((task) => (
          <section key={task.id} aria-label={task.name}>
            <Rival task={task} />
          </section>
        ))}
      </div>
    </div>
  )
}

export const showRivals = (run: string) => showMomentPage('Compare rivals', <RivalsPage run={run} />)
