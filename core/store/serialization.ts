// V8's serialization, in a form that both Node and Electron read. A V8 refuses a format later than its own.
import { serialize } from 'node:v8'

/** The header is 0xff, then the format's version. */
const VERSION_OFFSET = 1
/**
 * Maps a format to an earlier one that encodes plain data identically. Format 16 differs from Node 26's 15 only in
 * allowing the length of an ArrayBuffer to exceed 32 bits.
 */
const EQUIVALENT_FORMATS: Record<number, number> = { 16: 15 }

export function serializePortably(value: unknown): Buffer {
  const bytes = serialize(value)
  const version = bytes.readUInt8(VERSION_OFFSET)
  bytes.writeUInt8(EQUIVALENT_FORMATS[version] ?? version, VERSION_OFFSET)
  return bytes
}

/** The version of the format that `serializePortably` writes in this process. */
export const getSerializationFormat = () => serializePortably(null).readUInt8(VERSION_OFFSET)
