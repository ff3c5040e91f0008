import { ChevronDown, ChevronRight, Ellipsis, List } from 'lucide-react'
import { memo, useState } from 'react'
import { count } from '../../core/api/count.ts'
import type { RunRow, TaskRow } from '../../core/api/runs.ts'
import { useRow } from '../host/view.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { Menu, openContextMenu } from '../ui/menu.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { WithCode } from '../ui/with-code.tsx'
import { BranchBar } from './branch-bar.tsx'
import { Conversation } from './conversation.tsx'
import { showRun } from './run-page.tsx'
import { Overlaps, runItems, Tokens } from './run-status.tsx'
import styles from './runs.module.css'
import { taskItems } from './task-actions.ts'
import { showTask } from './task-page.tsx'
import { mostInteresting, Pressure, RunBadge, TaskBadge, taskCount } from './task-state.tsx'

const TASKS_SHOWN = 20

const TaskItem = memo(function TaskItem({ task, threshold }: { task: TaskRow; threshold: number }) {
  const items = taskItems(task, useRow('branches', task.run), useRow('panes', task.pane))
  return (
    <li className={styles.task} aria-label={task.name}>
      <div onContextMenu={(event) => openContextMenu(event, items)}>
        <button type="button" className="truncate" title={task.goal} data-row onClick={() => showTask(task)}>
          {task.name}
        </button>
        <Pressure task={task} threshold={threshold} />
        {task.state !== 'pending' && <TaskBadge task={task} />}
        <Menu items={items}>
          <IconButton icon={Ellipsis} label={`Actions for ${task.name}`} disabled={items.length === 0} />
        </Menu>
      </div>
      <p title={task.why} data-state={task.state}>
        <WithCode text={task.why} />
      </p>
      {task.notices.length > 0 && task.state !== 'accepted' && <Notice>{task.notices.at(-1)}</Notice>}
      {task.asked && <Conversation task={task} brief />}
    </li>
  )
})

/** A run in the Field panel. Unless the developer folds it, it stays open while it has work to deliver. */
export function RunSection({ run, tasks, unfolded }: { run: RunRow; tasks: TaskRow[]; unfolded: boolean }) {
  const [chosen, choose] = useState<boolean>()
  const branch = useRow('branches', run.id)
  const undelivered = branch && branch.landed.length > 0 && !branch.merged && !branch.pull_request
  const open = chosen ?? (unfolded || Boolean(undelivered))
  const Chevron = open ? ChevronDown : ChevronRight
  return (
    <section className={styles.run} aria-label={`Run ${run.id}: ${run.name}`}>
      <header>
        <button type="button" aria-expanded={open} title={run.why} data-row onClick={() => choose(!open)}>
          <Chevron aria-hidden />
          <h3 className="truncate">{run.name}</h3>
          <small title="Tasks accepted">
            {run.counts.accepted}/{taskCount(run)}
          </small>
        </button>
        <RunBadge run={run} />
        <Menu items={[{ label: 'Show all tasks', icon: List, run: () => showRun(run) }, ...runItems(run)]}>
          <IconButton icon={Ellipsis} label={`Actions for the run ${run.name}`} />
        </Menu>
      </header>
      {open && (
        <div>
          {run.state === 'paused' && <p className={sheet.small}>{run.why}</p>}
          <BranchBar run={run.id} brief />
          <Overlaps run={run} />
          <ul>
            {mostInteresting(tasks, TASKS_SHOWN).map((task) => (
              <TaskItem key={task.id} task={task} threshold={run.wake_threshold} />
            ))}
          </ul>
          <Tokens run={run} />
          {tasks.length > TASKS_SHOWN && (
            <Button small variant="ghost" onClick={() => showRun(run)}>
              All {count(tasks.length, 'task')}
            </Button>
          )}
        </div>
      )}
    </section>
  )
}
