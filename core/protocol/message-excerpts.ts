import { resolveExcerpt, type ReadExcerpt } from '../api/excerpts.ts'
import type { Envelope } from '../api/messages.ts'

// A signed body holds a fallback for each text that quotes output. These functions give the text itself.

type WithOutput = { output: string; output_excerpt?: string }
type WithSummary = { summary: string; summary_excerpt?: string }

export function restoreOutput<Check extends WithOutput>(check: Check, read: ReadExcerpt): Check {
  return { ...check, output: resolveExcerpt(read, check.output_excerpt, check.output) }
}

export function restoreSummary<Version extends WithSummary>(version: Version, read: ReadExcerpt): Version {
  return { ...version, summary: resolveExcerpt(read, version.summary_excerpt, version.summary) }
}

/** For display: the signature covers the body as it was stored. */
export function restoreEnvelope<Message extends Envelope>(message: Message, read: ReadExcerpt): Message {
  const body = message.body as Partial<WithSummary & { check: WithOutput }> | null | undefined
  if (body?.check?.output_excerpt)
    return { ...message, body: { ...body, check: restoreOutput(body.check, read) } }
  return body?.summary_excerpt ? { ...message, body: restoreSummary(body as WithSummary, read) } : message
}
