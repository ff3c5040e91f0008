import { useEffect } from 'react'
import { isChore } from '../../core/api/panes.ts'
import { call } from '../host/connection.ts'
import { rowOf, rowsOf, useRow, useRows } from '../host/view.ts'
import { isLive, workspaceOf } from '../panes/pane-state.tsx'
import { useNavigation } from '../shell/navigation.ts'
import { attempt, toast } from '../ui/toasts.tsx'

/** Session storage is one tab's own, and lasts through its reloads. */
const KEY = 'flock.workspace'

export function showWorkspace(id: string): void {
  sessionStorage.setItem(KEY, id)
  useNavigation.setState({ workspace: id, page: undefined })
  // This makes it the one that the next new window shows. Its panes are worth seeing even if its folder is gone.
  call('workspace.open', { path: id }).catch(() => {})
}

export async function openWorkspace(path: string): Promise<void> {
  showWorkspace((await call('workspace.open', { path })).id)
}

async function explainMissing(id: string): Promise<void> {
  // A pane that has just started reaches the view a moment after the call that started it.
  const pane = (await call('pane.list', { all: true })).find((one) => one.id === id)
  if (pane && !pane.closed && (isLive(pane) || !isChore(pane))) return
  useNavigation.setState(({ wantedPane }) => (wantedPane?.id === id ? { wantedPane: undefined } : {}))
  toast(`${pane?.name ?? 'That pane'} is no longer open. Its output is in its recording.`, 'red')
}

/** Keeps one workspace in view. One that a script or a task opens meanwhile does not take its place. */
export function useCurrentWorkspace(): void {
  const workspaces = useRows('workspaces')
  useEffect(() => {
    if (rowOf('workspaces', useNavigation.getState().workspace)) return
    const latest = workspaces.toSorted((a, b) => a.opened_at - b.opened_at).at(-1)
    const id = (rowOf('workspaces', sessionStorage.getItem(KEY)) ?? latest)?.id
    if (id) sessionStorage.setItem(KEY, id)
    useNavigation.setState({ workspace: id })
  }, [workspaces])

  const wanted = useNavigation((navigation) => navigation.wantedPane)
  const pane = useRow('panes', wanted?.id)
  const home = pane && workspaceOf(pane)
  useEffect(() => {
    if (!wanted) return
    if (!home) void attempt(explainMissing(wanted.id))
    else if (home !== useNavigation.getState().workspace) showWorkspace(home)
  }, [wanted, home])
}

export function stepThroughWorkspaces(step: 1 | -1): void {
  const ids = rowsOf('workspaces').map(({ id }) => id)
  const next = ids.at((ids.indexOf(useNavigation.getState().workspace ?? '') + step) % ids.length)
  if (next) showWorkspace(next)
}
