import type { Action } from './script.ts'

export type AgentName = 'claude' | 'codex' | 'gemini' | 'opencode'

/** One item of a conversation, in any wire format. */
export type Entry = { role: 'user' | 'reply' | 'call' | 'result'; text: string }

type Call = { name: string; args: object | string; namespace?: string }
export type Move = { text: string } | Call

export interface Failure {
  status: number
  headers?: Record<string, string>
  body: object
}

/** What every answer says that it used. `input` leaves out `cached`. */
export const USAGE = { input: 1000, cached: 200, output: 80 }

/** One vendor's API, as one agent speaks it. */
export interface Wire {
  agent: AgentName
  path: RegExp
  /** Titles, suggestions and routing are side calls, which no script answers. */
  read(body: any): { side: boolean; entries: Entry[]; tools: string[] }
  calls(action: Exclude<Action, { kind: 'say' }>): Call[]
  /** The server-sent events of one answer. */
  stream(move: Move, id: string, body: any): (object | string)[]
  error(status: number, message: string): Failure
  quota(resetAt: Date): Failure
}

export const secondsUntil = (time: Date) => Math.max(1, Math.ceil((time.getTime() - Date.now()) / 1000))

/** The text of content that is a string or a list of parts. */
export const textOf = (content: any): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : String(content ?? '')

export const questionOf = ({ question, options }: { question: string; options: string[] }) => ({
  question,
  header: 'Question',
  options: options.map((label) => ({ label, description: `Choose ${label}` })),
})
