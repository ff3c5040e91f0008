import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import { decodeRestatement } from '../terminal/restatement.ts'
import type { Screen, Size } from '../terminal/screen.ts'

/** A type byte, six bytes of time and four of length. */
const HEAD_BYTES = 11
const SIZE_BYTES = 4
const TYPES = ['output', 'resize', 'keyframe', 'reset'] as const

/**
 * A `keyframe` restates the screen that the output before it led to. A `reset` states one that does not
 * follow from it: at a start, a restart or the end of a gap.
 */
export type RecordedEvent = { at: number } & (
  | { type: 'output'; data: Uint8Array }
  | { type: 'resize' | 'keyframe' | 'reset'; size: Size; data: Uint8Array }
)

export function restate(screen: Screen, at: number, type: 'keyframe' | 'reset'): RecordedEvent {
  return { at, type, size: screen.size, data: screen.restate() }
}

/** An event as output for any terminal, which for a keyframe leaves out what only Flock can restore. */
export function outputOf({ type, data }: RecordedEvent): Uint8Array {
  if (type === 'output') return data
  const { paint, unfinished } = decodeRestatement(data)
  return Buffer.concat([paint, unfinished])
}

export function encodedLength(event: RecordedEvent): number {
  return HEAD_BYTES + (event.type === 'output' ? 0 : SIZE_BYTES) + event.data.length
}

/** Each event stands alone, so that two encoded runs of them can simply be joined. */
export function encodeEvents(events: RecordedEvent[]): Buffer {
  const bytes = Buffer.allocUnsafe(events.reduce((sum, event) => sum + encodedLength(event), 0))
  let offset = 0
  for (const event of events) {
    offset = bytes.writeUInt8(TYPES.indexOf(event.type), offset)
    offset = bytes.writeUIntBE(event.at, offset, 6)
    offset = bytes.writeUInt32BE(event.data.length, offset)
    if (event.type !== 'output') {
      offset = bytes.writeUInt16BE(event.size.rows, bytes.writeUInt16BE(event.size.cols, offset))
    }
    bytes.set(event.data, offset)
    offset += event.data.length
  }
  return bytes
}

export function decodeEvents(bytes: Buffer): RecordedEvent[] {
  const events: RecordedEvent[] = []
  for (let offset = 0; offset < bytes.length;) {
    const type = TYPES[bytes.readUInt8(offset)] as RecordedEvent['type']
    const at = bytes.readUIntBE(offset + 1, 6)
    const start = offset + HEAD_BYTES + (type === 'output' ? 0 : SIZE_BYTES)
    offset = start + bytes.readUInt32BE(offset + 7)
    const data = bytes.subarray(start, offset)
    if (type === 'output') events.push({ at, type, data })
    else
      events.push({
        at,
        type,
        data,
        size: { cols: bytes.readUInt16BE(start - 4), rows: bytes.readUInt16BE(start - 2) },
      })
  }
  return events
}

/** Brotli at this level is faster than deflate, and its window spans a whole chunk of repaints. */
export function compress(bytes: Buffer | string): Buffer {
  return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })
}

export function decompress(bytes: Buffer): Buffer {
  return brotliDecompressSync(bytes, { chunkSize: Math.max(1024, 8 * bytes.length) })
}
