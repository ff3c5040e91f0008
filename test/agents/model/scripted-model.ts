import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { setTimeout as delay } from 'node:timers/promises'
import { gunzipSync } from 'node:zlib'
import { claude } from './claude.ts'
import { codex } from './codex.ts'
import { gemini } from './gemini.ts'
import { opencode } from './opencode.ts'
import { Obstacle, type Step } from './script.ts'
import type { AgentName, Entry, Failure, Move, Wire } from './wire.ts'

const WIRES = [claude, codex, gemini, opencode]

/** An agent does not wait for a slow MCP server. A call that came too soon is made again, as a real model would. */
const TOO_SOON = /No such tool available: mcp__|unsupported call|not available to the model/
const AGAIN_MS = 500

/** The reply to a prompt that no script matches, and the end of a script that says nothing. */
const DEFAULT_REPLY = 'All right.'

/** One request of a turn. Side calls are not logged. */
export interface ModelRequest {
  agent: AgentName
  /** The whole conversation so far. */
  entries: Entry[]
  /** Everything the user has said, with what the agent added to it. */
  prompts: string[]
  /** What tools have returned. */
  results: string[]
  tools: string[]
  body: any
}

/** Steps, or a function that makes them from the matching prompt, anew for each request. */
type Steps = Step[] | ((prompt: string, request: ModelRequest) => Step[])

function sendJson(response: ServerResponse, { status, headers, body }: Failure) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
}

function sendEvent(response: ServerResponse, event: any) {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' })
  const name = event.type ? `event: ${event.type}\n` : ''
  response.write(`${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`)
}

/**
 * A model on loopback that speaks the API of each agent. It keeps no place in a script: each request holds
 * the conversation, so one script serves any number of agents, retries and resumes.
 */
export class ScriptedModel {
  readonly requests: ModelRequest[] = []
  readonly #scripts: { cue: string | RegExp; steps: Steps }[] = []
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch((error) => {
      if (!request.destroyed || request.complete) console.error('The scripted model failed:', error)
      response.destroy()
    })
  })

  static async start() {
    const model = new ScriptedModel()
    await once(model.#server.listen(0, '127.0.0.1'), 'listening')
    return model
  }

  get url() {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`
  }

  /** The latest prompt that holds some script's cue chooses the script. */
  on(cue: string | RegExp, steps: Steps) {
    this.#scripts.push({ cue, steps })
  }

  close() {
    this.#server.close()
    this.#server.closeAllConnections()
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const raw = await buffer(request)
    const url = request.url ?? ''
    const wire = WIRES.find(({ path }) => path.test(url))
    if (!wire) return sendJson(response, { status: 404, body: {} })
    if (/count_?tokens/i.test(url)) {
      return sendJson(response, { status: 200, body: { input_tokens: 1000, totalTokens: 1000 } })
    }
    const body = JSON.parse(String(request.headers['content-encoding'] === 'gzip' ? gunzipSync(raw) : raw))
    const { side, entries, tools } = wire.read(body)
    const answer = (move: Move) => wire.stream(move, randomUUID().replaceAll('-', ''), body)
    let next: (Obstacle | Move)[] = [{ text: '{"title":"A task"}' }]
    if (!side) {
      const texts = (role: string) => entries.filter((entry) => entry.role === role).map(({ text }) => text)
      const logged = {
        agent: wire.agent,
        entries,
        prompts: texts('user'),
        results: texts('result'),
        tools,
        body,
      }
      this.requests.push(logged)
      if (TOO_SOON.test(logged.results.at(-1) ?? '')) await delay(AGAIN_MS)
      next = this.#remaining(wire, logged)
    }
    for (const step of next) {
      if (!(step instanceof Obstacle)) {
        if (url.includes(':generateContent'))
          return sendJson(response, { status: 200, body: answer(step)[0] as object })
        for (const event of answer(step)) sendEvent(response, event)
        return response.end()
      }
      if (!step.active) continue
      step.meet()
      const { trouble } = step
      if (trouble.kind === 'drop') return request.socket.destroy()
      if (trouble.kind === 'http') return sendJson(response, wire.error(trouble.status, 'The model broke.'))
      if (trouble.kind === 'quota') return sendJson(response, wire.quota(trouble.resetAt))
      await step.released
    }
  }

  /** What is left of the script that the conversation is in. It always ends with a reply. */
  #remaining(wire: Wire, request: ModelRequest): (Obstacle | Move)[] {
    const end = { text: DEFAULT_REPLY }
    for (const [index, { role, text }] of [...request.entries.entries()].reverse()) {
      const script = role === 'user' && this.#latestCued(text)
      if (!script) continue
      const since = request.entries.slice(index + 1)
      const steps = typeof script.steps === 'function' ? script.steps(text, request) : script.steps
      const moves = steps.flatMap((step): (Obstacle | Move)[] => {
        if (step instanceof Obstacle) return [step]
        return step.kind === 'say' ? [{ text: step.text }] : wire.calls(step)
      })
      const said = (move: Obstacle | Move) =>
        'text' in move && since.some((entry) => entry.role === 'reply' && entry.text === move.text)
      let calls = since.filter((entry) => entry.role === 'call').length
      calls -= since.filter((entry) => entry.role === 'result' && TOO_SOON.test(entry.text)).length
      while (calls > 0 && moves.length > 0) if ('name' in moves.shift()!) calls--
      return moves.some(said) ? [end] : [...moves, end]
    }
    return [end]
  }

  /** An agent may join an interrupted prompt to the next, so the cue that stands last in the text wins. */
  #latestCued(text: string) {
    const place = ({ cue }: { cue: string | RegExp }) =>
      typeof cue === 'string' ? text.lastIndexOf(cue) : text.search(cue)
    return this.#scripts
      .filter((script) => place(script) >= 0)
      .sort((a, b) => place(a) - place(b))
      .at(-1)
  }
}
