import type { TurnHint } from '../../api/agent-status.ts'
import { readStandardInput } from '../../store/standard-input.ts'
import { appendToLog, LOG_VARIABLE } from '../../panes/conversation-log.ts'

const TURN_EVENTS = new Map<unknown, TurnHint>([
  ['UserPromptSubmit', 'started'],
  ['Stop', 'finished'],
  ['StopFailure', 'failed'],
  ['Interrupt', 'interrupted'],
])

/** `flk hook`: logs the hook payload on stdin. The host checks it when it reads the log. */
export async function logHook(agent: string): Promise<void> {
  const log = process.env[LOG_VARIABLE]
  if (!log) return
  const payload = JSON.parse(await readStandardInput())
  // A subagent's turns are not those of the conversation.
  if (payload.agent_id) return
  const event = TURN_EVENTS.get(payload.hook_event_name)
  appendToLog(log, {
    type: 'hook',
    agent,
    event,
    at: Date.now(),
    cause: event === 'failed' ? (payload.last_assistant_message ?? payload.error) : undefined,
    conversation_id: payload.session_id,
    transcript: payload.transcript_path,
    cwd: payload.cwd,
    model: payload.model,
    reply: event === 'finished' ? payload.last_assistant_message : undefined,
  })
}
