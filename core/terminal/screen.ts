import { SerializeAddon } from '@xterm/addon-serialize'
import { Terminal, type IModes, type IParser } from '@xterm/headless'
import { Emitter } from '../api/emitter.ts'
import { boundOutput } from './bounded-output.ts'
import { installCharacterWidths } from './character-width.ts'
import { emulatorOf, type Emulator, type EmulatorBuffer } from './emulator.ts'
import { exactStateOf, restoreExactState } from './exact-state.ts'
import { keyframeOf } from './keyframe.ts'
import { decodeRestatement, encodeRestatement } from './restatement.ts'
import { unfinishedSequence } from './unfinished.ts'

/** A row costs 12 bytes a column in every pane. Older history comes from the recording. */
export const SCROLLBACK_ROWS = 1000
/** Every look and every keyframe reads the title. */
const MAX_TITLE_LENGTH = 1000
const NOTHING: Uint8Array = new Uint8Array()
const ALTERNATE_SCREEN_MODES = new Set<unknown>([47, 1047, 1049])

export interface Size {
  cols: number
  rows: number
}

type Clearing = 'screen' | 'scrollback' | 'swap'

export interface ScreenRow {
  text: string
  /** The row carries on the one above, which ran out of columns. */
  wrapped: boolean
}

export interface Modes extends IModes {
  alternateScreen: boolean
  /** The kitty keyboard flags in force, or 0. */
  keyboardFlags: number
  mouseEncoding: 'DEFAULT' | 'SGR' | 'SGR_PIXELS'
  /** Mode 2031: the program wants to hear when the theme changes. */
  colorSchemeUpdates: boolean
}

/** Rows as the lines that the program wrote. */
export function unwrap(rows: ScreenRow[]): string[] {
  const lines: string[] = []
  for (const { text, wrapped } of rows) lines.push(wrapped ? (lines.pop() ?? '') + text : text)
  return lines.map((line) => line.trimEnd())
}

/** A terminal with no display. All of it is synchronous, and it runs no timer. */
export class Screen {
  /** What the terminal answers to a query, for the program's input. */
  readonly replied = new Emitter<string>()
  readonly rang = new Emitter()
  readonly titled = new Emitter<string>()
  /** Heard just before the screen or the scrollback is wiped, or the screen is swapped for the other one. */
  readonly clearing = new Emitter<Clearing>()
  readonly resizing = new Emitter<'before' | 'after'>()
  readonly #terminal: Terminal
  readonly #emulator: Emulator
  readonly #cells = new SerializeAddon()
  #title = ''
  #untouched = true
  #trimmed = 0
  #unfinished = NOTHING

