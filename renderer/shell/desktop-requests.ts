import { useEffect } from 'react'
import type { DesktopRequest } from '../../core/api/window.ts'
import { runCommand } from '../commands/registry.ts'
import { desktop } from '../host/desktop.ts'
import { rowOf } from '../host/view.ts'
import { goTo } from '../needs-you/queue.ts'
import { attempt } from '../ui/toasts.tsx'
import { showWorkspace } from '../workspaces/current-workspace.ts'
import type { Feature } from './feature.ts'

function carryOut({ type, id }: DesktopRequest): void {
  const need = rowOf('attention', id)
  if (type === 'command') runCommand(id)
  else if (type === 'workspace') showWorkspace(id)
  else if (need) void attempt(goTo(need))
}

function DesktopRequests() {
  useEffect(() => desktop?.onRequest(carryOut), [])
  return null
}

/** Electron's menu, tray and notifications act through this. */
export const desktopFeature: Feature = { resident: DesktopRequests }
