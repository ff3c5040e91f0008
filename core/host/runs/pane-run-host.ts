import { resolve } from 'node:path'
import type { RunHost } from '../../engine/run-host.ts'
import { loadUserPlugin } from '../plugins/user-plugin.ts'
import { runAgent } from './agent-work.ts'
import { runCommand } from './command-work.ts'
import { place } from './placement.ts'
import type { WorkContext } from './run-context.ts'
import { proposeFor } from './task-claims.ts'

/** The app's `RunHost`: work runs in panes, and claims are git trees. */
export function paneRunHost(context: WorkContext): RunHost {
  const { setbacks } = context.kernel
  return {
    async spawn(work, attempt) {
      const { task, signal } = attempt
      if (work.kind === 'none') return { outcome: 'finished', exit_code: null, output: '' }
      if (work.kind === 'command')
        return setbacks.outlast(() => runCommand(context, work.command, attempt), signal)
      const observation = await setbacks.outlast(() => runAgent(context, work, attempt), signal)
      place(context, task, {
        turn_seen: context.panes.get(task.placement.pane ?? '')?.status?.turn?.ended_at,
      })
      return observation
    },

    async propose({ run, task, signal }, report) {
      // The task may have claimed its work by itself, and that may even have landed.
      const earlier = context.claims.ofTask(task.id)
      const own = earlier && earlier.state !== 'rejected' ? earlier : undefined
      const allow_empty = !task.descriptor.agent && own?.state !== 'committed'
      const claim = await setbacks.outlast(
        () => proposeFor(context, run, task, { ...report, allow_empty }),
        signal,
      )
      if (!claim && own) context.claims.setRevising(own.id, false)
      return (claim ?? (own?.state === 'committed' ? own : undefined))?.id
    },

    loadPlugin: async (name, { run, signal }) =>
      loadUserPlugin(
        resolve(run.workspace, name),
        run.settings.plugin_timeout,
        context.kernel.clock,
        signal,
        await context.environments.of(run.id, signal),
      ),
  }
}
