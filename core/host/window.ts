import { readdir, stat } from 'node:fs/promises'
import { isAbsolute, join, sep } from 'node:path'
import { MAX_COMPLETIONS, type SavedLayout } from '../api/window.ts'
import { expandHome } from '../store/folders.ts'
import type { Kernel } from './kernel.ts'
import { isBusy } from './panes/busy.ts'
import type { Panes } from './panes/panes.ts'

async function completeFolder(typed: string): Promise<string[]> {
  const parent = typed.slice(0, Math.max(typed.lastIndexOf('/'), typed.lastIndexOf(sep)) + 1)
  const start = typed.slice(parent.length).toLowerCase()
  const folder = expandHome(parent)
  if (!isAbsolute(folder)) return []
  // What is half typed is often no folder, and that is no fault.
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
  const names: string[] = []
  for (const entry of entries) {
    if (!entry.name.toLowerCase().startsWith(start) || (entry.name.startsWith('.') && !start)) continue
    const target = entry.isSymbolicLink() ? await stat(join(folder, entry.name)).catch(() => entry) : entry
    if (target.isDirectory()) names.push(parent + entry.name)
  }
  return names.sort(new Intl.Collator().compare).slice(0, MAX_COMPLETIONS)
}

/** Serves what only the window asks for. */
export function serveWindow({ router, documents, views }: Kernel, panes: Panes): void {
  const savedLayouts = new Map<string, SavedLayout>()
  views.provide('layouts', () => [...savedLayouts.values()])
  router.serve({
    'layout.get': ({ workspace }) => ({ layout: documents.get<string>(`layout:${workspace}`) ?? null }),
    'layout.save': ({ workspace, layout, window_id }) => {
      documents.set(`layout:${workspace}`, layout)
      savedLayouts.set(workspace, { id: workspace, layout, window_id })
      views.touch('layouts')
    },
    'pane.busy': ({ pane }) => isBusy(panes.require(pane), [process.pid, panes.host.pid]),
    'folder.complete': ({ typed }) => completeFolder(typed),
  })
}
