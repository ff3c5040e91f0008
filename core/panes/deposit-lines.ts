import { stripVTControlCharacters } from 'node:util'

const KEY = 'pheromone_deposits'
/** A longer line deposits nothing. */
const MAX_LINE_BYTES = 64 * 1024
/** How much of an unfinished line is kept in case the key is still to come. */
const LEAD_BYTES = 4096
/** Bounds the work on a line that is full of stray braces. */
const MAX_OPENINGS = 32
const MAX_REMEMBERED = 256
/** Cursor moves to an earlier row, which is how a repaint begins. */
const MOVES_BACK = /\x1b(?:\[[\d;]*[AFHfdu]|[8M])/

function endOfObject(text: string, start: number): number | undefined {
  // A string that never ends runs to the end of the text, so that it is read only once.
  const tokens = /"(?:[^"\\]|\\.)*"?|[{}]/gs
  tokens.lastIndex = start
  for (let depth = 0, token; (token = tokens.exec(text));) {
    if (token[0] === '{') depth += 1
    if (token[0] === '}' && --depth === 0) return tokens.lastIndex
  }
  return undefined
}

/** The JSON objects in a text that have the key, each written without spaces. */
function observationsIn(text: string): Set<string> {
  const found = new Set<string>()
  // After a quote or backslash it is a literal, in source code or in the echo of the command that prints it.
  const openings = /(?<!['"\\])\{\s*"/g
  for (let failed = 0, reread = 0, opening; failed < MAX_OPENINGS && (opening = openings.exec(text));) {
    try {
      const end = endOfObject(text, opening.index) ?? opening.index
      const value = JSON.parse(text.slice(opening.index, end))
      if (!(KEY in value)) {
        // The objects within it are read again, which deep nesting makes dear.
        if ((reread += end - opening.index) > MAX_OPENINGS * text.length) break
        continue
      }
      found.add(JSON.stringify(value))
      openings.lastIndex = end
    } catch {
      failed += 1
    }
  }
  return found
}

/**
 * Finds observations in a pane's output. The same one counts again when it is printed on a later line, and
 * not when the cursor has been back up since, for then it is being repainted.
 */
export class DepositLines {
  readonly #report: (observation: unknown) => void
  /** For each observation, the number of repaints that had begun when it was last seen. */
  readonly #seen = new Map<string, number>()
  #repaints = 0
  #line = ''
  #onLine = new Set<string>()
  #painted = false

  constructor(report: (observation: unknown) => void) {
    this.#report = report
  }

  /** Takes output as latin1 text. */
  write(bytes: string): void {
    const text = this.#line + bytes
    if (text.includes(KEY)) {
      this.#painted ||= MOVES_BACK.test(text)
      for (const [index, line] of text.split('\n').entries()) {
        if (index > 0) this.#onLine.clear()
        this.#read(line)
      }
    } else if (this.#seen.size > 0) {
      this.#onLine.clear()
      if (MOVES_BACK.test(bytes)) this.#repaints += 1
    }
    const line = text.slice(text.lastIndexOf('\n') + 1)
    this.#line = line.slice(line.includes(KEY) ? -MAX_LINE_BYTES : -LEAD_BYTES)
  }

  /** A full-screen program wraps a line itself and paints it in pieces, so only its screen holds it whole. */
  look(screenText: () => string): void {
    if (!this.#painted) return
    const text = screenText().replace(/[\s│┃]+/g, (gap) => (gap.includes('\n') ? '' : gap))
    this.#painted = text.includes(KEY)
    for (const observation of observationsIn(text.slice(0, MAX_LINE_BYTES))) {
      if (!this.#seen.has(observation)) this.#count(observation)
    }
  }

  /** A new command has been entered, and what it prints is new whatever came before. */
  forget(): void {
    this.#seen.clear()
    this.#painted = false
  }

  #read(line: string): void {
    if (MOVES_BACK.test(line)) this.#repaints += 1
    if (!line.includes(KEY) || line.length > MAX_LINE_BYTES) return
    const text = stripVTControlCharacters(Buffer.from(line, 'latin1').toString())
    for (const observation of observationsIn(text)) {
      if (this.#onLine.has(observation)) continue
      this.#onLine.add(observation)
      if ((this.#seen.get(observation) ?? this.#repaints) === this.#repaints) this.#count(observation)
    }
  }

  #count(observation: string): void {
    this.#seen.set(observation, this.#repaints)
    const [oldest = ''] = this.#seen.keys()
    if (this.#seen.size > MAX_REMEMBERED) this.#seen.delete(oldest)
    this.#report(JSON.parse(observation))
  }
}
