// The cell widths of Unicode 11, plus later emoji and the emoji sequences of UTS #51. xterm.js's graphemes addon
// is not used: it gives U+200B one cell and a Devanagari syllable one, where shells count zero and two.
import { Unicode11Addon } from '@xterm/addon-unicode11'
import type { IUnicodeHandling, IUnicodeVersionProvider } from '@xterm/headless'
import { eastAsianWidth } from 'get-east-asian-width'
import { emulatorOf } from './emulator.ts'

const ZERO_WIDTH_JOINER = 0x200d
const EMOJI_SELECTOR = 0xfe0f
const ENCLOSING_KEYCAP = 0x20e3
const SUPPLEMENTARY_EMOJI_START = 0x1f000
const SUPPLEMENTARY_EMOJI_END = 0x1faff

/** What the last cell ends with, which decides the code points that can extend it. */
const State = { other: 0, keycapBase: 1, emoji: 2, emojiJoiner: 3, regionalIndicator: 4 } as const

/** The bit layout of xterm.js's `UnicodeCharProperties`. Keyframes store it as `joinState`. */
const packProperties = (state: number, width: number, joins = false) =>
  (state << 3) | (width << 1) | (joins ? 1 : 0)
const isJoined = (properties: number) => (properties & 1) === 1
const getState = (properties: number) => properties >> 3
const getWidth = (properties: number) => (properties >> 1) & 3

function loadUnicode11(): IUnicodeVersionProvider {
  const providers: IUnicodeVersionProvider[] = []
  // The addon exports its provider only by registering it.
  new Unicode11Addon().activate({ unicode: { register: providers.push.bind(providers) } } as never)
  return providers[0]!
}

const unicode11 = loadUnicode11()

function computeProperties(codePoint: number): number {
  const character = String.fromCodePoint(codePoint)
  if (/\p{Regional_Indicator}/u.test(character)) return packProperties(State.regionalIndicator, 1)
  // A bundled table, so that a browser and a pane host with different Unicode versions agree.
  const isWideEmoji = codePoint >= SUPPLEMENTARY_EMOJI_START && eastAsianWidth(codePoint) === 2
  if (isWideEmoji) return packProperties(State.emoji, 2)
  const emojiState = codePoint < 0x80 ? State.keycapBase : State.emoji
  return packProperties(/\p{Emoji}/u.test(character) ? emojiState : State.other, unicode11.wcwidth(codePoint))
}

const asciiProperties = Uint8Array.from({ length: 0x80 }, (_, codePoint) => computeProperties(codePoint))

/** Filled on first use. An entry is the properties plus 1, so that 0 means not computed. */
const propertiesCache = new Uint8Array(SUPPLEMENTARY_EMOJI_END + 1)

/** The properties of `codePoint` when it starts a cell. */
function getProperties(codePoint: number): number {
  if (codePoint > SUPPLEMENTARY_EMOJI_END) return packProperties(State.other, unicode11.wcwidth(codePoint))
  return (propertiesCache[codePoint] ||= computeProperties(codePoint) + 1) - 1
}

const isSkinTone = (codePoint: number) => codePoint >= 0x1f3fb && codePoint <= 0x1f3ff

function getJoinedProperties(codePoint: number, preceding: number): number {
  // ASCII is most of a flood, and never extends a cell.
  if (codePoint < 0x80) return asciiProperties[codePoint]!
  const own = getProperties(codePoint)
  const precedingWidth = getWidth(preceding)
  if (precedingWidth === 0) return own
  const state = getState(preceding)
  if (getWidth(own) === 0) {
    const isBase = state === State.emoji || state === State.keycapBase
    if (isBase && (codePoint === EMOJI_SELECTOR || codePoint === ENCLOSING_KEYCAP))
      return packProperties(state, 2, true)
    if (state !== State.emoji) return packProperties(State.other, precedingWidth, true)
    return packProperties(codePoint === ZERO_WIDTH_JOINER ? State.emojiJoiner : state, precedingWidth, true)
  }
  if (state === State.regionalIndicator && getState(own) === state)
    return packProperties(State.other, 2, true)
  const extendsEmoji =
    state === State.emojiJoiner
      ? getState(own) === State.emoji
      : state === State.emoji && isSkinTone(codePoint)
  return extendsEmoji ? packProperties(State.emoji, 2, true) : own
}

const provider: IUnicodeVersionProvider = {
  version: '11-emoji',
  wcwidth: (codePoint) => getWidth(getProperties(codePoint)) as 0 | 1 | 2,
  charProperties: getJoinedProperties,
}

/** In insert mode xterm.js widens a cell, as for U+FE0F, over the next one. This inserts the second cell first. */
function fixInsertMode(terminal: { cols: number }): void {
  const { _inputHandler, buffers, coreService } = emulatorOf(terminal)
  const print = _inputHandler.print.bind(_inputHandler)
  _inputHandler.print = (codePoints, start, end) => {
    if (!coreService.modes.insertMode) return print(codePoints, start, end)
    for (let index = start; index < end; index++) {
      const preceding = _inputHandler._parser.precedingJoinState
      const properties = getJoinedProperties(codePoints[index]!, preceding)
      const { x, y, ybase, lines } = buffers.active
      if (isJoined(properties) && getWidth(properties) > getWidth(preceding) && x < terminal.cols)
        lines.get(ybase + y)?.insertCells(x, 1, buffers.active.getNullCell())
      print(codePoints, index, index + 1)
    }
  }
}

/** Every terminal, headless or in the window, must count cells alike. An emoji sequence is one cell of width 2. */
export function installCharacterWidths(terminal: { cols: number; unicode: IUnicodeHandling }): void {
  terminal.unicode.register(provider)
  terminal.unicode.activeVersion = provider.version
  fixInsertMode(terminal)
}
