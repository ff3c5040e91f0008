import { questionOf, secondsUntil, textOf, USAGE, type Entry, type Wire } from './wire.ts'

function entriesOf({ role, content, tool_calls }: any): Entry[] {
  if (tool_calls?.length) return tool_calls.map((call: any) => ({ role: 'call', text: call.function.name }))
  if (role === 'system') return []
  return [{ role: role === 'tool' ? 'result' : role === 'user' ? 'user' : 'reply', text: textOf(content) }]
}

/** The Chat Completions API. */
export const opencode: Wire = {
  agent: 'opencode',
  path: /^\/v1\/chat\/completions/,
  read: (body) => ({
    side: !body.tools?.length,
    entries: body.messages.flatMap(entriesOf),
    tools: (body.tools ?? []).map((tool: any) => tool.function.name),
  }),
  calls(action) {
    switch (action.kind) {
      case 'shell':
        return [{ name: 'bash', args: { command: action.command, description: 'Run a command' } }]
      case 'write':
        return [{ name: 'write', args: { filePath: action.path, content: action.content } }]
      case 'edit':
        return [
          { name: 'read', args: { filePath: action.path } },
          { name: 'edit', args: { filePath: action.path, oldString: action.from, newString: action.to } },
        ]
      case 'ask':
        return [{ name: 'question', args: { questions: [questionOf(action)] } }]
      case 'mcp':
        return [{ name: `${action.server}_${action.tool}`, args: action.args }]
    }
  },
  stream(move, id, { model }) {
    const chunk = (choice: object, usage?: object) => ({
      id,
      model,
      choices: [{ index: 0, ...choice }],
      usage,
    })
    const call = 'text' in move ? undefined : { name: move.name, arguments: JSON.stringify(move.args) }
    const delta =
      'text' in move
        ? { content: move.text }
        : { tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: call }] }
    const usage = {
      prompt_tokens: USAGE.input + USAGE.cached,
      prompt_tokens_details: { cached_tokens: USAGE.cached },
      completion_tokens: USAGE.output,
    }
    return [
      chunk({ delta: { role: 'assistant', ...delta } }),
      chunk({ delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }, usage),
      '[DONE]',
    ]
  },
  error: (status, message) => ({ status, body: { error: { type: 'invalid_request_error', message } } }),
  quota: (resetAt) => ({
    status: 429,
    headers: { 'retry-after': String(secondsUntil(resetAt)) },
    body: { error: { type: 'rate_limit_error', message: 'Usage limit reached.' } },
  }),
}
