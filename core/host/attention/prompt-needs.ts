import type { QueuedPrompt } from '../../api/agent-status.ts'
import type { Prompts } from '../agents/prompts.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Attention, SourceNeed } from './attention.ts'

const PROMPT_EXCERPT_LENGTH = 200
/** Most prompts are delivered within this time, and would only flash in the queue. */
const LISTING_DELAY_MS = 2000

/** Lists each prompt that waits or has failed. Only a stall or a failure is announced. */
export function addPromptNeeds(kernel: Kernel, attention: Attention, panes: Panes, prompts: Prompts): void {
  const { clock, views } = kernel
  let cancelTimer: (() => void) | undefined

  function toNeed({ id, pane, text, state, why, queued_at, stalled_at }: QueuedPrompt): SourceNeed {
    const { name = pane, workspace } = panes.get(pane) ?? {}
    const hasFailed = state === 'failed'
    const excerpt = text.length > PROMPT_EXCERPT_LENGTH ? `${text.slice(0, PROMPT_EXCERPT_LENGTH)}…` : text
    const heading = hasFailed ? 'A prompt was not delivered.' : 'A prompt is waiting.'
    return {
      id: hasFailed ? `prompt:${id}` : `prompt:${id}:${stalled_at ?? 'queued'}`,
      kind: 'notice',
      title: name,
      detail: [heading, why, `"${excerpt}"`].filter(Boolean).join(' '),
      since: queued_at,
      pane,
      workspace,
      prompt: id,
      silent: !hasFailed && stalled_at === undefined,
    }
  }

  function getListingDelay({ state, queued_at, stalled_at }: QueuedPrompt): number {
    if (state === 'failed' || stalled_at !== undefined) return 0
    return state === 'waiting' ? queued_at + LISTING_DELAY_MS - clock.now() : Infinity
  }

  attention.source('prompts', () => {
    const needs: SourceNeed[] = []
    let nextDelay = Infinity
    for (const prompt of prompts.list().filter(({ pane }) => !panes.get(pane)?.closed)) {
      const delay = getListingDelay(prompt)
      if (delay <= 0) needs.push(toNeed(prompt))
      else nextDelay = Math.min(nextDelay, delay)
    }
    cancelTimer?.()
    cancelTimer = nextDelay < Infinity ? clock.after(nextDelay, attention.touch) : undefined
    return needs
  })
  // Unlike `prompts.changed`, this also reports a change of `why`.
  views.touched.on((collection) => collection === 'prompts' && attention.touch())
}
