import type { PromptRecipient } from '../../api/agent-status.ts'
import type { Pane } from '../../api/panes.ts'
import { processInfo } from '../../panes/system.ts'

/** The pid comes from the system, because `pane.status` can lag behind the start of another program. */
function getForegroundPid({ agent, pid }: Pane): number {
  return agent ? pid : (processInfo(pid)?.foreground ?? pid)
}

/** The agent process that would receive a prompt now. */
export function getRecipient(pane: Pane): PromptRecipient | undefined {
  const agent = pane.status?.agent
  return agent ? { agent, pid: getForegroundPid(pane) } : undefined
}

/** `background` means that the process is alive while another job has the terminal, as after Ctrl+Z. */
export function locateRecipient(
  { agent, pid }: PromptRecipient,
  pane: Pane,
): 'foreground' | 'background' | 'exited' {
  const { state = 'dead' } = processInfo(pid) ?? {}
  if (state === 'dead') return 'exited'
  if (getForegroundPid(pane) !== pid) return 'background'
  if (pane.status?.agent === agent) return 'foreground'
  // After `fg` the status is briefly the shell's. On Windows `pid` is always the shell's, so the status decides.
  return pid === pane.pid || pane.status?.agent ? 'exited' : 'background'
}
