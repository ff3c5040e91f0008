import { questionOf, secondsUntil, textOf, USAGE, type Entry, type Wire } from './wire.ts'

const failure = (type: string, message: string) => ({ type: 'error', error: { type, message } })

function entriesOf({ role, content }: any): Entry[] {
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content
  return blocks.flatMap((block: any) => {
    if (block.type === 'tool_use') return { role: 'call', text: block.name }
    if (block.type === 'tool_result') return { role: 'result', text: textOf(block.content) }
    if (block.type !== 'text' || role === 'system') return []
    return { role: role === 'user' ? 'user' : 'reply', text: block.text }
  })
}

/** Anthropic's Messages API. */
export const claude: Wire = {
  agent: 'claude',
  path: /^\/v1\/messages/,
  read: (body) => ({
    side: !body.tools?.length || Boolean(body.output_config?.format),
    entries: body.messages.flatMap(entriesOf),
    tools: (body.tools ?? []).map((tool: any) => tool.name),
  }),
  calls(action) {
    switch (action.kind) {
      case 'shell':
        return [{ name: 'Bash', args: { command: action.command, description: 'Run a command' } }]
      case 'write':
        return [
          { name: 'Read', args: { file_path: action.path } },
          { name: 'Write', args: { file_path: action.path, content: action.content } },
        ]
      case 'edit':
        return [
          { name: 'Read', args: { file_path: action.path } },
          { name: 'Edit', args: { file_path: action.path, old_string: action.from, new_string: action.to } },
        ]
      case 'ask':
        return [
          { name: 'AskUserQuestion', args: { questions: [{ ...questionOf(action), multiSelect: false }] } },
        ]
      case 'mcp':
        return [{ name: `mcp__${action.server}__${action.tool}`, args: action.args }]
    }
  },
  stream(move, id, { model }) {
    const usage = { input_tokens: USAGE.input, cache_read_input_tokens: USAGE.cached, output_tokens: 1 }
    const [content_block, delta, stop_reason] =
      'text' in move
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: move.text }, 'end_turn']
        : [
            { type: 'tool_use', id: `toolu_${id}`, name: move.name, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(move.args) },
            'tool_use',
          ]
    return [
      {
        type: 'message_start',
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: USAGE.output } },
      { type: 'message_stop' },
    ]
  },
  error: (status, message) => ({
    status,
    body: failure(status < 500 ? 'invalid_request_error' : 'api_error', message),
  }),
  quota: (resetAt) => ({
    status: 429,
    headers: {
      'retry-after': String(secondsUntil(resetAt)),
      'x-should-retry': 'false',
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': String(Math.ceil(resetAt.getTime() / 1000)),
    },
    body: failure('rate_limit_error', 'This request would exceed your rate limit.'),
  }),
}
