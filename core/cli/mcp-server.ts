import { PassThrough } from 'node:stream'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'
import { version } from '../../package.json'
import { MAX_FRAME_BYTES, TOO_LARGE } from '../api/bounded-json.ts'
import { contract } from '../api/contract.ts'
import type { Call, Methods } from '../api/method.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import { call } from './client.ts'

/** Up to this, a call that is too large is answered, and the server goes on. */
const MAX_LINE_BYTES = 2 * MAX_FRAME_BYTES

const INSTRUCTIONS =
  'Flock supervises this agent. Work is done when its claim has passed its checks and been approved. ' +
  'Hand data to other tasks through slots, not prose.'

/** Offers each method of the contract that names a `tool`. The host knows the caller by its process. */
function createServer(): McpServer {
  const server = new McpServer({ name: 'flock', version }, { instructions: INSTRUCTIONS })
  for (const [name, { tool, summary, params }] of Object.entries(contract as Methods)) {
    if (!tool || !(params instanceof z.ZodObject)) continue
    // `env` is the environment of the developer's shell, which no agent supplies.
    const inputSchema = 'env' in params.shape ? params.omit({ env: true }) : params
    server.registerTool(tool, { description: summary, inputSchema }, async (input) => {
      // An agent that was typed into a shell may be in another folder than its pane began in.
      const here = 'folder' in params.shape ? { folder: process.cwd() } : {}
      try {
        const result = await (call as Call<Methods>)(name, { ...here, ...input })
        return { content: [{ type: 'text', text: JSON.stringify(result ?? {}) }] }
      } catch (error) {
        return { isError: true, content: [{ type: 'text', text: messageOf(error) }] }
      }
    })
  }
  return server
}

export async function serveMcp(): Promise<void> {
  // The transport drops the calls under way when its input ends. Not told of the end, it answers them, and then
  // nothing keeps the process.
  const input = process.stdin.pipe(new PassThrough(), { end: false })
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: MAX_LINE_BYTES })
  serveStdio(createServer, { transport })
  // The last line may lack its end.
  process.stdin.on('end', () => input.write('\n'))
  const failure = await new Promise<string>((resolve) => {
    // It closes only on a line that it cannot hold.
    transport.onclose = () => resolve(TOO_LARGE)
    process.stdin.on('error', (error) => resolve(`The input cannot be read: ${error.message}`))
  })
  process.stdin.destroy()
  throw new Refusal(failure)
}
