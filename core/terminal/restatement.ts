import type { ExactState } from './exact-state.ts'

/** All that a terminal needs to carry on from the middle of a recording. The parts apply in this order. */
export interface Restatement {
  /** Output that paints the screen in any terminal. */
  paint: Uint8Array
  /** What makes it exact in xterm.js. A screen that has seen no output needs none. */
  state?: ExactState
  /** The start of the escape sequence or character that the output was in the middle of. */
  unfinished: Uint8Array
}

/** NUL parts the three, since neither a painting nor JSON holds one. */
export function encodeRestatement(paint: string, state: ExactState, unfinished: Uint8Array): Uint8Array {
  const head = new TextEncoder().encode(`${paint}\0${JSON.stringify(state)}\0`)
  const bytes = new Uint8Array(head.length + unfinished.length)
  bytes.set(head)
  bytes.set(unfinished, head.length)
  return bytes
}

export function decodeRestatement(bytes: Uint8Array): Restatement {
  const first = bytes.indexOf(0)
  if (first < 0) return { paint: bytes, unfinished: new Uint8Array() }
  const second = bytes.indexOf(0, first + 1)
  return {
    paint: bytes.subarray(0, first),
    state: JSON.parse(new TextDecoder().decode(bytes.subarray(first + 1, second))),
    unfinished: bytes.subarray(second + 1),
  }
}

/** An emoji sequence, or what is left of one whose second part was overwritten. */
const EMOJI_PART = /[\p{Emoji_Presentation}\p{Emoji_Modifier_Base}]|\u200d|\ufe0f|\u20e3/u

/** Whether an emulator that split emoji sequences laid out the screen in `bytes`, and it may hold one. */
export function hasOutdatedWidths(bytes: Uint8Array): boolean {
  const paint = new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)))
  return EMOJI_PART.test(paint) && !decodeRestatement(bytes).state?.joinsEmoji
}
