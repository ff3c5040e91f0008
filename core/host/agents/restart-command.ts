import type { Pane } from '../../api/panes.ts'
import { recognise } from '../../detection/recognition.ts'
import { removeFirstPrompt } from '../../panes/agent-command-line.ts'
import type { Environment } from '../../panes/environment.ts'
import { mayExecute } from '../../panes/executable.ts'
import { AgentManifests } from '../../store/agent-manifests.ts'
import type { Kernel } from '../kernel.ts'

/** The document `launch/PANE`. */
export interface LaunchRecord {
  env?: Environment
  /** The first prompt is the last `count` arguments of the command that started at `started_at`. */
  prompt_arguments?: { count: number; started_at: number }
}

/** The command of `pane` without an agent's first prompt, on which the agent would act a second time. */
export function getRestartCommand({ documents, home }: Kernel, pane: Pane): string[] {
  const added = documents.get<LaunchRecord>(`launch/${pane.id}`)?.prompt_arguments
  if (added?.started_at === pane.started_at) return pane.command.slice(0, -added.count)

  const { command } = pane
  const { manifests } = new AgentManifests(home).all()
  const running = manifests.filter(({ name }) => name === (pane.agent ?? pane.status?.agent))
  // The agent's own arguments may follow a launcher, as in `npx codex` or `env A=1 codex`.
  for (let length = 1; length <= command.length; length++) {
    const program = command.slice(0, length)
    const { launch } = recognise(program, manifests) ?? recognise(program.slice(-1), running) ?? {}
    if (launch) return [...program, ...removeFirstPrompt(launch, command.slice(length))]
  }
  return command
}

/** The last working directory of an interrupted shell, if it can still be entered. Otherwise the pane's `cwd`. */
export function getRestartDirectory({ interrupted, shell_cwd, cwd }: Pane): string {
  return interrupted && shell_cwd && mayExecute(shell_cwd) ? shell_cwd : cwd
}
