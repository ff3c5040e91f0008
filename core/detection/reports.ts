import { z } from 'zod'

/** What a terminal that speaks the Program Status Protocol answers to `OSC 7501 ; ?`. */
export const PROBE_REPLY =
  '\x1b]7501;?:states=idle,working,done,blocked,error:kinds=permission,question,auth\x1b\\'

/** The protocol's own limits. */
const MAX_SEQUENCE = 4096
const MAX_RECORDS = 256

const StatusRecord = z.object({
  state: z.enum(['idle', 'working', 'done', 'blocked', 'error', 'clear']),
  id: z.string().default(''),
  kind: z.enum(['permission', 'question', 'auth']).optional().catch(undefined),
  msg: z
    .base64()
    .transform((text) => new TextDecoder().decode(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))))
    .catch(''),
})

/** What a program says of itself, in any of the three ways. */
export interface Report {
  via: 'OSC 7501' | 'OSC 9;4' | 'OSC 133'
  state: 'idle' | 'working' | 'done' | 'blocked' | 'error'
  kind?: 'permission' | 'question' | 'auth'
  message: string
}

const PROGRESS_STATES = new Map<string | undefined, Report['state']>([
  ['0', 'done'],
  ['1', 'working'],
  ['2', 'error'],
  ['3', 'working'],
  ['4', 'working'],
])

/** The status of a command that Ctrl-C ended. */
const INTERRUPTED = '130'

/** The reports that are in force in one pane: status records, progress, and a shell's prompt marks. */
export class Reports {
  /** By id. The root record has the empty one, and `a/b` is a child of `a`. */
  readonly #records = new Map<string, Report>()
  #progress: Report | undefined
  #shell: Report | undefined

  /** The program's own status. A part of it that is blocked blocks the whole. */
  get status(): Report | undefined {
    const records = [...this.#records.values()]
    return (
      records.find(({ state }) => state === 'blocked') ??
      this.#records.get('') ??
      records.find(({ state }) => state === 'working') ??
      records.at(-1)
    )
  }

  /** Progress says that work is over only where no shell says that its command still runs. */
  get any(): Report | undefined {
    const over = this.#progress?.state === 'done'
    return this.status ?? (over ? (this.#shell ?? this.#progress) : (this.#progress ?? this.#shell))
  }

  get background(): boolean {
    return this.#records.has('') && [...this.#records].some(([id, { state }]) => id && state === 'working')
  }

  /** OSC 7501. What is malformed is ignored, as the protocol asks. */
  hearStatus(data: string): void {
    if (data.length > MAX_SEQUENCE) return
    const pairs = data.split(':').map((pair) => pair.split(/=(.*)/s, 2))
    const record = StatusRecord.safeParse(Object.fromEntries(pairs)).data
    if (!record) return
    const { id, state, kind, msg } = record
    for (const other of this.#records.keys()) {
      const beneath = id === '' || other.startsWith(`${id}/`)
      if (other === id || (state === 'clear' && beneath)) this.#records.delete(other)
    }
    if (state !== 'clear') this.#records.set(id, { via: 'OSC 7501', state, kind, message: msg })
    if (this.#records.size > MAX_RECORDS) this.#records.delete(this.#records.keys().next().value ?? '')
  }

  /** OSC 9;4, by the text after the 4. */
  hearProgress(data: string): void {
    const state = PROGRESS_STATES.get(data.split(';')[0])
    if (state) this.#progress = { via: 'OSC 9;4', state, message: '' }
  }

  /** OSC 133: A is a prompt, C starts a command and D ends it. */
  hearMark(data: string): void {
    const [mark, status = '0'] = data.split(';')
    const running = this.#shell?.state === 'working'
    const say = (state: Report['state'], message = '') => (this.#shell = { via: 'OSC 133', state, message })
    if (mark === 'A' || mark === 'C' || mark === 'D') this.forgetProgram(mark === 'C')
    if (mark === 'C') say('working')
    else if (mark === 'A' && !this.#shell) say('idle')
    else if (running && mark === 'D' && status === INTERRUPTED) say('idle')
    else if (running && mark === 'D' && Number(status) > 0)
      say('error', `The command exited with ${Number(status)}.`)
    else if (running && (mark === 'A' || mark === 'D')) say('done')
  }

  /** The program has ended. What it left as its result stays until the next one starts, or with `all`. */
  forgetProgram(all: boolean): void {
    this.#progress = undefined
    for (const [id, { state }] of this.#records) {
      if (all || (state !== 'done' && state !== 'error')) this.#records.delete(id)
    }
  }
}
