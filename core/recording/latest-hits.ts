import type { Hit } from '../api/recordings.ts'
import { findInLines, patternFor, type LineMatch } from './lines.ts'

export interface Passage {
  /** Of two hits at the same time, the one in the passage with the higher `id` is the later. */
  id: number
  chunk: number
  pane: string
  lines: string
}

export type PaneMatch = Omit<Hit, 'name' | 't'>

/** Keeps the latest `limit` hits, and one more, of passages that are added in any order. */
export class LatestHits {
  readonly #pattern: RegExp
  readonly #limit: number
  #hits: { line: LineMatch; passage: Omit<Passage, 'lines'> }[] = []

  constructor(text: string, limit: number) {
    this.#pattern = patternFor(text)
    this.#limit = limit
  }

  /** The time of the earliest hit that is kept, once there are more than `limit`. */
  get cutoff(): number | undefined {
    return this.#hits[this.#limit]?.line.at
  }

  add({ lines, ...passage }: Passage): void {
    for (const line of findInLines(lines, this.#pattern, this.#limit + 1)) this.#hits.push({ line, passage })
    if (this.#hits.length > this.#limit) this.#sortAndTrim()
  }

  /** Whether passage `id`, whose last line is from `endedAt`, could hold a hit that would be kept. */
  mayGain(endedAt: number, id: number): boolean {
    const last = this.#hits[this.#limit]
    return !last || (endedAt - last.line.at || id - last.passage.id) > 0
  }

  getPage(): { hits: PaneMatch[]; more: boolean } {
    this.#sortAndTrim()
    const repeatCounts = new Map<string, number>()
    const hits = this.#hits.slice(0, this.#limit).map(({ line, passage: { pane, chunk } }) => {
      const key = `${pane}\t${chunk}\t${line.at}\t${line.text}`
      const later_repeats = repeatCounts.get(key) ?? 0
      repeatCounts.set(key, later_repeats + 1)
      return { ...line, pane, source: { chunk, later_repeats } }
    })
    return { hits, more: this.#hits.length > this.#limit }
  }

  /** The sort is stable, so hits of one passage stay latest first. */
  #sortAndTrim(): void {
    this.#hits.sort((a, b) => b.line.at - a.line.at || b.passage.id - a.passage.id).splice(this.#limit + 1)
  }
}