  constructor({ cols, rows }: Size, scrollback = SCROLLBACK_ROWS) {
    const terminal = new Terminal({
      cols,
      rows,
      scrollback,
      allowProposedApi: true,
      logLevel: 'off',
      vtExtensions: { kittyKeyboard: true },
    })
    this.#terminal = terminal
    this.#emulator = emulatorOf(terminal)
    terminal.loadAddon(this.#cells)
    installCharacterWidths(terminal)
    boundOutput(terminal)
    terminal.onData((reply) => this.replied.emit(reply))
    terminal.onBell(() => this.rang.emit())
    terminal.onTitleChange((title) => this.titled.emit((this.#title = title.slice(0, MAX_TITLE_LENGTH))))
    this.#watchClearing()
    this.#countTrimmedRows()
  }

  get size(): Size {
    return { cols: this.#terminal.cols, rows: this.#terminal.rows }
  }

  get title(): string {
    return this.#title
  }

  get cursor(): { x: number; y: number } {
    const { x, y } = this.#emulator.buffers.active
    return { x, y }
  }

  get alternate(): boolean {
    const { buffers } = this.#emulator
    return buffers.active === buffers.alt
  }

  get showsCursor(): boolean {
    return !this.#emulator.coreService.isCursorHidden
  }

  /** The program has begun a synchronized update, and not ended it. */
  get midFrame(): boolean {
    return this.#emulator.coreService.decPrivateModes.synchronizedOutput
  }

  /** Too slow for every look. */
  get modes(): Modes {
    const { coreService, mouseStateService } = this.#emulator
    // The terminal builds a new object for each call, and copying that takes longer than all the rest.
    return Object.assign(this.#terminal.modes, {
      alternateScreen: this.alternate,
      keyboardFlags: coreService.kittyKeyboard.flags,
      mouseEncoding: mouseStateService.activeEncoding,
      colorSchemeUpdates: coreService.decPrivateModes.colorSchemeUpdates,
    })
  }

  /** For sequences that the terminal does not handle by itself. A handler returns true to consume one. */
  get parser(): IParser {
    return this.#terminal.parser
  }

  /** The cells, for their colours and attributes. */
  get buffer(): Terminal['buffer']['active'] {
    return this.#terminal.buffer.active
  }

  /** Outside any escape sequence and character. */
  get atSafeCut(): boolean {
    const { _parser, _utf8Decoder } = this.#emulator._inputHandler
    return _parser.currentState === 0 && _utf8Decoder.interim[0] === 0
  }

  /** How many rows have ever left the top of the normal screen. A resize renumbers them. */
  get scrolled(): number {
    return this.#trimmed + this.#emulator.buffers.normal.ybase
  }

  write(output: Uint8Array | string): void {
    this.#untouched = false
    const { _inputHandler } = this.#emulator
    _inputHandler.parse(output)
    if (this.atSafeCut) this.#unfinished = NOTHING
    else if (_inputHandler._parser.currentState === 0)
      this.#unfinished = _inputHandler._utf8Decoder.interim.filter(Boolean)
    else
      this.#unfinished = unfinishedSequence(
        this.#unfinished,
        typeof output === 'string' ? Buffer.from(output) : output,
      )
  }

  resize({ cols, rows }: Size): void {
    if (cols === this.#terminal.cols && rows === this.#terminal.rows) return
    this.#untouched = false
    this.resizing.emit('before')
    this.#terminal.resize(cols, rows)
    this.#dropCutCharacters()
    // Unused, the alternate screen keeps room for its old height. It would scroll into that, and then show
    // one row in two places.
    const { lines } = this.#emulator.buffers.alt
    if (lines.length === 0) lines.maxLength = rows
    this.resizing.emit('after')
  }

  /** Hears an OSC sequence, such as 7501, by the text after its number. */
  onOsc(code: number, listener: (data: string) => void): void {
    this.parser.registerOscHandler(code, (data) => (listener(data), false))
  }

  /** The visible rows, after as many as `above` from the scrollback, which the alternate screen lacks. */
  rows(above = 0): ScreenRow[] {
    const { lines, ybase } = this.#emulator.buffers.active
    const { cols } = this.#terminal
    const rows: ScreenRow[] = []
    for (let index = Math.max(0, ybase - above); index < ybase + this.#terminal.rows; index++) {
      const row = lines.get(index)
      // A row keeps the cells that a narrower screen has cut off. Only one read whole is cached.
      const text =
        row && row.length > cols ? row.translateToString(true, 0, cols) : row?.translateToString(true)
      rows.push({ text: text ?? '', wrapped: row?.isWrapped ?? false })
    }
    return rows
  }

  /** One string for each visible row. */
  lines(): string[] {
    return this.rows().map(({ text }) => text.trimEnd())
  }

  /** The screen as text, without the blank rows at its end. */
  text(): string {
    return this.lines().join('\n').trimEnd()
  }

  /** Scrollback and screen as text, with wrapped rows joined. */
  history(): string {
    return unwrap(this.rows(Infinity)).join('\n').trimEnd()
  }

  /** Output that gives a fresh terminal of this size the same text, cursor, modes and title. */
  keyframe(scrollback = 0): string {
    const title = this.#title && `\x1b]2;${this.#title}\x07`
    return title + keyframeOf(this.#terminal, this.#cells, scrollback)
  }

  /** A keyframe for the recording, from which `restore` carries on exactly, wherever the output was cut. */
  restate(): Uint8Array {
    if (this.#untouched) return NOTHING
    const midFrame = this.midFrame ? '\x1b[?2026h' : ''
    return encodeRestatement(this.keyframe() + midFrame, exactStateOf(this.#terminal), this.#unfinished)
  }

  /** Takes up what a screen of this size restated. This one must be new. */
  restore(restated: Uint8Array): void {
    const { paint, state, unfinished } = decodeRestatement(restated)
    this.write(paint)
    if (state) restoreExactState(this.#terminal, state)
    this.write(unfinished)
  }

  dispose(): void {
    this.#terminal.dispose()
  }

  /** No output can put half of a wide character in the last column, so no keyframe could restore one. */
  #dropCutCharacters(): void {
    const { cols, rows, buffer } = this.#terminal
    for (const { lines, ybase } of [this.#emulator.buffers.normal, this.#emulator.buffers.alt]) {
      for (let index = ybase; index < Math.min(lines.length, ybase + rows); index++) {
        const row = lines.get(index)
        if (row?.getWidth(cols - 1) === 2) row.setCell(cols - 1, buffer.active.getNullCell())
      }
    }
  }

  #watchClearing(): void {
    const announce = (what: Clearing | false) => (what && this.clearing.emit(what), false)
    this.parser.registerEscHandler({ final: 'c' }, () => announce('screen') || announce('scrollback'))
    this.parser.registerCsiHandler({ final: 'J' }, ([part]) => {
      const { x, y } = this.cursor
      return announce(part === 3 ? 'scrollback' : (part === 2 || (!part && x + y === 0)) && 'screen')
    })
    for (const final of 'hl') {
      this.parser.registerCsiHandler({ prefix: '?', final }, (modes) =>
        announce(modes.some((mode) => ALTERNATE_SCREEN_MODES.has(mode)) && 'swap'),
      )
    }
  }

  #countTrimmedRows(): void {
    const { buffers } = this.#emulator
    let counted: EmulatorBuffer | undefined
    // A full reset replaces the buffer.
    const follow = () => {
      if (counted === buffers.normal) return
      this.#trimmed += counted?.ybase ?? 0
      counted = buffers.normal
      counted.lines.onTrim((rows) => (this.#trimmed += rows))
    }
    buffers.onBufferActivate(follow)
    follow()
  }
}
