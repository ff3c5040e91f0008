/** A program that paints a token in pieces shows parts of it. Any part of this length is masked. */
const FRAGMENT_LENGTH = 12
/** Beyond this length a secret is indexed in pieces alone, which bounds the memory for a huge value. */
const MAX_FRAGMENTED_LENGTH = 8192
/** A shorter string would match ordinary text. */
const MIN_SECRET_LENGTH = 6
/** A longer secret is matched in pieces, which bounds the work at each index of a text. */
const MAX_PIECE_LENGTH = 64
const TOKEN = new RegExp(String.raw`[\w+/=-]{${FRAGMENT_LENGTH}}[\w+/=-]*`, 'g')
/** A log of thousands of tokens would exhaust memory with fragments. Further secrets are matched whole. */
const MAX_PARTIAL_PIECES = 500_000
const FILTER_SIZE = 2 ** 20

function hashAt(text: string, index: number): number {
  let hash = 0
  for (let offset = 0; offset < MIN_SECRET_LENGTH; offset++)
    hash = Math.imul(hash, 131) + text.charCodeAt(index + offset)
  return hash & (FILTER_SIZE - 1)
}

/** Finds any number of known secrets in a text, in time linear in the text. */
export class KnownSecrets {
  readonly #pieces = new Set<string>()
  /** The lengths of the pieces, by their first `MIN_SECRET_LENGTH` characters. */
  readonly #lengthsByPrefix = new Map<string, number[]>()
  /** A Bloom filter of those prefixes, which saves a substring and a lookup at most indexes. */
  readonly #filter = new Uint8Array(FILTER_SIZE)

  addWhole(secret: string): void {
    for (let start = 0; start < secret.length; start += MAX_PIECE_LENGTH) {
      const end = Math.min(secret.length, start + MAX_PIECE_LENGTH)
      this.#addPiece(secret.slice(Math.max(0, end - MAX_PIECE_LENGTH), end))
    }
  }

  addFragments(secret: string): void {
    if (this.#pieces.size > MAX_PARTIAL_PIECES) return
    for (const [token] of secret.slice(0, MAX_FRAGMENTED_LENGTH).matchAll(TOKEN)) {
      for (let start = 0; start + FRAGMENT_LENGTH <= token.length; start++)
        this.#addPiece(token.slice(start, start + FRAGMENT_LENGTH))
    }
  }

  /** A line that is repainted at each key shows every prefix of a secret. */
  addPrefixes(secret: string): void {
    if (this.#pieces.size > MAX_PARTIAL_PIECES) return
    // The user name in a login is an ordinary word.
    const shortest = secret.indexOf(':') + 2
    for (let end = shortest; end <= Math.min(secret.length, MAX_PIECE_LENGTH); end++)
      this.#addPiece(secret.slice(0, end))
  }

  /** A flag for each character of `text` that is part of a secret, or undefined if none is. */
  locate(text: string): Uint8Array | undefined {
    let isSecret: Uint8Array | undefined
    for (let index = 0; this.#pieces.size > 0 && index + MIN_SECRET_LENGTH <= text.length; index++) {
      if (!this.#filter[hashAt(text, index)]) continue
      for (const length of this.#lengthsByPrefix.get(text.slice(index, index + MIN_SECRET_LENGTH)) ?? []) {
        if (this.#pieces.has(text.slice(index, index + length)))
          (isSecret ??= new Uint8Array(text.length)).fill(1, index, index + length)
      }
    }
    return isSecret
  }

  #addPiece(piece: string): void {
    if (piece.length < MIN_SECRET_LENGTH) return
    this.#pieces.add(piece)
    this.#filter[hashAt(piece, 0)] = 1
    const lengths = this.#lengthsByPrefix.getOrInsert(piece.slice(0, MIN_SECRET_LENGTH), [])
    if (!lengths.includes(piece.length)) lengths.push(piece.length)
  }
}
