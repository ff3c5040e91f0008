/** Of an escape sequence that is longer than this and not yet over, a keyframe holds only the start. */
const MAX_UNFINISHED_BYTES = 4096

const ESC = 0x1b
/** After the byte C2, these are the controls of one character that begin a sequence, as ESC does. */
const INTRODUCERS = new Set([0x90, 0x98, 0x9b, 0x9d, 0x9e, 0x9f])

function lastIntroducer(bytes: Uint8Array): number {
  return bytes.findLastIndex(
    (byte, index) => byte === ESC || (byte === 0xc2 && INTRODUCERS.has(bytes[index + 1] ?? 0)),
  )
}

/** The bytes so far of the escape sequence that a parser is inside, once it has read this output too. */
export function unfinishedSequence(before: Uint8Array, output: Uint8Array): Uint8Array {
  const bytes = lastIntroducer(output) < 0 ? Buffer.concat([before, output]) : output
  const start = Math.max(0, lastIntroducer(bytes))
  // A control character inside a sequence acts at once, and must not act again.
  return Uint8Array.from(bytes.subarray(start, start + MAX_UNFINISHED_BYTES)).filter(
    (byte) => byte === ESC || byte >= 0x20,
  )
}
