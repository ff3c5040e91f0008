import type { IBufferCell, IBufferLine } from '@xterm/headless'
import type { Screen } from '../terminal/screen.ts'
import type { Pattern } from './pattern.ts'

type Row = IBufferLine | undefined

/** One look at a screen. Its methods read cells, which is slow, and must be called before more output. */
export interface Frame {
  title: string
  /** One line for each row, down to the last that is not blank. */
  text: string
  /** A slice of that text, with faint characters blanked: agents draw placeholders so. */
  bright(start: number, end: number): string
  /** Runs of text on the colour of their row's border, which is how a chosen button is drawn. */
  highlighted(): string[]
  columns: number
  rows: number
  /** Undefined while the cursor is hidden. */
  cursor_row?: number
  /** Output of the program has scrolled off the top of the screen. */
  hasScrolled: boolean
}

/** `initialScroll` is `screen.scrolled` as it was when the program started. */
export function captureFrame(screen: Screen, sidePanel?: Pattern, initialScroll = 0): Frame {
  const { buffer, size } = screen
  const textOf = (lines: string[]) => lines.join('\n').replaceAll('\xa0', ' ').trimEnd()
  const rowAt = (row: number) => buffer.getLine(buffer.baseY + row)
  let lines = screen.lines()
  let text = textOf(lines)
  const panel = sidePanel?.exec(text)
  const columns = panel ? panel.index - text.lastIndexOf('\n', panel.index) - 1 : size.cols
  if (panel) {
    lines = lines.map((_, row) => rowAt(row)?.translateToString(true, 0, columns).trimEnd() ?? '')
    text = textOf(lines)
  }
  return {
    title: screen.title.trim(),
    text,
    bright(start, end) {
      const from = text.slice(0, start).lastIndexOf('\n') + 1
      const first = rowOf(text, from)
      return text
        .slice(from, end)
        .split('\n')
        .map((line, row) => brightText(rowAt(first + row), columns, line.length))
        .join('\n')
        .slice(start - from)
    },
    highlighted: () => lines.map((_, row) => highlightedText(rowAt(row), columns)).filter(Boolean),
    columns,
    rows: size.rows,
    cursor_row: screen.showsCursor ? screen.cursor.y : undefined,
    hasScrolled: screen.scrolled > initialScroll,
  }
}

/** The row that holds a place in a frame's text. */
export function rowOf(text: string, index: number): number {
  let row = 0
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) row++
  return row
}

/** The characters of the cells that `keep` picks, with the others blanked or, if `fill` is empty, left out. */
function pickCells(row: Row, columns: number, fill: string, keep: (cell: IBufferCell) => boolean): string {
  let text = ''
  let cell: IBufferCell | undefined
  for (
    let column = 0;
    column < columns && (cell = row?.getCell(column, cell));
    column += cell.getWidth() || 1
  ) {
    const chars = cell.getChars() || ' '
    text += keep(cell) ? chars : fill.repeat(chars.length)
  }
  return text.replaceAll('\xa0', ' ')
}

function brightText(row: Row, columns: number, length: number): string {
  // A program that draws its own cursor inverts the first letter of its placeholder.
  return pickCells(
    row,
    Math.min(columns, 2 * length),
    ' ',
    (cell) => !cell.isDim() && !cell.isInverse(),
  ).slice(0, length)
}

function highlightedText(row: Row, columns: number): string {
  let border: number | undefined
  return pickCells(row, columns, '', (cell) => {
    if (cell.getChars().trim()) border ??= cell.getFgColor()
    return !cell.isBgDefault() && cell.getBgColor() === border
  }).trim()
}

/** Lines with the borders of their boxes blanked, so that columns stay where they were. */
export function unboxed(text: string): string[] {
  return text.split('\n').map((line) => line.replace(/[\u2500-\u257f]/g, ' ').trimEnd())
}

export function oneLine(text: string): string {
  return text.replace(/[\s\u2500-\u257f]+/g, ' ').trim()
}
