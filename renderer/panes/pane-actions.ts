import { Mail, MessageSquare, Pause, Pencil, Play, RotateCw, X } from 'lucide-react'
import type { Pane } from '../../core/api/panes.ts'
import { openComposer } from '../composer/draft.ts'
import { call } from '../host/connection.ts'
import { rowOf, rowsOf } from '../host/view.ts'
import { revealPane, useNavigation, type Split } from '../shell/navigation.ts'
import { exportItems, switchItem } from '../storage/recording-actions.ts'
import { confirm } from '../ui/dialog.tsx'
import { openTextDialog } from '../ui/form-dialog.tsx'
import type { MenuItems } from '../ui/menu.tsx'
import { attempt } from '../ui/toasts.tsx'
import { isLive, isLiveAgent } from './pane-state.tsx'
import { canRestart } from './restart-refusal.ts'

export const activePane = () => rowOf('panes', useNavigation.getState().pane)

/** A split starts where its neighbour is now, as in any terminal. A new tab starts in the workspace. */
export async function startShell(workspace: string, split?: Split): Promise<void> {
  const beside = activePane()
  const cwd = (split && rowOf('pane_usage', beside?.id)?.folder) || workspace
  // Close to its final size, so that the first prompt need not be drawn twice.
  const size = beside && {
    cols: Math.max(20, split === 'right' ? Math.floor(beside.size.cols / 2) - 2 : beside.size.cols),
    rows: Math.max(4, split === 'below' ? Math.floor(beside.size.rows / 2) - 1 : beside.size.rows),
  }
  revealPane((await call('pane.start', { cwd, workspace, size })).id, split)
}

export async function closePane(pane: Pane): Promise<void> {
  const ask = {
    title: `Close ${pane.name}?`,
    body: 'Something is still running in it. Closing ends it and every process it started. The recording stays.',
    action: 'Close pane',
    danger: true,
  }
  const busy = await call('pane.busy', { pane: pane.id })
  if (!busy || (await confirm(ask))) await call('pane.close', { pane: pane.id })
}

export function renamePane({ id, name }: Pane): void {
  openTextDialog({
    title: 'Rename pane',
    draftKey: `rename/${id}`,
    label: 'Name',
    action: 'Rename',
    initial: name,
    submit: (text) => call('pane.rename', { pane: id, name: text }),
  })
}

export const canResume = ({ id }: Pane) => rowOf('conversations', id)?.resumable === true

/** Shells and agents only: any other command may not be safe to run twice. */
export const interruptedPanes = () =>
  rowsOf('panes').filter((pane) => pane.interrupted && (pane.purpose === 'shell' || pane.purpose === 'agent'))

export async function bringBackInterrupted(): Promise<void> {
  for (const pane of interruptedPanes()) {
    const isShell = pane.purpose === 'shell'
    // A shell's conversation stays resumable after the developer has quit its agent.
    const shouldResume =
      canResume(pane) && (!isShell || pane.status?.agent === rowOf('conversations', pane.id)?.agent)
    if (shouldResume) await attempt(call('agent.resume', { pane: pane.id }))
    if (isShell || !shouldResume) await attempt(call('pane.restart', { pane: pane.id }))
  }
}

export const restartPane = async (pane: Pane) =>
  revealPane((await call('pane.restart', { pane: pane.id })).id)
export const resumeConversation = async (pane: Pane) =>
  revealPane((await call('agent.resume', { pane: pane.id })).id)
export const togglePause = (pane: Pane) =>
  call(pane.state === 'paused' ? 'pane.resume' : 'pane.pause', { pane: pane.id })

/** The host keeps a seen item only while the pane still shows the end of that turn. A task's turns have none. */
function canMarkUnread(pane: Pane): boolean {
  const { state, turn } = pane.status ?? {}
  const showsTurnEnd =
    isLive(pane) && state !== 'working' && turn !== undefined && turn.outcome !== 'interrupted'
  return (showsTurnEnd && !pane.task) || rowsOf('attention').some((item) => item.pane === pane.id)
}

export function paneMenu(pane: Pane): MenuItems {
  const paused = pane.state === 'paused'
  return [
    isLiveAgent(pane) && { label: 'Send a prompt…', icon: MessageSquare, run: () => openComposer([pane.id]) },
    { label: 'Rename…', icon: Pencil, run: () => renamePane(pane) },
    isLive(pane)
      ? { label: paused ? 'Resume' : 'Pause', icon: paused ? Play : Pause, run: () => togglePause(pane) }
      : canRestart(pane) && { label: 'Restart', icon: RotateCw, run: () => restartPane(pane) },
    canMarkUnread(pane) && {
      label: 'Mark unread',
      icon: Mail,
      run: () => call('attention.mark_unread', { id: pane.id }),
    },
    'separator',
    ...exportItems(pane),
    isLive(pane) && switchItem(pane.id, !pane.unrecorded),
    'separator',
    { label: 'Close', icon: X, danger: true, run: () => closePane(pane) },
  ]
}
