import { z } from 'zod'
import type { Methods } from './method.ts'

/** A command that takes less than this has ended before anyone looked away. */
export const LONG_COMMAND_MS = 5000

export const AgentState = z.enum(['working', 'blocked', 'idle', 'failed', 'unknown'])
export type AgentState = z.infer<typeof AgentState>

/** What a blocked agent asks. With no options, it can be answered only in its pane. */
export const Dialog = z.object({
  /** Names this one showing of this one question. An answer quotes it, and is dropped if it has changed. */
  id: z.string(),
  asked_at: z.number(),
  kind: z.enum(['permission', 'question', 'trust', 'auth', 'other']),
  question: z.string(),
  /** The command, diff or other text above the options, as the screen shows it. */
  detail: z.string(),
  options: z.array(z.string()),
  /** The screen lacks part of the command, diff or options. `options` is then empty. */
  truncated: z.boolean().optional(),
})
export type Dialog = z.infer<typeof Dialog>

export const TRUNCATED_DIALOG = 'This dialog is cut off. Read all of it in the pane, and answer it there.'

export const Failure = z.object({
  kind: z.enum(['rate_limit', 'network', 'auth', 'other']),
  cause: z.string(),
  /** When a rate limit ends, if the agent says. */
  resets_at: z.number().optional(),
  /** The agent will go on by itself then, so it needs no prompt. */
  resumes: z.boolean().optional(),
})
export type Failure = z.infer<typeof Failure>

/** The last turn that ended. A denied permission that ends a turn counts as `interrupted`. */
export const Turn = z.object({
  count: z.number(),
  outcome: z.enum(['finished', 'interrupted', 'failed']),
  ended_at: z.number(),
})
export type Turn = z.infer<typeof Turn>

/** What an agent's hook says of a turn. */
export const TurnHint = z.enum(['started', ...Turn.shape.outcome.options])
export type TurnHint = z.infer<typeof TurnHint>

/** What detection reads from a pane. Times are milliseconds since the epoch. */
export const AgentStatus = z.object({
  /** The agent in the foreground, also one that was typed into a shell. */
  agent: z.string().optional(),
  state: AgentState,
  since: z.number(),
  /** It rests at its input box, and no dialog would catch a key. */
  takes_input: z.boolean(),
  draft: z.boolean(),
  /** Shells or subagents of its own still run, whatever the state. */
  background: z.boolean(),
  dialog: Dialog.optional(),
  failure: Failure.optional(),
  turn: Turn.optional(),
  /** The last bell or desktop notification of a program that is no known agent. */
  notice: z.object({ count: z.number(), text: z.string(), at: z.number() }).optional(),
})
export type AgentStatus = z.infer<typeof AgentStatus>

export const Explanation = z.object({
  state: z.string(),
  /** Left out once the pane has exited. */
  status: AgentStatus.optional(),
  /** One sentence for each thing seen, the one that decided first. */
  evidence: z.array(z.string()),
})
export type Explanation = z.infer<typeof Explanation>

/** The longest prompt, in characters. Past this a file is the better way to hand text to an agent. */
export const MAX_PROMPT_LENGTH = 100_000

export const PromptText = z
  .string()
  .max(MAX_PROMPT_LENGTH, `A prompt can have ${MAX_PROMPT_LENGTH} characters. Put the rest in a file.`)
  .regex(/[^\s\p{Cc}]/u, 'The prompt is empty.')

/** The agent process that a prompt is for. */
export const PromptRecipient = z.object({ agent: z.string(), pid: z.number() })
export type PromptRecipient = z.infer<typeof PromptRecipient>

/** A prompt that has not reached its agent yet. One that failed stays until it is cancelled. */
export const QueuedPrompt = z.object({
  id: z.string(),
  pane: z.string(),
  text: z.string(),
  state: z.enum(['waiting', 'sending', 'failed']),
  /** What it waits for, or why it failed. */
  why: z.string(),
  queued_at: z.number(),
  /** Left out until an agent runs in the pane. */
  recipient: PromptRecipient.optional(),
  /** Set while it waits for something that only the developer can clear, such as a draft. */
  stalled_at: z.number().optional(),
})
export type QueuedPrompt = z.infer<typeof QueuedPrompt>

/** The pane host's answer to a prompt. `turn` is the count with which its turn will end. */
export const Submission = z.discriminatedUnion('sent', [
  z.object({ sent: z.literal(true), turn: z.number() }),
  z.object({
    sent: z.literal(false),
    why: z.string(),
    retry_ms: z.number().optional(),
    /** Something that no rule knows is in the way, and will stay until someone looks. */
    covered: z.boolean().optional(),
  }),
])
export type Submission = z.infer<typeof Submission>

export const agentStatusMethods = {
  'pane.explain': {
    summary: 'Names the evidence for the state of a pane.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ pane: z.string() }),
    result: Explanation,
  },
  'pane.prompt': {
    summary: 'Submits a prompt and confirms that its turn began. Refuses a blocked or unknown pane.',
    // A pane may prompt those that it started.
    access: 'anyone',
    params: z.strictObject({ pane: z.string(), text: PromptText, timeout_ms: z.number().min(0).optional() }),
    result: z.object({ turn: z.number() }),
  },
  'pane.answer': {
    summary: 'Picks an option of a dialog by its index, unless the dialog has changed.',
    access: 'operator',
    params: z.strictObject({ pane: z.string(), dialog: z.string(), option: z.int().min(0) }),
    result: z.void(),
  },
  'prompt.queue': {
    summary: 'Queues a prompt for each of some panes. Each is submitted once its agent takes input.',
    access: 'operator',
    params: z.strictObject({ panes: z.array(z.string()).min(1), text: PromptText }),
    result: z.array(QueuedPrompt),
  },
  'prompt.list': {
    summary: 'Lists the prompts that have not reached their agents.',
    access: 'anyone',
    params: z.strictObject({}),
    result: z.array(QueuedPrompt),
  },
  'prompt.cancel': {
    summary: 'Drops a prompt that waits or has failed.',
    access: 'operator',
    params: z.strictObject({ id: z.string() }),
    result: z.void(),
  },
} satisfies Methods
