const NEWLINE = 0x0a

export interface Line {
  /** With its newline. */
  bytes: number
  /** Undefined if the line was over the limit. */
  text?: string
}

/** Cuts a stream into lines, and never holds more of one than `limit` bytes. */
export class LineSplitter {
  readonly #limit: number
  #parts: Buffer[] = []
  #length = 0

  constructor(limit: number) {
    this.#limit = limit
  }

  /** The line that has not ended yet is over the limit already. */
  get overfull(): boolean {
    return this.#length > this.#limit
  }

  *take(chunk: Buffer): Generator<Line> {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, from)
      const part = chunk.subarray(from, end < 0 ? undefined : end)
      this.#length += part.length
      if (!this.overfull) this.#parts.push(part)
      if (end < 0) return
      const text = this.overfull ? undefined : Buffer.concat(this.#parts).toString()
      const bytes = this.#length + 1
      ;[from, this.#parts, this.#length] = [end + 1, [], 0]
      yield { bytes, text }
    }
  }
}
