import { CURSOR_MOVE, type Range } from './text-lines.ts'

// Output is Latin-1 here, one character to a byte.

export const MASK = '*'.charCodeAt(0)

/** An escape sequence, a control character or a multi-byte character. The text of an OSC sequence is kept. */
const SPECIAL =
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\]8;[^;\x07\x1b]{0,200};|\x1b\]\d*;?|\x1b[ -/]*[0-~]|\r{1,2}\n|[\x00-\x08\x0b-\x1f]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g
/** Colours, modes, character sets and erasing, none of which moves the cursor. */
const STATIONARY = /^(?:\x1b\[.*[mKhl]|\x1b[()].|[\x00\x0e\x0f])$/

function toText(special: string): string {
  if (special >= '\x80') return Buffer.from(special, 'latin1').toString()
  if (special.endsWith('\n')) return '\n'
  if (STATIONARY.test(special)) return ''
  return /^\x1b\[\d*C$/.test(special) ? ' ' : CURSOR_MOVE
}

/** Output as text with no escape sequences, in the order in which it was written. */
export function toPlainText(output: string): string {
  return output.replace(SPECIAL, toText)
}

/** Masks the bytes of `output` behind `ranges` of its plain text, in `target`. Escape sequences stay intact. */
export function maskPlainText(output: string, textLength: number, ranges: Range[], target: Uint8Array): void {
  if (ranges.length === 0) return
  const isSecret = new Uint8Array(textLength)
  for (const { start, end } of ranges) isSecret.fill(1, start, end)
  let [offset, index] = [0, 0]
  const maskUpTo = (end: number) => {
    for (; offset < end; offset++) if (isSecret[index++] && output[offset] !== '\n') target[offset] = MASK
  }
  for (const { 0: special, index: start } of output.matchAll(SPECIAL)) {
    maskUpTo(start)
    offset += special.length
    if (special >= '\x80' && isSecret[index]) target.fill(MASK, start, offset)
    index += toText(special).length
  }
  maskUpTo(output.length)
}
