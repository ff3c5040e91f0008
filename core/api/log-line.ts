// What an agent's shim and hooks write in the log of its pane.
import { z } from 'zod'
import { TurnHint } from './agent-status.ts'
import { Tokens } from './agents.ts'
import { Launch } from './launch.ts'

/** The tokens of one message. Agents write a message down several times, and the last time counts. */
const Usage = Tokens.extend({ of: z.string() })
export type Usage = z.infer<typeof Usage>

/** It goes on a command line, where it must not read as an option. */
const ConversationId = z.string().regex(/^\w[\w.:-]{0,199}$/)

/** The variables that select an agent's account. Null means unset. */
const AccountVariables = z.record(z.string(), z.string().nullable())
export type AccountVariables = z.infer<typeof AccountVariables>

const Launched = z.object({
  type: z.literal('launch'),
  agent: z.string(),
  at: z.number(),
  pid: z.number(),
  cwd: z.string(),
  /** Where the agent keeps its own files. */
  home: z.string(),
  kept: z.array(z.string()),
  account: AccountVariables.optional(),
  conversation_id: ConversationId.nullable(),
  format: Launch.shape.transcript,
})
export type Launched = z.infer<typeof Launched>

const said = z.string().nullish().catch(undefined)

const Hook = z.object({
  type: z.literal('hook'),
  agent: z.string(),
  event: TurnHint.optional(),
  at: z.number().optional(),
  /** Why the turn failed. */
  cause: said,
  conversation_id: ConversationId.optional(),
  transcript: said,
  cwd: said,
  model: said,
  reply: said,
  usage: Usage.optional(),
})

export const LogLine = z.discriminatedUnion('type', [Launched, Hook])
export type LogLine = z.infer<typeof LogLine>
