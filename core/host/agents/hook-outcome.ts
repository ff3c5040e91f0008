import type { Failure, Turn } from '../../api/agent-status.ts'
import { failureOf, UNKNOWN_CAUSE } from '../../detection/failure.ts'
import type { Kernel } from '../kernel.ts'
import type { ConversationState, HookEvent } from './conversation.ts'
import type { Conversations } from './conversations.ts'

/** How long after the end of a turn its hook is awaited. A hook is a process, which starts slowly under load. */
const END_HOOK_TIMEOUT_MS = 10_000

/** The hook that ended `turn`, or `pending` if the agent runs hooks and that one has yet to arrive. */
export function findEndHook(
  { hook_events: events }: Pick<ConversationState, 'hook_events'>,
  turn: Turn,
): HookEvent | 'pending' | undefined {
  if (!events) return undefined
  const start = events.findLastIndex(({ event, at }) => event === 'started' && at <= turn.ended_at)
  if (events.length === 0) return 'pending'
  // With no `started` hook, an earlier failure may be that of an earlier turn.
  if (start < 0)
    return events.find(({ event, at }) => event === 'failed' && (at > turn.ended_at || turn.count === 1))
  const next = events.findIndex(({ event }, index) => event === 'started' && index > start)
  const ends = events.slice(start + 1, next < 0 ? undefined : next)
  // An agent that resumes by itself after a rate limit ends several turns after one `started`.
  const lateFailure = ends.find(({ event, at }) => event === 'failed' && at > turn.ended_at)
  return lateFailure ?? ends.at(-1) ?? (next < 0 ? 'pending' : undefined)
}

/** The failure that the agent's hook reports for `turn`. The screen can show the end of a turn before the hook runs. */
export async function waitForHookFailure(
  { clock, closing }: Kernel,
  conversations: Conversations,
  pane: string,
  turn: Turn,
): Promise<Failure | undefined> {
  const deadline = Math.min(turn.ended_at, clock.now()) + END_HOOK_TIMEOUT_MS
  for (;;) {
    const { promise: hookOrTimeout, resolve } = Promise.withResolvers<void>()
    const unsubscribe = conversations.hinted.on((hint) => hint.pane === pane && resolve())
    const cancelTimer = clock.after(Math.max(0, deadline - clock.now()), resolve)
    try {
      await conversations.catchUp(pane)
      const hook = findEndHook(conversations.state(pane) ?? {}, turn)
      if (hook !== 'pending') return hook?.event === 'failed' ? getHookFailure(hook) : undefined
      if (clock.now() >= deadline || !conversations.runs(pane)) return undefined
      await hookOrTimeout
      closing.throwIfAborted()
    } finally {
      unsubscribe()
      cancelTimer()
    }
  }
}

function getHookFailure({ cause, at }: HookEvent): Failure {
  return failureOf(cause || UNKNOWN_CAUSE, at)
}
