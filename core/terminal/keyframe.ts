import type { SerializeAddon } from '@xterm/addon-serialize'
import type { Terminal } from '@xterm/headless'
import { emulatorOf, type Charsets, type EmulatorBuffer, type Pen } from './emulator.ts'

const CSI = '\x1b['
const ENTER_ALTERNATE = `${CSI}?1049h`
/** What painting needs, whatever the program had chosen. */
const NEUTRAL = `${CSI}0m${CSI}?6l${CSI}?7h`
const MOUSE_TRACKING = { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 }
const MOUSE_ENCODING = { DEFAULT: 0, SGR: 1006, SGR_PIXELS: 1016 }
const CURSOR_SHAPE = { block: 2, underline: 4, bar: 6 }
const TAB_WIDTH = 8

const when = (condition: unknown, text: string) => (condition ? text : '')
const moveTo = (x: number, y: number) => `${CSI}${y + 1};${x + 1}H`

function colour(base: 30 | 40, value: number, rgb: boolean, palette: boolean): string | false {
  if (rgb) return `${base + 8};2;${value >> 16};${(value >> 8) & 255};${value & 255}`
  if (value >= 16) return palette && `${base + 8};5;${value}`
  return palette && String(base + (value & 7) + (value & 8 ? 60 : 0))
}

function selectPen(pen: Pen): string {
  const parts = [
    pen.isBold() && '1',
    pen.isDim() && '2',
    pen.isItalic() && '3',
    pen.isUnderline() && '4',
    pen.isBlink() && '5',
    pen.isInverse() && '7',
    pen.isInvisible() && '8',
    pen.isStrikethrough() && '9',
    pen.isOverline() && '53',
    colour(30, pen.getFgColor(), pen.isFgRGB(), pen.isFgPalette()),
    colour(40, pen.getBgColor(), pen.isBgRGB(), pen.isBgPalette()),
  ]
  return `${CSI}${['0', ...parts.filter(Boolean)].join(';')}m`
}

/** Of the old character sets, only line drawing is still in use. */
function selectCharsets(charsets: Charsets, level: number): string {
  const designate = (slot: string, index: number) =>
    when(index < charsets.length, `\x1b${slot}${charsets[index]?.q ? '0' : 'B'}`)
  return ['(', ')'].map(designate).join('') + (level === 1 ? '\x0e' : '\x0f')
}

function tabStops({ tabs }: EmulatorBuffer, cols: number): string {
  const columns = Array.from({ length: cols }, (_, x) => x)
  if (columns.every((x) => Boolean(tabs[x]) === (x % TAB_WIDTH === 0))) return ''
  return `${CSI}3g${columns.map((x) => when(tabs[x], `${CSI}${x + 1}G\x1bH`)).join('')}`
}

/** Puts the cursor and the pen as they were when the program last saved them. */
function asSaved(buffer: EmulatorBuffer): string {
  return (
    when(buffer.savedOriginMode, `${CSI}?6h`) +
    when(!buffer.savedWraparoundMode, `${CSI}?7l`) +
    moveTo(buffer.savedX, Math.max(0, buffer.savedY - buffer.ybase)) +
    selectPen(buffer.savedCurAttrData) +
    selectCharsets(buffer.savedCharsets, buffer.savedGlevel)
  )
}

function keyboardFlags(stack: number[], current: number, replaced = 0): string {
  const [first, ...pushed] = [...stack, current]
  return when(first !== replaced, `${CSI}=${first}u`) + pushed.map((flags) => `${CSI}>${flags}u`).join('')
}

/** What belongs to one of the two screens, besides its text. */
function bufferState(terminal: Terminal, buffer: EmulatorBuffer): string {
  const { scrollTop, scrollBottom } = buffer
  const region = scrollTop > 0 || scrollBottom < terminal.rows - 1
  return (
    `${tabStops(buffer, terminal.cols)}${asSaved(buffer)}\x1b7` +
    when(region, `${CSI}${scrollTop + 1};${scrollBottom + 1}r`)
  )
}

