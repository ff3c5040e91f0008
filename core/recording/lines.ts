import type { NewLine } from '../terminal/new-line.ts'

// New lines are kept as one string, so that a search can run over many of them at once. A screen holds
// no tab and no NUL, which therefore serve to part the fields and to end the records.

/** How far ahead to look for what a line that was still being written grew into. */
const GROWTH_CHARS = 8000
/** A hit shows at most this much on either side of the match. */
const SNIPPET_CHARS = 300

export interface LineMatch {
  at: number
  text: string
  match: [number, number]
}

export function encodeLines(lines: NewLine[], at: number): string {
  return lines.map(({ from, text }) => `${at}\t${from}\t${text}\0`).join('')
}

/** The text alone, without the times and offsets. */
export function searchableText(lines: string): string {
  return lines.replace(/(?<!\d)\d+\t\d+\t/g, '')
}

/** Cuts between records, into parts of about this length. */
export function* splitLines(lines: string, length: number): Generator<string> {
  for (let start = 0, end = 0; start < lines.length; start = end) {
    end = lines.indexOf('\0', start + length) + 1 || lines.length
    yield lines.slice(start, end)
  }
}

/** The time of the last of these lines, which is the latest. */
export function getLastLineTime(lines: string): number {
  return Number.parseInt(lines.slice(lines.lastIndexOf('\0', lines.length - 2) + 1))
}

export function patternFor(text: string): RegExp {
  const words = text.split(/\s+/).map((word) => RegExp.escape(word))
  return new RegExp(words.join('[^\\S\\t]+'), 'giu')
}

function grown(text: string, later: string): string {
  const start = text.lastIndexOf('\n') + 1
  let row = text.slice(start)
  for (const record of later.split('\0').slice(0, -1)) {
    const [, from, longer = ''] = record.split('\t')
    const rowStart = longer.lastIndexOf('\n') + 1
    if (Number(from) === rowStart + row.length && longer.startsWith(row, rowStart))
      row = longer.slice(rowStart)
  }
  return text.slice(0, start) + row
}

/** The rows that the match touches, as one line. */
function snippet(text: string, start: number, end: number): Omit<LineMatch, 'at'> {
  const from = Math.max(text.lastIndexOf('\n', start) + 1, start - SNIPPET_CHARS)
  return {
    text: text.slice(from, end + SNIPPET_CHARS).replaceAll('\n', ' '),
    match: [start - from, end - from],
  }
}

/** The last so many lines in which the pattern reaches into the part that was new. Latest first. */
export function findInLines(lines: string, pattern: RegExp, limit: number): LineMatch[] {
  const found: (() => LineMatch)[] = []
  pattern.lastIndex = 0
  for (let match; (match = pattern.exec(lines));) {
    const record = lines.lastIndexOf('\0', match.index) + 1
    const end = lines.indexOf('\0', match.index)
    const [at = '', from = '', text = ''] = lines.slice(record, end).split('\t')
    const start = match.index - (end - text.length)
    const stop = start + match[0].length
    if (start >= 0 && stop > Number(from)) {
      found.push(() => ({
        at: Number(at),
        ...snippet(grown(text, lines.slice(end + 1, end + GROWTH_CHARS)), start, stop),
      }))
      pattern.lastIndex = end
    } else {
      pattern.lastIndex = match.index + ((match[0].codePointAt(0) ?? 0) > 0xffff ? 2 : 1)
    }
  }
  return found
    .slice(-limit)
    .map((describe) => describe())
    .reverse()
}
