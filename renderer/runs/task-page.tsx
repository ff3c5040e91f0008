import { Archive } from 'lucide-react'
import { useEffect, useState } from 'react'
import type { TaskRow } from '../../core/api/runs.ts'
import { showClaim } from '../commitments/claim-page.tsx'
import { DiffView } from '../diff/diff-view.tsx'
import { useAnswer } from '../host/answer.ts'
import { useRow } from '../host/view.ts'
import { showMomentPage } from '../timeline/moment-page.tsx'
import { useReturns } from '../shell/returns.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { Notice } from '../ui/notice.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import sheet from '../ui/sheet.module.css'
import { WithCode } from '../ui/with-code.tsx'
import { Conversation } from './conversation.tsx'
import styles from './runs.module.css'
import { taskItems, worktreeOf } from './task-actions.ts'
import { Pressure, TaskBadge } from './task-state.tsx'

/** The rest between two looks at a worktree, while something works in it. */
const LIVE_DIFF_MS = 2000

function LiveDiff({ task }: { task: TaskRow }) {
  const paneState = useRow('panes', task.pane)?.state
  const working = paneState === 'working' || (task.state === 'running' && !task.agent)
  const [looks, setLooks] = useState(0)
  const answer = useAnswer(
    'diff.task',
    { task: task.id },
    `${looks}/${useReturns()}/${paneState}/${task.state}`,
  )
  useEffect(() => {
    if (!working || !(answer.value ?? answer.problem)) return
    const timer = setTimeout(() => setLooks((before) => before + 1), LIVE_DIFF_MS)
    return () => clearTimeout(timer)
  }, [working, answer])
  return <DiffView answer={answer} empty="Its worktree holds nothing that has not landed" />
}

function factsOf({ needs, when, attempts_used, attempts, port, folder }: TaskRow): string {
  return [
    attempts_used > 0 && attempts > 1 && `attempt ${attempts_used} of ${attempts}`,
    needs.length > 0 && `needs ${needs.join(', ')}`,
    when.length > 0 && `when ${when.map(({ zone, signal }) => `${zone} ${signal}`).join(', ')}`,
    port !== null && `port ${port}`,
    folder,
  ]
    .filter(Boolean)
    .join(' · ')
}

function TaskPage({ id }: { id: string }) {
  const task = useRow('tasks', id)
  const run = useRow('runs', task?.run)
  const branch = useRow('branches', task?.run)
  const claim = useRow('claims', task?.claim)
  const pane = useRow('panes', task?.pane)
  if (!task || !run) return <EmptyState title={`There is no task ${id} now`} />
  const worktree = worktreeOf(task, branch)
  return (
    <div className={sheet.sheet}>
      <div className={`${sheet.head} ${styles.ruled}`}>
        <div className={sheet.row}>
          <TaskBadge task={task} />
          <p className={sheet.grow} role="status">
            <WithCode text={task.why} />
          </p>
          <Pressure task={task} threshold={run.wake_threshold} />
          <span className={sheet.small}>
            <RelativeTime at={task.since} />
          </span>
        </div>
        <p className={`${styles.goal} ${task.agent ? '' : sheet.code}`} tabIndex={0}>
          {task.goal}
        </p>
        <p className={`${sheet.small} truncate`} title={factsOf(task)}>
          {factsOf(task)}
        </p>
        {task.notices.map((notice, index) => (
          <Notice key={index}>{notice}</Notice>
        ))}
        <Conversation task={task} brief />
        <div className={sheet.row}>
          {claim && (
            <Button small variant="primary" onClick={() => showClaim(claim)}>
              Review claim {claim.id}
            </Button>
          )}
          {taskItems(task, branch, pane).map(({ label, icon, run: act }) => (
            <ActionButton key={label} icon={icon} run={act}>
              {label}
            </ActionButton>
          ))}
        </div>
      </div>
      {worktree?.archived && (
        <EmptyState icon={Archive} title="Its worktree is archived">
          Restore brings it back as it was.
          {worktree.ignored_directory && (
            <>
              {' '}
              Its ignored files are in <code>{worktree.ignored_directory}</code>.
            </>
          )}
        </EmptyState>
      )}
      {worktree && !worktree.archived && <LiveDiff task={task} />}
    </div>
  )
}

export const showTask = ({ id }: TaskRow) => showMomentPage(`Task ${id}`, <TaskPage id={id} />)
