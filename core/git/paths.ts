// Git's file names are bytes. Each byte that is not UTF-8 is held as a lone surrogate, U+DC80 to U+DCFF, so that a
// name passes through strings and JSON unchanged.
import { isUtf8 } from 'node:buffer'
import { join } from 'node:path'

const ESCAPE_OFFSET = 0xdc00
const ESCAPED_BYTE = /[\udc80-\udcff]/gu

export function decodePaths(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString()
  return bytes.toString('latin1').replace(/[\x80-\xff]+/g, (characters) => {
    const sequence = Buffer.from(characters, 'latin1')
    if (isUtf8(sequence)) return sequence.toString()
    return Array.from(sequence, (byte) => String.fromCharCode(ESCAPE_OFFSET + byte)).join('')
  })
}

export function encodePaths(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text)
  return Buffer.concat(
    Array.from(text, (character) =>
      character.isWellFormed() ? Buffer.from(character) : Buffer.of(character.charCodeAt(0) - ESCAPE_OFFSET),
    ),
  )
}

/** The bytes of `text` that are not UTF-8, in order. */
export function getEscapedBytes(text: string): string {
  return text.match(ESCAPED_BYTE)?.join('') ?? ''
}

/** A path for `node:fs`, which would replace the escaped bytes of a string. */
export function toFilePath(directory: string, path: string): Buffer {
  return encodePaths(join(directory, path))
}

export function escapeGlob(path: string): string {
  return path.replace(/[*?[\\]/g, '\\$&')
}

/**
 * A file name as a pathspec, so that `*` and `:` in it match themselves. Node passes only UTF-8 arguments, so an
 * escaped byte becomes a wildcard, which also matches names that differ in that byte.
 */
export function toPathspec(path: string): string {
  if (path.isWellFormed()) return `:(top,literal)${path}`
  return `:(top,glob)${escapeGlob(path).replace(ESCAPED_BYTE, '[![:print:][:cntrl:]]')}`
}

/** The input of a command that takes `-z --stdin`. */
export function joinWithNul(items: string[]): Buffer {
  return encodePaths(items.map((item) => `${item}\0`).join(''))
}
