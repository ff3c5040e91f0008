import { stat } from 'node:fs/promises'
import { z } from 'zod'
import type { Launch } from '../../api/launch.ts'
import { applyReading, unread, type ConversationState, type Reading } from './conversation.ts'
import { readJsonLines } from './json-lines.ts'

type TranscriptFormat = NonNullable<Launch['transcript']>

/** A count that cannot be true must not spend a budget, or win it back. */
const count = z.int().min(0).max(1e12).catch(0)

const claude = z
  .object({
    type: z.literal('assistant'),
    message: z.object({
      id: z.string(),
      // Errors are written down as messages of this model.
      model: z.string().refine((name) => name !== '<synthetic>'),
      usage: z.object({
        input_tokens: count,
        cache_creation_input_tokens: count,
        cache_read_input_tokens: count,
        output_tokens: count,
      }),
    }),
  })
  .transform(({ message: { id, model, usage } }) => ({
    model,
    usage: {
      of: id,
      input: usage.input_tokens + usage.cache_creation_input_tokens,
      cached: usage.cache_read_input_tokens,
      output: usage.output_tokens,
    },
  }))

const codex = z
  .object({
    payload: z.object({
      type: z.literal('token_count'),
      info: z.object({
        total_token_usage: z.object({
          input_tokens: count,
          cached_input_tokens: count,
          output_tokens: count,
        }),
      }),
    }),
  })
  .transform(({ payload }) => {
    const {
      input_tokens,
      cached_input_tokens: cached,
      output_tokens: output,
    } = payload.info.total_token_usage
    return {
      usage: { of: 'the whole conversation', input: Math.max(0, input_tokens - cached), cached, output },
    }
  })

const gemini = z.union([
  z
    .object({
      type: z.literal('gemini'),
      id: z.string(),
      content: z.string().catch(''),
      model: z.string().optional(),
      tokens: z.object({ input: count, cached: count, output: count, thoughts: count }).nullish(),
    })
    .transform(({ id, content, model, tokens }) => ({
      reply: content || undefined,
      model,
      usage: tokens
        ? {
            of: id,
            input: Math.max(0, tokens.input - tokens.cached),
            cached: tokens.cached,
            output: tokens.output + tokens.thoughts,
          }
        : undefined,
    })),
  z
    .object({ type: z.literal('user'), content: z.array(z.object({ text: z.string() })) })
    .transform(({ content }) => ({ prompted: !content[0]?.text.startsWith('<session_context>') })),
])

const FORMATS: Record<TranscriptFormat, z.ZodType<Reading>> = { claude, codex, gemini }

/** Nothing for the many lines that say nothing of use. */
export function readTranscriptLine(format: TranscriptFormat, line: unknown): Reading | undefined {
  return FORMATS[format].safeParse(line).data
}

/** A conversation with what its transcript has gained since it was last read. */
export async function withTranscript(before: ConversationState): Promise<ConversationState> {
  const { transcript } = before
  const { format } = before.launch
  if (!transcript || !format) return before
  try {
    const found = await stat(transcript)
    if (!found.isFile() || found.size === before.transcript_read) return before
    let state = found.size < before.transcript_read ? unread(before) : before
    const transcript_read = await readJsonLines(transcript, state.transcript_read, (line) => {
      const reading = readTranscriptLine(format, line)
      if (reading) state = applyReading(state, reading)
    })
    return { ...state, transcript_read }
  } catch {
    // The file is the agent's: it is not written yet, or has been deleted. What the hooks said still holds.
    return before
  }
}
