import type { Pane } from '../../api/panes.ts'
import type { Attempt } from '../../engine/run-host.ts'
import { attemptKey } from './placement.ts'
import type { WorkContext } from './run-context.ts'

/** With no deadline of its own, a task is only pointed out to the developer, after this long. */
const DEFAULT_DEADLINE_MS = 60 * 60_000

export function recoveryOf({ task: { descriptor } }: Attempt) {
  return descriptor.recovery ?? (descriptor.deadline && !descriptor.agent ? 'retry' : 'escalate')
}

/**
 * Holds a pane to its task's commitment until `work` is done. Gives nothing if the deadline passed first and
 * the recovery rule ended the pane.
 */
export async function underDeadline(
  { commitments, panes, kernel }: WorkContext,
  attempt: Attempt,
  owner: string,
  work: () => Promise<Pane>,
): Promise<Pane | undefined> {
  const { task, signal } = attempt
  const key = attemptKey(task)
  const recovery = recoveryOf(attempt)
  const deadline_ms = task.descriptor.deadline ?? DEFAULT_DEADLINE_MS
  commitments.take({
    key,
    owner,
    condition: `finish the task "${task.descriptor.name}"`,
    deadline_ms,
    recovery,
  })

  let overdue = false
  const enforce = () => {
    if (overdue || !['retry', 'reassign'].includes(recovery) || commitments.get(key)?.state !== 'overdue')
      return
    overdue = true
    kernel.background(`Ending ${key}`, () => panes.close(owner))
  }
  const stops = [
    commitments.expired.on(enforce),
    // Some agents sit out a rate limit within their turn.
    panes.changed.on(({ id, status }) => {
      if (id === owner) commitments[status?.failure?.kind === 'rate_limit' ? 'hold' : 'release'](key)
    }),
  ]
  try {
    if (panes.require(owner).state !== 'exited' || panes.require(owner).closed) enforce()
    const pane = await work().catch((error: unknown) => {
      if (!overdue || signal.aborted) throw error
    })
    if (overdue) await panes.close(owner)
    else commitments.satisfy(key)
    return (!overdue && pane) || undefined
  } finally {
    for (const stop of stops) stop()
    if (!kernel.closing.aborted) commitments.cancel(key)
  }
}
