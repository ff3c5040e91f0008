import { Archive, ArchiveRestore, Ban, Code, Copy, RotateCw, SquareTerminal, Terminal } from 'lucide-react'
import { isLive } from '../panes/pane-state.tsx'
import { describeArchive } from '../../core/api/archive-text.ts'
import type { Branch } from '../../core/api/landing.ts'
import type { Pane } from '../../core/api/panes.ts'
import type { TaskRow } from '../../core/api/runs.ts'
import { call } from '../host/connection.ts'
import { machineName } from '../host/machine.ts'
import { replayAt, rowOf } from '../host/view.ts'
import { revealPane } from '../shell/navigation.ts'
import { confirm } from '../ui/dialog.tsx'
import type { MenuItem } from '../ui/menu.tsx'
import { toast } from '../ui/toasts.tsx'
import { findRunHold } from './held-run.ts'

export const worktreeOf = (task: TaskRow, branch: Branch | undefined) =>
  branch?.worktrees.find((worktree) => worktree.task === task.id)

async function openShell(task: TaskRow, cwd: string): Promise<void> {
  revealPane((await call('pane.start', { cwd, workspace: rowOf('runs', task.run)?.workspace })).id)
}

/** An editor would open on the host's machine, so a remote window offers the path, for an editor's SSH mode. */
function createEditorItem(task: TaskRow, directory: string): MenuItem {
  const machine = machineName()
  if (!machine)
    return {
      label: 'Open in editor',
      icon: Code,
      run: () => call('worktree.open_in_editor', { task: task.id }),
    }
  const copyPath = async () => {
    await navigator.clipboard.writeText(directory)
    toast(`Copied ${directory}, which is on ${machine}.`)
  }
  return { label: 'Copy the worktree path', icon: Copy, run: copyPath }
}

async function archive(task: TaskRow): Promise<void> {
  const pane = rowOf('panes', task.pane)
  const ask = {
    title: `Archive ${task.name}?`,
    body: 'Its panes close, and its task is cancelled if it is unfinished. Its files are saved, and can be restored.',
    action: 'Archive',
  }
  if (((pane && isLive(pane)) || task.state === 'claimed') && !(await confirm(ask))) return
  toast(`${describeArchive(await call('worktree.archive', { task: task.id }))} Restore undoes this.`)
}

async function cancel(task: TaskRow): Promise<void> {
  const ask = {
    title: `Cancel ${task.name}?`,
    body: 'Its pane is ended and its claim withdrawn. What it has written stays where it is.',
    action: 'Cancel the task',
    danger: true,
  }
  if (task.state === 'pending' || (await confirm(ask))) await call('task.cancel', { task: task.id })
}

export function worktreeItems(task: TaskRow, branch: Branch | undefined): MenuItem[] {
  const worktree = worktreeOf(task, branch)
  const one = { task: task.id }
  if (!worktree) return []
  const isHeld = findRunHold(task.run) !== undefined
  if (worktree.archived)
    return isHeld
      ? []
      : [{ label: 'Restore', icon: ArchiveRestore, run: () => call('worktree.restore', one) }]
  return [
    { label: 'Open shell here', icon: Terminal, run: () => openShell(task, worktree.folder) },
    createEditorItem(task, worktree.folder),
    ...(isHeld ? [] : [{ label: 'Archive', icon: Archive, run: () => archive(task) }]),
  ]
}

/** `pane` is undefined once the task's pane is closed. */
export function taskItems(task: TaskRow, branch: Branch | undefined, pane: Pane | undefined): MenuItem[] {
  if (replayAt() !== undefined) return []
  const { id, state, asked } = task
  const ended = state === 'failed' || state === 'cancelled'
  const items: (MenuItem | false)[] = [
    pane !== undefined && { label: 'Go to its pane', icon: SquareTerminal, run: () => revealPane(pane.id) },
    ...worktreeItems(task, branch),
    (ended || asked) &&
      task.can_retry && { label: 'Retry', icon: RotateCw, run: () => call('task.retry', { task: id }) },
    !ended &&
      state !== 'accepted' && { label: 'Cancel task', icon: Ban, danger: true, run: () => cancel(task) },
  ]
  return items.filter((item) => item !== false)
}
