import type { ScreenRow } from './screen.ts'

/** How much of the text before a new part is kept with it, and so the longest phrase to be found. */
export const CONTEXT_CHARS = 200
/** A program that wraps its own text leaves at most this many columns for margins. */
const MARGIN_COLS = 12
const FRAME = /^[\s\u2500-\u259f]+|(?<![\s\u2500-\u259f])[\s\u2500-\u259f]+$/g

export interface NewLine {
  text: string
  /** Where the new part of `text` starts. What comes before it has been reported already. */
  from: number
}

/** A row without its margins and the borders of a box. */
export const unframed = (text: string) => text.replace(FRAME, '')

/** Where a part of a row ends. If the next row carries on, the spaces before the break belong to it. */
export function endOf(rows: ScreenRow[], index: number, part: string): number {
  const { text } = rows[index] as ScreenRow
  return rows[index + 1]?.wrapped && unframed(text) === part ? text.length : text.indexOf(part) + part.length
}

/** Whether a program broke a paragraph here because the next word did not fit. */
function runsOn(above: string, text: string, cols: number): boolean {
  const needed = cols - MARGIN_COLS - `${text} `.indexOf(' ')
  return above.length >= needed && unframed(above).length >= needed
}

/** A part of a row with the text that runs into it, so that a phrase is found across the break. */
export function withContext(
  rows: ScreenRow[],
  index: number,
  part: string,
  from: number,
  cols: number,
): NewLine {
  const row = rows[index] as ScreenRow
  const start = row.text.indexOf(part)
  const above = rows[index - 1]?.text ?? ''
  let before = row.wrapped
    ? row.text.slice(0, start)
    : runsOn(above, part, cols)
      ? `${unframed(above)}\n`
      : ''
  for (let at = index; at > 0 && rows[at]?.wrapped && before.length < CONTEXT_CHARS; at--) {
    before = rows[at - 1]?.text + before
  }
  before = before.slice(-CONTEXT_CHARS)
  return { text: before + row.text.slice(start, endOf(rows, index, part)), from: before.length + from }
}
