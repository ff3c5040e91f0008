import { z } from 'zod'
import { inertJson } from '../api/inert-json.ts'
import { describeIssues } from '../api/method.ts'
import { Size } from '../api/panes.ts'
import { messageOf, Refusal } from '../api/refusal.ts'

const YEAR_SECONDS = 365 * 24 * 3600

export interface CastHeader {
  version: 1 | 2 | 3
  size: Size
  /** Milliseconds since the epoch. */
  started_at?: number
  title?: string
  command?: string
}

/** `t` is in seconds from the start, in every version. */
export type CastEvent = { t: number } & (
  | { type: 'output' | 'input' | 'marker'; data: string }
  | { type: 'resize'; size: Size }
  | { type: 'exit'; code: number }
)

const CODES = { output: 'o', input: 'i', marker: 'm', resize: 'r', exit: 'x' } as const
const TYPES = new Map(
  Object.entries(CODES).map(([type, code]) => [code as string, type as CastEvent['type']]),
)

const described = {
  timestamp: z
    .number()
    .min(0)
    .max(200 * YEAR_SECONDS, 'it is too far ahead; give seconds since 1970, not milliseconds')
    .nullish(),
  title: z.string().nullish(),
  command: z.string().nullish(),
}
const Header = z.discriminatedUnion(
  'version',
  [
    z.object({ version: z.literal(2), width: Size.shape.cols, height: Size.shape.rows, ...described }),
    z.object({ version: z.literal(3), term: Size, ...described }),
  ],
  { error: 'an asciicast of version 1, 2 or 3 was expected' },
)

const V1Document = z.object({
  version: z.literal(1, 'an asciicast of version 1, 2 or 3 was expected'),
  width: Size.shape.cols,
  height: Size.shape.rows,
  ...described,
  stdout: z.custom<unknown[]>(Array.isArray, 'a list of [delay, data] frames was expected'),
})

function describeCast({ timestamp, title, command }: z.infer<z.ZodObject<typeof described>>) {
  return {
    started_at: timestamp ? Math.round(timestamp * 1000) : undefined,
    title: title ?? undefined,
    command: command ?? undefined,
  }
}

/** Whether a file that begins with `head` is one JSON document, as version 1 is, and not a line for each event. */
export function isCastDocument(head: string): boolean {
  // The keys of a document come in any order, so its version may lie beyond `head`.
  return /^\s*\{/.test(head) && !/"version"\s*:\s*(?!1\b)\d/.test(head)
}

/** Reads an asciicast of version 1. A refusal names the file, and the frame if one is at fault. */
export function parseCastDocument(name: string, text: string): { header: CastHeader; events: CastEvent[] } {
  let json: unknown
  try {
    json = JSON.parse(text)
  } catch (error) {
    // The parser's message may quote several lines of the file.
    const cause = messageOf(error).replace(/[\s\p{Cc}]+/gu, ' ')
    throw new Refusal(
      `${name} is cut short, or is not the one JSON document of an asciicast of version 1: ${cause}`,
    )
  }
  const { data: document, error } = V1Document.safeParse(json)
  if (error) throw new Refusal(`${name}: ${describeIssues(error)}`)
  let t = 0
  const events = document.stdout.map((frame, index): CastEvent => {
    const [delay, data] = Array.isArray(frame) && frame.length === 2 ? frame : []
    if (typeof delay !== 'number' || typeof data !== 'string')
      throw new Refusal(`${name}: frame ${index + 1} of stdout is not [delay, data], a number and a string`)
    if (delay < 0 || (t += delay) > YEAR_SECONDS)
      throw new Refusal(`${name}: frame ${index + 1} of stdout: ${describeBadTime(delay)}`)
    return { t, type: 'output', data }
  })
  const size = { cols: document.width, rows: document.height }
  return { header: { version: 1, size, ...describeCast(document) }, events }
}

const describeBadTime = (time: number) => `the time ${time} is negative, or more than a year in`

/** Reads an asciicast of version 2 or 3 line by line. A refusal names the file and the line. */
export class CastReader {
  readonly #name: string
  #header: CastHeader | undefined
  #line = 0
  #t = 0

  constructor(name: string) {
    this.#name = name
  }

  get header(): CastHeader {
    if (this.#header) return this.#header
    throw new Refusal(`${this.#name} is empty. An asciicast starts with a header line.`)
  }

  /** Gives nothing for the header, a comment, a blank line or an event of an unknown kind. */
  read(line: string): CastEvent | undefined {
    this.#line += 1
    const text = line.trim()
    if (text === '' || (this.#header && text.startsWith('#'))) return undefined
    if (this.#header) return this.#event(this.#json(text, 'an event'))
    const parsed = Header.safeParse(this.#json(text, 'the start of an asciicast of version 1, 2 or 3'))
    if (!parsed.success) this.#refuse(describeIssues(parsed.error))
    const { data } = parsed
    this.#header = {
      version: data.version,
      size: data.version === 2 ? { cols: data.width, rows: data.height } : data.term,
      ...describeCast(data),
    }
    return undefined
  }

  #event(value: unknown): CastEvent | undefined {
    const [time, code, data] = Array.isArray(value) && value.length === 3 ? value : []
    if (typeof time !== 'number' || typeof code !== 'string') this.#refuse('an event is [time, code, data]')
    const t = this.header.version === 3 ? this.#t + time : Math.max(this.#t, time)
    if (time < 0 || t > YEAR_SECONDS) this.#refuse(describeBadTime(time))
    this.#t = t
    const type = TYPES.get(code)
    if (!type) return undefined
    if (type === 'exit') {
      if (typeof data === 'object' || !/^-?\d{1,10}$/.test(String(data)))
        this.#refuse('the exit status is not a whole number')
      return { t, type, code: Number(data) }
    }
    if (typeof data !== 'string') this.#refuse(`the data of an "${code}" event is not a string`)
    if (type !== 'resize') return { t, type, data }
    const [, cols, rows] = /^(\d+)x(\d+)$/.exec(data) ?? this.#refuse('a resize reads like "80x24"')
    const size = Size.safeParse({ cols: Number(cols), rows: Number(rows) })
    return size.success ? { t, type, size: size.data } : this.#refuse(describeIssues(size.error))
  }

  #json(text: string, expected: string): unknown {
    try {
      return JSON.parse(text)
    } catch {
      return this.#refuse(`this is not JSON, or is cut short; ${expected} was expected`)
    }
  }

  #refuse(cause: string): never {
    throw new Refusal(`${this.#name}:${this.#line}: ${cause}`)
  }
}

/** The lines of an asciicast file. Version 2 has no event for an exit. */
export function* formatCast(
  header: CastHeader & { version: 2 | 3 },
  events: Iterable<CastEvent>,
): Generator<string> {
  const { version, size, started_at, title, command } = header
  const type = 'xterm-256color'
  const terminal =
    version === 3 ? { term: { ...size, type } } : { width: size.cols, height: size.rows, env: { TERM: type } }
  const timestamp = started_at && Math.floor(started_at / 1000)
  yield `${inertJson({ version, ...terminal, timestamp, title, command })}\n`
  let since = 0
  for (const event of events) {
    if (event.type === 'exit' && version === 2) continue
    // Whole milliseconds, so that the intervals add up with no drift.
    const ms = Math.round(event.t * 1000)
    yield `${inertJson([(ms - since) / 1000, CODES[event.type], dataOf(event)])}\n`
    if (version === 3) since = ms
  }
}

function dataOf(event: CastEvent): string {
  if (event.type === 'resize') return `${event.size.cols}x${event.size.rows}`
  return event.type === 'exit' ? String(event.code) : event.data
}
