import {
  emulatorOf,
  type Charsets,
  type EmulatorBuffer,
  type Emulator,
  type RawPen,
  type Row,
} from './emulator.ts'

// Output cannot lead to every state that xterm.js can be in: half of a wide character, cells past the
// edge, a cursor saved above the screen. So whatever later text, cursor or modes depend on is also copied
// as it is, over the painted screen. Colours come from the painting alone.

/** The bit of a pen's `bg` that keeps a cell from a selective erase. */
const PROTECTED = 0x20000000
const EMPTY = '\0'

/** A string is a run of ordinary cells, one to a character. */
type Cells = string | [chars: string, width: number, isProtected?: true]
type RowState = [length: number, wrapped: boolean, ...cells: Cells[]]

const BUFFER_FIELDS = [
  'x',
  'y',
  'ybase',
  'scrollTop',
  'scrollBottom',
  'tabs',
  'savedX',
  'savedY',
  'savedCharsets',
  'savedGlevel',
  'savedOriginMode',
  'savedWraparoundMode',
] as const

interface BufferState {
  fields: Pick<EmulatorBuffer, (typeof BUFFER_FIELDS)[number]>
  savedProtected: boolean
  capacity: number
  rows: RowState[]
}

export interface ExactState {
  normal: BufferState
  alt: BufferState
  keyboard: Emulator['coreService']['kittyKeyboard']
  charsets: Charsets
  glevel: number
  joinState: number
  penProtected: boolean
  newlineMode: boolean
  /** Absent from the keyframes of version 0.1.0, whose cells split emoji sequences. */
  joinsEmoji?: true
}

/** The headless terminal and the browser's alike. */
interface AnyTerminal {
  options: { convertEol?: boolean }
}

const isProtected = (pen: RawPen) => (pen.bg & PROTECTED) !== 0
const protect = (pen: RawPen, on: boolean) => (pen.bg = on ? pen.bg | PROTECTED : pen.bg & ~PROTECTED)

function rowState(row: Row): RowState {
  const cells: Cells[] = []
  let run = ''
  for (let x = 0; x < row.length; x++) {
    const [chars, width] = [row.getString(x), row.getWidth(x)]
    if (width === 1 && chars.length <= 1 && !row.isProtected(x)) {
      run += chars || EMPTY
      continue
    }
    if (run) cells.push(run)
    cells.push(row.isProtected(x) ? [chars, width, true] : [chars, width])
    run = ''
  }
  let end = run.length
  while (run[end - 1] === EMPTY) end--
  return [row.length, row.isWrapped, ...cells, run.slice(0, end)]
}

function bufferState(buffer: EmulatorBuffer): BufferState {
  const { lines, ybase } = buffer
  return {
    fields: Object.fromEntries(BUFFER_FIELDS.map((name) => [name, buffer[name]])) as BufferState['fields'],
    savedProtected: isProtected(buffer.savedCurAttrData),
    capacity: lines.maxLength,
    rows: Array.from({ length: lines.length - ybase }, (_, y) => rowState(lines.get(ybase + y) as Row)),
  }
}

/** Shares objects with the terminal, so turn it into JSON before the next write. */
export function exactStateOf(terminal: AnyTerminal): ExactState {
  const { buffers, coreService, _charsetService, _inputHandler } = emulatorOf(terminal)
  return {
    normal: bufferState(buffers.normal),
    alt: bufferState(buffers.alt),
    keyboard: coreService.kittyKeyboard,
    charsets: _charsetService.charsets,
    glevel: _charsetService.glevel,
    joinState: _inputHandler._parser.precedingJoinState,
    penProtected: isProtected(_inputHandler._curAttrData),
    newlineMode: terminal.options.convertEol ?? false,
    joinsEmoji: true,
  }
}

function restoreRow(buffer: EmulatorBuffer, row: Row, [length, wrapped, ...cells]: RowState): Row {
  const pen = buffer.getNullCell().clone()
  row.resize(length, buffer.getNullCell())
  row._isWrapped = wrapped
  let x = 0
  const put = (chars: string, width: number, guarded = false) => {
    const [first = EMPTY, ...joined] = chars
    Object.assign(pen, { fg: row.getFg(x), bg: row.getBg(x), extended: row.getExtended(x) })
    protect(pen, guarded)
    row.setCellFromCodepoint(x, first.codePointAt(0) as number, width, pen)
    for (const mark of joined) row.addCodepointToCell(x, mark.codePointAt(0) as number, 0)
    x++
  }
  for (const cell of cells) {
    if (typeof cell === 'string') for (const character of cell) put(character, 1)
    else put(...cell)
  }
  while (x < length) put('', 1)
  return row
}

function restoreBuffer(
  buffer: EmulatorBuffer,
  { fields, savedProtected, capacity, rows }: BufferState,
): void {
  const { lines } = buffer
  const blank = buffer.getBlankLine()
  const painted = rows.map(
    (_, y) => (buffer.ybase + y < lines.length && lines.get(buffer.ybase + y)) || blank.clone(),
  )
  lines.length = 0
  lines.maxLength = capacity
  // A saved cursor counts its row from the top of the scrollback, which must therefore be as deep as it was.
  for (let index = 0; index < fields.ybase; index++) lines.push(blank.clone())
  rows.forEach((state, y) => lines.push(restoreRow(buffer, painted[y] as Row, state)))
  Object.assign(buffer, fields, { ydisp: fields.ybase })
  protect(buffer.savedCurAttrData, savedProtected)
}

/** For a terminal on which the same screen has just been painted. It takes the objects of `state` over. */
export function restoreExactState(terminal: AnyTerminal, state: ExactState): void {
  const { buffers, coreService, _bufferService, _charsetService, _inputHandler } = emulatorOf(terminal)
  restoreBuffer(buffers.normal, state.normal)
  restoreBuffer(buffers.alt, state.alt)
  coreService.kittyKeyboard = state.keyboard
  _charsetService.charsets.splice(0, Infinity, ...state.charsets)
  _charsetService.setgLevel(state.glevel)
  _inputHandler._parser.precedingJoinState = state.joinState
  protect(_inputHandler._curAttrData, state.penProtected)
  terminal.options.convertEol = state.newlineMode
  _bufferService._onScroll.fire(buffers.active.ybase)
}
