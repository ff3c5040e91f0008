import { questionOf, secondsUntil, USAGE, type Entry, type Wire } from './wire.ts'

function entriesOf({ role, parts }: any): Entry[] {
  return parts.flatMap((part: any) => {
    if (part.functionCall) return { role: 'call', text: part.functionCall.name }
    if (part.functionResponse) {
      const { output, error } = part.functionResponse.response
      return { role: 'result', text: String(output ?? error) }
    }
    return part.text ? { role: role === 'user' ? 'user' : 'reply', text: part.text } : []
  })
}

/** Google's generateContent API. */
export const gemini: Wire = {
  agent: 'gemini',
  path: /^\/v1beta\/models\//,
  read(body) {
    const tools = (body.tools ?? []).flatMap((tool: any) => tool.functionDeclarations ?? [])
    return {
      side: tools.length === 0,
      entries: body.contents.flatMap(entriesOf),
      tools: tools.map((tool: any) => tool.name),
    }
  },
  calls(action) {
    switch (action.kind) {
      case 'shell':
        return [
          { name: 'run_shell_command', args: { command: action.command, description: 'Run a command' } },
        ]
      case 'write':
        return [{ name: 'write_file', args: { file_path: action.path, content: action.content } }]
      case 'edit': {
        const change = { old_string: action.from, new_string: action.to }
        return [
          { name: 'replace', args: { file_path: action.path, instruction: 'Edit the file', ...change } },
        ]
      }
      case 'ask':
        return [{ name: 'ask_user', args: { questions: [{ ...questionOf(action), type: 'choice' }] } }]
      case 'mcp':
        return [{ name: `mcp_${action.server}_${action.tool}`, args: action.args }]
    }
  },
  stream: (move) => [
    {
      candidates: [
        {
          content: { role: 'model', parts: ['text' in move ? move : { functionCall: move }] },
          finishReason: 'STOP',
        },
      ],
      usageMetadata: {
        promptTokenCount: USAGE.input + USAGE.cached,
        cachedContentTokenCount: USAGE.cached,
        candidatesTokenCount: USAGE.output,
        totalTokenCount: USAGE.input + USAGE.cached + USAGE.output,
      },
    },
  ],
  error: (code, message) => ({
    status: code,
    body: { error: { code, message, status: code < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL' } },
  }),
  quota: (resetAt) => ({
    status: 429,
    body: {
      error: {
        code: 429,
        message: 'You have exhausted your quota on this model.',
        status: 'RESOURCE_EXHAUSTED',
        details: [
          {
            '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
            reason: 'QUOTA_EXHAUSTED',
            domain: 'cloudcode-pa.googleapis.com',
          },
          { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${secondsUntil(resetAt)}s` },
        ],
      },
    },
  }),
}
