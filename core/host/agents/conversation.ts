import type { TurnHint } from '../../api/agent-status.ts'
import { MAX_REPLY_LENGTH, type Tokens } from '../../api/agents.ts'
import type { Launched, LogLine, Usage } from '../../api/log-line.ts'

/** Enough for the last turn that ended, and for those that began while the host had yet to look at it. */
const MAX_HOOK_EVENTS = 8
const MAX_CAUSE_LENGTH = 1000

export interface HookEvent {
  event: TurnHint
  at: number
  cause?: string
}

/** All that is known of the latest conversation in one pane. */
export interface ConversationState {
  launch: Launched
  conversation_id: string | null
  /** The folder in which it began. An agent finds a conversation only from there. */
  cwd: string
  /** Before the first prompt there is nothing to resume. */
  prompted: boolean
  transcript: string | null
  /** How many bytes of the transcript have been read. */
  transcript_read: number
  last_reply: string | null
  model: string | null
  tokens: Tokens | null
  last_usage: Usage | null
  resumed_in: string | null
  /** The latest hooks that marked turns. Undefined until this launch has run a hook of any kind. */
  hook_events?: HookEvent[]
}

/** What one line of a transcript or log adds to what is known. */
export interface Reading {
  prompted?: boolean
  reply?: string
  model?: string
  usage?: Usage
}

function fresh(launch: Launched, conversation_id: string | null, cwd: string): ConversationState {
  return {
    launch,
    conversation_id,
    cwd,
    prompted: false,
    transcript: null,
    transcript_read: 0,
    last_reply: null,
    model: null,
    tokens: null,
    last_usage: null,
    resumed_in: null,
  }
}

export function applyReading(state: ConversationState, reading: Reading): ConversationState {
  const { usage } = reading
  const replaced = state.last_usage?.of === usage?.of ? state.last_usage : null
  const sum = (kind: keyof Tokens) =>
    (state.tokens?.[kind] ?? 0) - (replaced?.[kind] ?? 0) + (usage?.[kind] ?? 0)
  return {
    ...state,
    prompted: state.prompted || reading.prompted === true || usage !== undefined,
    last_reply: reading.reply?.slice(0, MAX_REPLY_LENGTH) ?? state.last_reply,
    model: reading.model ?? state.model,
    ...(usage && {
      tokens: { input: sum('input'), cached: sum('cached'), output: sum('output') },
      last_usage: usage,
    }),
  }
}

/** The state in which a transcript is read from its start, as when its agent has written it anew. */
export function unread(state: ConversationState): ConversationState {
  return { ...state, transcript_read: 0, tokens: null, last_usage: null }
}

export function applyLogLine(
  state: ConversationState | undefined,
  line: LogLine,
): ConversationState | undefined {
  const id = line.conversation_id
  if (line.type === 'launch') {
    if (id && state?.conversation_id === id)
      return { ...state, launch: line, resumed_in: null, hook_events: undefined }
    return { ...fresh(line, id ?? null, line.cwd), prompted: Boolean(id) }
  }
  // An agent that was suspended, and has since been followed by another, may still speak.
  if (state?.launch.agent !== line.agent) return state
  let next = id && id !== state.conversation_id ? fresh(state.launch, id, line.cwd ?? state.cwd) : state
  if (line.transcript && line.transcript !== next.transcript)
    next = { ...unread(next), transcript: line.transcript }
  if (line.at !== undefined) {
    const { event, at } = line
    const added = event ? [{ event, at, cause: line.cause?.slice(0, MAX_CAUSE_LENGTH) }] : []
    next = { ...next, hook_events: [...(next.hook_events ?? []), ...added].slice(-MAX_HOOK_EVENTS) }
  }
  // A turn that ends without a word must not pass an older reply off as its own.
  if (line.event === 'finished') next = { ...next, last_reply: null }
  return applyReading(next, {
    prompted: line.event !== undefined,
    reply: line.reply || undefined,
    model: line.model ?? undefined,
    usage: line.usage,
  })
}
