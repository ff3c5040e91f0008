import { TRUNCATED_DIALOG, type Explanation } from '../../api/agent-status.ts'
import type { Pane } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { AgentManifests } from '../../store/agent-manifests.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import { showsTruncatedDialog } from './dialog-check.ts'
import type { Prompts } from './prompts.ts'

function howItEnded({ closed, interrupted, exit_code }: Pane): string {
  if (interrupted) return 'A reboot, a crash or `flk stop` ended its process.'
  return closed ? 'It was closed.' : `Its process exited with ${exit_code}.`
}

/** Serves the methods that explain an agent's state, prompt it and answer it. */
export function serveAgentStatus({ router, home }: Kernel, panes: Panes, prompts: Prompts): void {
  async function explain(pane: Pane): Promise<Explanation> {
    if (pane.state === 'exited') return { state: 'exited', evidence: [howItEnded(pane)] }
    const seen = await panes.host.call('explain', { id: pane.id })
    if (pane.state !== 'paused') return seen
    return { ...seen, state: 'paused', evidence: ['Flock has stopped its processes.', ...seen.evidence] }
  }

  async function isDialogTruncated(pane: Pane): Promise<boolean> {
    const { agent, dialog } = pane.status ?? {}
    // A pane host that reports `truncated` refuses the answer by itself, on a fresh frame.
    if (!agent || !dialog || dialog.truncated !== undefined) return false
    return showsTruncatedDialog(
      new AgentManifests(home).get(agent).detect,
      pane.size,
      await panes.read(pane.id),
    )
  }

  router.serve({
    'pane.explain': ({ pane }) => explain(panes.require(pane)),
    'pane.prompt': async (params, context) => {
      const { id, started_by } = panes.require(params.pane)
      const { caller, signal } = context
      if (caller.kind === 'pane' && caller.pane !== started_by)
        await router.authorize('pane.prompt', params, context)
      return prompts.deliver(id, params.text, { signal, strict: true, timeout_ms: params.timeout_ms })
    },
    'pane.answer': async ({ pane, dialog, option }) => {
      const { id, name, state } = panes.require(pane)
      if (state === 'paused') throw new Refusal(`The pane "${name}" is paused. Resume it first.`)
      if (await isDialogTruncated(panes.require(id))) throw new Refusal(TRUNCATED_DIALOG)
      return panes.host.call('answer', { id, dialog, option })
    },
  })
}
