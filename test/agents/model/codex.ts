import { questionOf, textOf, USAGE, type Entry, type Move, type Wire } from './wire.ts'

function entriesOf(item: any): Entry[] {
  if (item.type.endsWith('_call')) return [{ role: 'call', text: item.name }]
  if (item.type.endsWith('_call_output')) return [{ role: 'result', text: textOf(item.output) }]
  if (item.role === 'user') return [{ role: 'user', text: textOf(item.content) }]
  return item.role === 'assistant' ? [{ role: 'reply', text: textOf(item.content) }] : []
}

const marked = (mark: string, text: string) => text.replace(/\n$/, '').replace(/^/gm, mark)
const patch = (...lines: string[]) => [
  { name: 'apply_patch', args: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') },
]

function itemOf(move: Move, id: string) {
  if ('text' in move) {
    const content = [{ type: 'output_text', text: move.text }]
    return { type: 'message', id: `msg_${id}`, role: 'assistant', content }
  }
  const { name, namespace, args } = move
  return typeof args === 'string'
    ? { type: 'custom_tool_call', call_id: `call_${id}`, name, input: args }
    : { type: 'function_call', call_id: `call_${id}`, name, namespace, arguments: JSON.stringify(args) }
}

/** OpenAI's Responses API. */
export const codex: Wire = {
  agent: 'codex',
  path: /^\/v1\/responses/,
  read: (body) => ({
    side: Boolean(body.text?.format),
    entries: body.input.flatMap(entriesOf),
    tools: (body.tools ?? []).map((tool: any) => tool.name),
  }),
  calls(action) {
    switch (action.kind) {
      case 'shell': {
        // Outside Codex's own sandbox, which a container may not be able to make.
        const escalated = { sandbox_permissions: 'require_escalated', justification: 'Run a command' }
        return [{ name: 'exec_command', args: { cmd: action.command, yield_time_ms: 30_000, ...escalated } }]
      }
      case 'write':
        return patch(`*** Add File: ${action.path}`, marked('+', action.content))
      case 'edit':
        return patch(
          `*** Update File: ${action.path}`,
          '@@',
          marked('-', action.from),
          marked('+', action.to),
        )
      case 'ask':
        return [
          { name: 'request_user_input', args: { questions: [{ ...questionOf(action), id: 'choice' }] } },
        ]
      case 'mcp':
        return [{ name: action.tool, namespace: `mcp__${action.server}`, args: action.args }]
    }
  },
  stream(move, id) {
    const item = itemOf(move, id)
    const usage = {
      input_tokens: USAGE.input + USAGE.cached,
      input_tokens_details: { cached_tokens: USAGE.cached },
      output_tokens: USAGE.output,
      total_tokens: USAGE.input + USAGE.cached + USAGE.output,
    }
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      ...('text' in move
        ? [
            { type: 'response.output_item.added', item: { ...item, content: [] } },
            { type: 'response.output_text.delta', delta: move.text },
          ]
        : []),
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id: `resp_${id}`, usage } },
    ]
  },
  error: (status, message) => ({ status, body: { error: { type: 'invalid_request_error', message } } }),
  quota: (resetAt) => ({
    status: 429,
    body: {
      error: {
        type: 'usage_limit_reached',
        message: 'The usage limit has been reached',
        resets_at: Math.ceil(resetAt.getTime() / 1000),
      },
    },
  }),
}
