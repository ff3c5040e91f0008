import { ChevronDown, ChevronRight, Columns2, Ellipsis, FileDiff, History, Workflow } from 'lucide-react'
import { memo, useState } from 'react'
import type { Claim } from '../../core/api/claims.ts'
import { DiffPreview } from '../diff/diff-preview.tsx'
import { useAnswer } from '../host/answer.ts'
import { useRow } from '../host/view.ts'
import { Conversation } from '../runs/conversation.tsx'
import { worktreeItems } from '../runs/task-actions.ts'
import { showTask } from '../runs/task-page.tsx'
import { replayClaim } from '../timeline/replay.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { Menu, type MenuItems } from '../ui/menu.tsx'
import { Notice } from '../ui/notice.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import sheet from '../ui/sheet.module.css'
import { WithCode } from '../ui/with-code.tsx'
import { CheckResult } from './checks.tsx'
import * as actions from './claim-actions.tsx'
import { canDo, ClaimButton, currentChecks, isUndecided } from './claim-actions.tsx'
import { showClaim } from './claim-page.tsx'
import { ClaimBadges, ClaimWarnings, headlineOf } from './claim-state.tsx'
import styles from './commitments.module.css'
import { CommitHere, Seats } from './discussion.tsx'
import { useReading, versionSeen } from './reading.ts'
import { showRivals } from './rivals-page.tsx'

const OUTPUT_LINES = 3
/** A summary up to this long fits its two lines. It is often the agent's last reply, which then shows once. */
const WHOLE_SUMMARY = 90

function More({ claim }: { claim: Claim }) {
  const task = useRow('tasks', claim.task_id)
  const branch = useRow('branches', claim.run)
  const items: MenuItems = [
    ...[actions.requestChanges, actions.dismiss, actions.rerun, actions.reject]
      .filter((action) => canDo(action, claim))
      .map(({ label, icon, key, run }) => ({ label, icon, hint: key, run: () => run(claim) })),
    { label: 'Replay the output that led to it', icon: History, run: () => replayClaim(claim) },
    { label: 'Show the messages', icon: Workflow, run: () => showClaim(claim, { tab: 'Messages' }) },
    ...(task?.folder
      ? ([
          'separator',
          { label: 'Show the live diff', icon: FileDiff, run: () => showTask(task) },
          ...worktreeItems(task, branch),
        ] as MenuItems)
      : []),
  ]
  return (
    <Menu items={items}>
      <IconButton icon={Ellipsis} label="More" />
    </Menu>
  )
}

/** `unfolded` holds until the developer chooses otherwise. What warns or decides is never folded away. */
export const ClaimCard = memo(function ClaimCard({ claim, unfolded }: { claim: Claim; unfolded: boolean }) {
  const [chosen, choose] = useState<boolean>()
  const open = chosen ?? unfolded
  const live = isUndecided(claim) || claim.needs_you
  const diff = useAnswer('diff.claim', open || live ? { claim: claim.id, version: claim.version } : undefined)
  const seen = versionSeen(claim, useReading(claim)).version
  const task = useRow('tasks', claim.task_id)
  const hasRivals = useRow('runs', claim.run)?.contest
  const committable = useRow('landings', claim.id)?.can_commit_here
  const check = currentChecks(claim).findLast(({ stage }) => stage !== 'base')
  return (
    <article
      className={styles.card}
      aria-label={`Claim ${claim.id}: ${claim.task}`}
      tabIndex={-1}
      data-claim={claim.id}
      data-live={live}
    >
      <header>
        <button type="button" title="Review" data-row onClick={() => showClaim(claim)}>
          <ClaimBadges claim={claim} />
          <h3 className="truncate">{claim.task}</h3>
        </button>
        <small>
          {hasRivals && task?.agent && `${task.agent} · `}
          {claim.id}
          {claim.version > 1 && ` v${claim.version}`} · <RelativeTime at={claim.updated_at} bare />
        </small>
        <IconButton
          icon={open ? ChevronDown : ChevronRight}
          label="Details"
          aria-expanded={open}
          onClick={() => choose(!open)}
        />
      </header>
      {(live || open) && <p className={styles.summary}>{headlineOf(claim.summary)}</p>}
      <p className={`${sheet.small} ${styles.why}`} title={claim.why} aria-live="polite">
        <WithCode text={claim.why} />
      </p>
      {live && seen !== claim.version && (
        <Notice tone="accent">
          It has changed since you read version {seen}. Review it again to approve it.
        </Notice>
      )}
      <ClaimWarnings claim={claim} diff={diff.value} />
      {(live || open || committable) && (
        <div className={styles.buttons}>
          {[actions.approve, actions.freeze, actions.unfreeze, actions.verify].map((action) => (
            <ClaimButton key={action.id} claim={claim} action={action} />
          ))}
          <CommitHere claim={claim} />
          <Button small variant="ghost" onClick={() => showClaim(claim)}>
            Review
          </Button>
          {hasRivals && (
            <IconButton icon={Columns2} label="Compare rivals" onClick={() => showRivals(claim.run)} />
          )}
          <More claim={claim} />
        </div>
      )}
      {open && (
        <>
          <Seats claim={claim} />
          {check && <CheckResult check={check} lines={OUTPUT_LINES} />}
          {diff.value && <DiffPreview diff={diff.value} onOpen={(path) => showClaim(claim, { path })} />}
          {diff.problem && <Notice>{diff.problem}</Notice>}
          {task && (
            <Conversation task={task} brief known={headlineOf(claim.summary).slice(0, WHOLE_SUMMARY)} />
          )}
        </>
      )}
    </article>
  )
})
