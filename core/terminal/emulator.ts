import type { IBufferCell } from '@xterm/headless'

// Every private member of xterm.js that Flock uses is named here. Its version is pinned, and
// test/unit/screen.test.ts fails if one of them moves.

export type Pen = Omit<IBufferCell, 'getWidth' | 'getChars' | 'getCode'>
export interface RawPen extends Pen {
  fg: number
  bg: number
  extended: unknown
  clone(): RawPen
}
export type Charsets = (Record<string, string> | undefined)[]

export interface Row {
  readonly isWrapped: boolean
  _isWrapped: boolean
  clone(): Row
  resize(length: number, fill: RawPen): void
  getString(x: number): string
  getFg(x: number): number
  getBg(x: number): number
  getExtended(x: number): unknown
  isProtected(x: number): number
  setCellFromCodepoint(x: number, code: number, width: number, pen: RawPen): void
  addCodepointToCell(x: number, code: number, width: number): void
  getWidth(x: number): number
  insertCells(x: number, count: number, fill: RawPen): void
  setCell(x: number, cell: IBufferCell): void
  length: number
  translateToString(trimRight: boolean, from?: number, to?: number): string
}

export interface EmulatorBuffer {
  lines: {
    length: number
    maxLength: number
    push(row: Row): void
    get(index: number): Row | undefined
    onTrim(hear: (rows: number) => void): void
  }
  getNullCell(): RawPen
  getBlankLine(): Row
  x: number
  y: number
  ybase: number
  scrollTop: number
  scrollBottom: number
  tabs: Record<number, boolean | undefined>
  savedX: number
  savedY: number
  savedCurAttrData: RawPen
  savedCharsets: Charsets
  savedGlevel: number
  savedOriginMode: boolean
  savedWraparoundMode: boolean
}

export interface Emulator {
  buffers: {
    normal: EmulatorBuffer
    alt: EmulatorBuffer
    active: EmulatorBuffer
    onBufferActivate(hear: () => void): void
  }
  coreService: {
    isCursorHidden: boolean
    modes: { insertMode: boolean }
    decPrivateModes: {
      synchronizedOutput: boolean
      colorSchemeUpdates: boolean
      cursorStyle?: 'block' | 'underline' | 'bar'
      cursorBlink?: boolean
    }
    kittyKeyboard: {
      flags: number
      mainFlags: number
      altFlags: number
      mainStack: number[]
      altStack: number[]
    }
  }
  mouseStateService: { activeEncoding: 'DEFAULT' | 'SGR' | 'SGR_PIXELS' }
  _charsetService: { charsets: Charsets; glevel: number; setgLevel(level: number): void }
  _bufferService: { _onScroll: { fire(top: number): void } }
  _inputHandler: {
    /** Parses at once, where the public `write` waits for a timer. */
    parse(data: string | Uint8Array): void
    print(codePoints: Uint32Array, start: number, end: number): void
    _curAttrData: RawPen
    _parser: {
      currentState: number
      precedingJoinState: number
      /** Unlike the public one, it hands over the parameters themselves, which the next handler reads. */
      registerCsiHandler(id: { final: string }, handler: (sequence: { params: Int32Array }) => boolean): void
    }
    _utf8Decoder: { interim: Uint8Array }
  }
}

export function emulatorOf(terminal: object): Emulator {
  return (terminal as { _core: Emulator })._core
}
