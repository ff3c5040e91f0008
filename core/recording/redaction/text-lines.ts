/** The half-open range of indexes from `start` to `end`. */
export interface Range {
  start: number
  end: number
}

/** A line of text. `content` excludes indentation, trailing spaces and the borders of a box. */
export interface Line extends Range {
  content: Range
}

/** Stands for a cursor movement: it ends a line, but the text after it is not the next line. */
export const CURSOR_MOVE = '\v'

const LINE_END = /[\n\v]|$/g
const MARGIN = /[ \t\u2500-\u259f]/
const RIGHT_BORDER = /^ ?[\u2500-\u259f]/
/** A program that indents its paragraphs wraps them up to this many columns before the terminal's edge. */
const MAX_RIGHT_MARGIN = 4
const DICTIONARY_WORD = /^(?:[A-Za-z][a-z]*(?:[-_./][a-z]+)*|[A-Z]{4,}(?:[-_][A-Z]+)*|\W+)\W?$/
const KEY = /^["']?(?:[\w.-]+["']?(?:=[^=]|:$|:\/\/)|[A-Z_]+=$)/

export function readLine(text: string, start: number): Line {
  LINE_END.lastIndex = start
  const end = LINE_END.exec(text)?.index ?? text.length
  const content = { start, end }
  while (content.end > start && MARGIN.test(text.charAt(content.end - 1))) content.end--
  while (content.start < content.end && MARGIN.test(text.charAt(content.start))) content.start++
  return { start, end, content }
}

export function readLineAt(text: string, index: number): Line {
  let start = index
  while (start > 0 && text[start - 1] !== '\n' && text[start - 1] !== CURSOR_MOVE) start--
  return readLine(text, start)
}

export function readNextLine(text: string, { end }: Line): Line | undefined {
  return text[end] === '\n' ? readLine(text, end + 1) : undefined
}

export const sliceRange = (text: string, { start, end }: Range) => text.slice(start, end)
export const getIndent = (line: Line) => line.content.start - line.start

/**
 * The rest of the last word of `line`, where a program wrapped its own text at a box's border or at one of the
 * terminal's `widths`. Such a row ends in an ordinary line feed, so the next row has to look like a continuation.
 */
export function findWrappedWord(text: string, line: Line, widths: ReadonlySet<number>) {
  const next = readNextLine(text, line)
  if (!next) return undefined
  const isIndented = getIndent(next) > 0
  let isFull = RIGHT_BORDER.test(text.slice(line.content.end, line.content.end + 2))
  for (let margin = isIndented ? MAX_RIGHT_MARGIN : 0; margin >= 0; margin--)
    isFull ||= widths.has(line.content.end - line.start + margin)
  if (!isFull) return undefined
  const content = sliceRange(text, next.content)
  const [word = ''] = content.split(/[ \t]/, 1)
  const conditions = [word === content, isIndented, !DICTIONARY_WORD.test(word)]
  if (word === '' || KEY.test(word) || conditions.filter(Boolean).length < 2) return undefined
  return { line: next, end: next.content.start + word.length }
}

/** Removes the line breaks that `findWrappedWord` finds inside words. */
export function joinWrappedWords(text: string, widths: ReadonlySet<number>): string {
  let [joined, copiedUpTo] = ['', 0]
  for (let line = readLine(text, 0); line.end < text.length; line = readLine(text, line.end + 1)) {
    const wrapped = findWrappedWord(text, line, widths)
    if (!wrapped) continue
    joined += text.slice(copiedUpTo, line.content.end)
    copiedUpTo = wrapped.line.content.start
  }
  return joined + text.slice(copiedUpTo)
}
