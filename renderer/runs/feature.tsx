import { CirclePlay, FileDiff, List, OctagonPause, Play, Plus } from 'lucide-react'
import { getRunLabel } from '../../core/api/run-outcome.ts'
import { call } from '../host/connection.ts'
import { rowOf, rowsOf } from '../host/view.ts'
import { activePane } from '../panes/pane-actions.ts'
import type { Feature } from '../shell/feature.ts'
import { useNavigation } from '../shell/navigation.ts'
import { openDialog } from '../ui/dialog.tsx'
import { findRunHold } from './held-run.ts'
import { AddTask, RunFlockFile } from './run-dialogs.tsx'
import { showRun } from './run-page.tsx'
import { worktreeItems } from './task-actions.ts'
import { showTask } from './task-page.tsx'
import { isUnfinished } from './task-state.tsx'

const RUNS_OFFERED = 20
const group = 'Runs'

const workspace = () => useNavigation.getState().workspace
const latestRun = () => rowsOf('runs').findLast((run) => run.workspace === workspace() && !run.contest)
const activeTask = () => rowOf('tasks', activePane()?.task)

export const runsFeature: Feature = {
  commands: [
    {
      id: 'run.start',
      title: 'Run a flock file…',
      group,
      icon: Play,
      key: 'Mod+R',
      when: () => workspace() !== undefined,
      run: () => openDialog(<RunFlockFile workspace={workspace()!} />),
    },
    {
      id: 'task.add',
      title: 'Add a task to the latest run…',
      group,
      icon: Plus,
      when: () => latestRun() !== undefined && !findRunHold(latestRun()!.id),
      run: () => openDialog(<AddTask run={latestRun()!.id} />),
    },
    {
      id: 'task.diff',
      title: "Show this agent's live diff",
      group,
      icon: FileDiff,
      when: () => activeTask() !== undefined,
      run: () => showTask(activeTask()!),
    },
    {
      id: 'runs.stop',
      title: 'Stop all',
      group,
      icon: OctagonPause,
      hint: 'Pauses every run',
      when: () => rowsOf('runs').some(({ state }) => state === 'running'),
      run: () => call('run.pause', {}),
    },
    {
      id: 'runs.resume',
      title: 'Resume all runs',
      group,
      icon: CirclePlay,
      when: () => rowsOf('runs').some(({ id, state }) => state === 'paused' && !findRunHold(id)),
      run: () => call('run.resume', {}),
    },
  ],
  places() {
    const task = activeTask()
    const here = task ? worktreeItems(task, rowOf('branches', task.run)) : []
    const runs = rowsOf('runs').filter(
      (run, index, all) => isUnfinished(run) || index >= all.length - RUNS_OFFERED,
    )
    return [
      ...here.map(({ label, icon, run }) => ({
        id: label,
        title: label,
        group,
        icon,
        hint: task?.name,
        run,
      })),
      ...runs.map((run) => ({
        id: `run:${run.id}`,
        title: `Run ${run.id}: ${run.name}`,
        group,
        icon: List,
        hint: getRunLabel(run),
        run: () => showRun(run),
      })),
    ]
  },
}
