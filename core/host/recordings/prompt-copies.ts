import type { Pane } from '../../api/panes.ts'
import type { PaneScrub } from '../../panes/protocol.ts'
import { quoteSummary } from '../../plugins/review.ts'
import { OPERATOR } from '../caller.ts'
import type { Kernel } from '../kernel.ts'

/** Takes pruned texts out of the prompts with which Flock started agents. */
export class PromptScrubber {
  readonly #texts: ReadonlySet<string>
  readonly #summaryQuotes: ReadonlySet<string>

  constructor(texts: ReadonlySet<string>) {
    this.#texts = texts
    this.#summaryQuotes = new Set(Array.from(texts, quoteSummary))
  }

  /** A reviewer's prompt quotes a claim's summary. That of a later attempt ends in the feedback. */
  scrub(prompt: string): string {
    const paragraphs = prompt.split('\n\n').filter((paragraph) => !this.#summaryQuotes.has(paragraph))
    const rest = paragraphs.join('\n\n')
    for (let index = rest.indexOf('\n\n'); index >= 0; index = rest.indexOf('\n\n', index + 1))
      if (this.#texts.has(rest.slice(index + 2).toWellFormed())) return rest.slice(0, index)
    return rest
  }
}

/** For an agent that took its prompt as an argument, which is stored in its pane's row. */
export function createCommandScrub(
  { id, started_at, agent, command }: Pane,
  scrubber: PromptScrubber,
): PaneScrub | undefined {
  const shortened = agent ? command.map((word) => scrubber.scrub(word)) : command
  const isChanged = shortened.some((word, index) => word !== command[index])
  return isChanged ? { id, started_at, command: shortened } : undefined
}

/** For an agent that was to be typed its prompt, which stays stored if its delivery failed. */
export async function cancelFailedPrompts(
  { views, router, closing }: Kernel,
  scrubber: PromptScrubber,
): Promise<void> {
  for (const { id, pane, state, text } of views.rows('prompts')) {
    if (state !== 'failed' || id !== `first-${pane}` || scrubber.scrub(text) === text) continue
    await router.call('prompt.cancel', { id }, { caller: OPERATOR, signal: closing, notify: () => {} })
  }
}
