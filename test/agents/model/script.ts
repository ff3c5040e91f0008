/** What the model does with its turn. Paths are relative to the agent's folder. */
export type Action =
  | { kind: 'say'; text: string }
  | { kind: 'shell'; command: string }
  | { kind: 'write'; path: string; content: string }
  | { kind: 'edit'; path: string; from: string; to: string }
  | { kind: 'ask'; question: string; options: string[] }
  | { kind: 'mcp'; server: string; tool: string; args: object }

export type Trouble =
  | { kind: 'stall' }
  | { kind: 'drop' }
  | { kind: 'http'; status: number }
  | { kind: 'quota'; resetAt: Date }

/** Stands in the way of the next action, for every request until it is released. */
export class Obstacle {
  readonly trouble: Trouble
  /** Resolves when a request first meets it. */
  readonly reached: Promise<void>
  readonly released: Promise<void>
  active = true
  #left: number
  #reach!: () => void
  #release!: () => void

  /** With `times`, it releases itself after that many requests. */
  constructor(trouble: Trouble, times = Infinity) {
    this.trouble = trouble
    this.#left = times
    this.reached = new Promise((resolve) => (this.#reach = resolve))
    this.released = new Promise((resolve) => (this.#release = resolve))
  }

  meet() {
    this.#reach()
    if (--this.#left <= 0) this.release()
  }

  release() {
    this.active = false
    this.#release()
  }
}

export type Step = Action | Obstacle

/** Ends the turn. */
export const say = (text: string): Step => ({ kind: 'say', text })
export const shell = (command: string): Step => ({ kind: 'shell', command })
export const write = (path: string, content: string): Step => ({ kind: 'write', path, content })
/** Replaces whole lines, given without the last newline. */
export const edit = (path: string, from: string, to: string): Step => ({ kind: 'edit', path, from, to })
export const ask = (question: string, options = ['Yes', 'No']): Step => ({ kind: 'ask', question, options })
export const mcp = (tool: string, args = {}, server = 'flock'): Step => ({ kind: 'mcp', server, tool, args })

export const stall = () => new Obstacle({ kind: 'stall' })
export const drop = (times?: number) => new Obstacle({ kind: 'drop' }, times)
export const httpError = (status: number, times?: number) => new Obstacle({ kind: 'http', status }, times)
export const quota = (resetAt: Date) => new Obstacle({ kind: 'quota', resetAt })
