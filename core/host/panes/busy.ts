import type { Pane } from '../../api/panes.ts'
import { programName } from '../../panes/executable.ts'
import { processTrees } from '../../panes/process-tree.ts'
import { commandLine } from '../../panes/system.ts'
import { WINDOWS } from '../../store/platform.ts'
import { parseInteractiveShell } from '../agents/shell-startup.ts'

/** Whether `exec` has replaced the shell of `pane` with anything but another interactive shell. */
function isShellReplaced({ pid, command }: Pane): boolean {
  if (WINDOWS) return false
  const current = commandLine(pid)
  // A shell that is a script has its interpreter first.
  const isUnchanged = [current, current.slice(1)].some(
    ([program = '', ...args]) =>
      programName(program) === programName(command[0] ?? '') && args.join(' ') === command.slice(1).join(' '),
  )
  return !isUnchanged && !parseInteractiveShell(current)
}

/** Whether closing `pane` would end more than a shell at its prompt. `sparedPids` are Flock's own processes. */
export function isBusy(pane: Pane, sparedPids: number[]): boolean {
  if (pane.state === 'exited') return false
  if (pane.purpose !== 'shell' || pane.status?.agent || isShellReplaced(pane)) return true
  const tree = processTrees([pane], sparedPids).get(pane.id) ?? []
  return tree.some(({ pid, state }) => pid !== pane.pid && state !== 'dead')
}