/** What the alternate screen keeps from its last use, and takes up again at its next. */
function leftovers(terminal: Terminal): string {
  const { buffers, coreService } = emulatorOf(terminal)
  const { mainFlags, altFlags, altStack } = coreService.kittyKeyboard
  const { savedX, savedY } = buffers.alt
  const stack = buffers.active === buffers.alt ? [] : altStack
  if (mainFlags + altFlags + stack.length + savedX + savedY === 0) return ''
  const visit = `${CSI}?47h${keyboardFlags(stack, altFlags)}${moveTo(savedX, savedY)}\x1b7${CSI}?47l`
  return keyboardFlags([], mainFlags) + visit + moveTo(0, 0)
}

/**
 * Only printing the last character again puts the cursor past the last column, or lets an accent that
 * follows join that character.
 */
function placeCursor(terminal: Terminal): string {
  const { buffers, _inputHandler } = emulatorOf(terminal)
  const { x, y, ybase, scrollTop } = buffers.active
  const row = terminal.modes.originMode ? y - scrollTop : y
  const line = terminal.buffer.active.getLine(ybase + y)
  const last = x - (line?.getCell(x - 1)?.getWidth() === 0 ? 2 : 1)
  const cell = line?.getCell(last)
  const justPrinted = _inputHandler._parser.precedingJoinState !== 0
  if (cell?.getWidth() !== x - last || !(justPrinted || x >= terminal.cols)) return moveTo(x, row)
  const makeRoom = when(terminal.modes.insertMode, `${CSI}${x - last}P`)
  return moveTo(last, row) + makeRoom + when(!justPrinted, selectPen(cell)) + (cell.getChars() || ' ')
}

function inputModes(terminal: Terminal): string {
  const { coreService, mouseStateService } = emulatorOf(terminal)
  const { colorSchemeUpdates, cursorStyle, cursorBlink } = coreService.decPrivateModes
  const { modes } = terminal
  const set = [
    modes.applicationCursorKeysMode && 1,
    modes.reverseWraparoundMode && 45,
    modes.applicationKeypadMode && 66,
    MOUSE_TRACKING[modes.mouseTrackingMode],
    MOUSE_ENCODING[mouseStateService.activeEncoding],
    modes.sendFocusMode && 1004,
    modes.bracketedPasteMode && 2004,
    colorSchemeUpdates && 2031,
  ]
  return (
    set.map((mode) => when(mode, `${CSI}?${mode}h`)).join('') +
    when(modes.insertMode, `${CSI}4h`) +
    when(!modes.wraparoundMode, `${CSI}?7l`) +
    when(!modes.showCursor, `${CSI}?25l`) +
    (cursorStyle ? `${CSI}${CURSOR_SHAPE[cursorStyle] - (cursorBlink ? 1 : 0)} q` : '')
  )
}

/**
 * Output that brings a fresh terminal of the same size to the state of this one. The serialize addon
 * paints the cells; its cursor and modes are incomplete, so they are written here. Links are not kept.
 */
export function keyframeOf(terminal: Terminal, cells: SerializeAddon, scrollback: number): string {
  const { buffers, coreService, _charsetService, _inputHandler } = emulatorOf(terminal)
  const { flags, mainFlags, mainStack, altStack } = coreService.kittyKeyboard
  const [normal, alternate] = cells.serialize({ scrollback, excludeModes: true }).split(ENTER_ALTERNATE)
  const parts = [leftovers(terminal), normal]
  parts.push(keyboardFlags(mainStack, alternate === undefined ? flags : mainFlags, mainFlags))
  parts.push(bufferState(terminal, buffers.normal))
  if (alternate !== undefined) {
    // Entering saves the cursor once more, and fills the screen with the pen's background.
    parts.push('\x1b8', ENTER_ALTERNATE, NEUTRAL, `${CSI}2J`)
    const ascii = buffers.normal.savedCharsets.map(() => undefined)
    parts.push(selectCharsets(ascii, 0), alternate)
    parts.push(
      keyboardFlags(altStack, flags, coreService.kittyKeyboard.altFlags),
      bufferState(terminal, buffers.alt),
    )
  }
  const pen =
    selectPen(_inputHandler._curAttrData) + selectCharsets(_charsetService.charsets, _charsetService.glevel)
  parts.push(NEUTRAL, when(terminal.modes.originMode, `${CSI}?6h`), inputModes(terminal))
  const cursor = placeCursor(terminal)
  return parts.join('') + (_inputHandler._parser.precedingJoinState ? pen + cursor : cursor + pen)
}
