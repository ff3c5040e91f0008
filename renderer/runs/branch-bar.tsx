import { GitBranch, GitMerge, RefreshCw } from 'lucide-react'
import { count } from '../../core/api/count.ts'
import { useAnswer } from '../host/answer.ts'
import { call } from '../host/connection.ts'
import { useRow } from '../host/view.ts'
import { useReturns } from '../shell/returns.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { toast } from '../ui/toasts.tsx'
import { useIsRunHeld } from './held-run.ts'
import { PullRequestButton, showMerge, useHasFrozenLanding } from './merge-page.tsx'

/** A run's branch: how far behind its base it is, and the ways to deliver what has landed on it. */
export function BranchBar({ run, brief }: { run: string; brief?: boolean }) {
  const branch = useRow('branches', run)
  // The answer comes back through the row.
  useAnswer('branch.status', branch && { run }, `${useReturns()}/${branch?.tip}`)
  const isFrozen = useHasFrozenLanding(run)
  const isHeld = useIsRunHeld(run)
  if (!branch) return null
  const { behind, merged, landed, pull_request, updating, held } = branch
  const delivered = landed.length > 0 && merged
  const update = async () => toast((await call('branch.update', { run })).message)
  return (
    <div className={sheet.row}>
      {!brief && (
        <span className={`${sheet.row} ${sheet.small}`}>
          <GitBranch aria-hidden />
          {branch.branch}
        </span>
      )}
      {behind > 0 && !delivered && (
        <>
          <span className={sheet.small}>
            {count(behind, 'commit')} behind {branch.base}
          </span>
          <ActionButton
            icon={RefreshCw}
            title="Merge the base, and check again"
            disabled={updating || isHeld || held !== undefined}
            run={update}
          >
            {updating ? 'Updating…' : 'Update'}
          </ActionButton>
        </>
      )}
      {delivered && <Badge tone="green">merged</Badge>}
      {landed.length > 0 && !merged && (
        <>
          <Button small icon={GitMerge} disabled={isFrozen} onClick={() => showMerge(run)}>
            Merge…
          </Button>
          <PullRequestButton run={run} />
        </>
      )}
      {pull_request?.match(/^https?:/) && (
        <a href={pull_request} target="_blank" rel="noreferrer">
          View the pull request
        </a>
      )}
      {held && <Notice>{held}</Notice>}
    </div>
  )
}
