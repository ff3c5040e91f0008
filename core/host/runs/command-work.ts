import type { Attempt } from '../../engine/run-host.ts'
import { toShellCommand } from '../../panes/shell-command.ts'
import type { Observation } from '../../plugins/plugin.ts'
import { underDeadline } from './deadline.ts'
import { attemptKey, place, prepare } from './placement.ts'
import type { WorkContext } from './run-context.ts'

/** Runs a command in a pane. Its key makes sure that one attempt runs it once, whatever happens to the host. */
export async function runCommand(
  context: WorkContext,
  command: string,
  attempt: Attempt,
): Promise<Observation> {
  const { panes } = context
  const { task, signal } = attempt
  const { id } =
    panes.byKey(attemptKey(task)) ??
    (await panes.start({
      ...(await prepare(context, attempt)),
      purpose: 'task',
      command: ['sh', '-c', toShellCommand(command)],
    }))
  if (task.state === 'cancelled') await panes.close(id)
  signal.throwIfAborted()
  place(context, task, { pane: id })
  const ended = await underDeadline(context, attempt, id, () => panes.exited(id, signal))
  const output = (await panes.read(id)).trim()
  if (!ended) return { outcome: 'overdue', exit_code: null, output }
  // Closing a pane that has finished takes nothing from its result.
  const lost = ended.exit_code === null || (ended.closed && ended.exit_code > 128)
  return lost
    ? { outcome: 'lost', exit_code: null, output }
    : { outcome: 'exited', exit_code: ended.exit_code, output }
}
