import type { RecordedEvent } from '../events.ts'
import { findAssignedValues } from './assignments.ts'
import { KnownSecrets } from './known-secrets.ts'
import { Tracer } from './painted-secrets.ts'
import { MASK, maskPlainText, toPlainText } from './plain-text.ts'
import { findSecrets } from './secrets.ts'
import { joinWrappedWords, sliceRange, type Range } from './text-lines.ts'
import { findOptionLogins } from './option-logins.ts'
import { findUrlLogins } from './url-logins.ts'

// Output is handled as Latin-1 here, one character to a byte, so that masking changes nothing else.

/** How much text on either side of a boundary is looked at together: more than a private key. */
const OVERLAP_BYTES = 32 * 1024
const ESCAPE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[()][0-B]|\x1b[78]/
/** What may lie between two characters of a secret: escapes, line breaks, indents and box borders. */
const FILLER = new RegExp(String.raw`${ESCAPE.source}|[\x00-\x1a ]+|\xe2[\x94-\x96][\x80-\xbf]`, 'g')
/** Any line break that could be inside a long word. */
const BROKEN_WORD = /(?<=[\w-]{4})[ \u2500-\u259f]{0,20}\n[ \u2500-\u259f]{0,20}(?=[\w-])/g
/** A variable, a call, a property or a type, which names a secret and is not one. */
const EXPRESSION = /^\$[{(A-Z_]|^[A-Za-z_.]+(?:[(<[]|\.[A-Za-z_]+[,;]?$)|^(?:await|new) /
const MAX_EXPRESSION_LENGTH = 256

const toKey = (secret: string) => Buffer.from(secret).toString('latin1').replace(FILLER, '')

/** Whether a value is unlikely to occur in ordinary text, so that it can be masked where it has no name. */
function isDistinctive(value: string, isQuoted: boolean): boolean {
  if (!isQuoted && value.length <= MAX_EXPRESSION_LENGTH && EXPRESSION.test(value)) return false
  const isMixed = /[A-Za-z]/.test(value) && /[^A-Za-z_. -]/.test(value)
  return isMixed || value.length >= 12
}

const findLogins = (text: string) => [...findUrlLogins(text), ...findOptionLogins(text)]

function findRanges(text: string, widths: ReadonlySet<number>): Range[] {
  return [...findAssignedValues(text, widths).flatMap(({ ranges }) => ranges), ...findLogins(text)]
}

/**
 * First learns the secrets in a whole recording, and then masks them. An assigned value or a login is masked where
 * it stands, however short. One that is distinctive is also masked wherever else it appears.
 */
export class Redaction {
  readonly #secrets = new Set<string>()
  readonly #known = new KnownSecrets()
  readonly #widths = new Set<number>()
  readonly #tracer = new Tracer({
    locateKnown: (text) => this.#known.locate(text),
    findRanges: (text, width) => findRanges(text, new Set([width])),
  })
  #lastOutput = ''
  #lastText = ''

  get isEmpty(): boolean {
    return this.#secrets.size === 0
  }

  /** A secret that was typed or wrapped is also found in part, and counts once. */
  countSecrets(): number {
    const sorted = [...this.#secrets].sort()
    return sorted.filter((secret, index) => !sorted[index + 1]?.startsWith(secret)).length
  }

  /** Learns from the next part of the output, with the secrets that never stayed on screen. */
  async learnOutput(events: RecordedEvent[]): Promise<void> {
    for (const event of events) if (event.type !== 'output') this.#widths.add(event.size.cols)
    const output = this.#lastOutput + Buffer.concat(events.map(({ data }) => data)).toString('latin1')
    this.#lastOutput = output.slice(-OVERLAP_BYTES)
    const text = toPlainText(output)
    this.#learnValues(text)
    this.#learnLogins(text)
    for (const secret of await findSecrets(text)) this.#addCredential(secret)
  }

  /** Learns from the next lines that the screen showed, however the output had painted them. */
  async learnText(lines: string): Promise<void> {
    const text = this.#lastText + lines
    this.#lastText = text.slice(-OVERLAP_BYTES)
    this.#learnValues(text)
    const unwrapped = joinWrappedWords(text, this.#widths)
    this.#learnLogins(unwrapped)
    for (const variant of new Set([text, unwrapped]))
      for (const secret of await findSecrets(variant)) this.#addCredential(secret)

    // A fixed-length token may be broken anywhere. One that is complete on its line must not take in the next.
    const joined = text.replace(BROKEN_WORD, '')
    const mended = joined.length < text.length ? await findSecrets(joined) : []
    for (const secret of mended.filter((one) => !this.#known.locate(toKey(one))?.[0]))
      this.#addCredential(secret)
  }

  /** Once every secret is known: plays the next part of the output, to see which bytes drew one. */
  trace(events: RecordedEvent[]): void {
    this.#tracer.add(events)
  }

  maskText(text: string): string {
    const bytes = Buffer.from(text)
    this.#mask([bytes])
    return bytes.toString()
  }

  /** Masks the `data` of each piece in place, and holds pieces back until what follows them is known. */
  *mask<Piece extends { data: Uint8Array }>(batches: Iterable<Piece[]>): Generator<Piece> {
    let number = 0
    let held: { piece: Piece; original: Uint8Array }[] = []
    for (const batch of batches) {
      const added = batch.map((piece) => ({
        piece,
        original: this.isEmpty ? piece.data : Buffer.from(piece.data),
      }))
      if (added.length === 0) continue
      for (const { piece, original } of added) this.#tracer.mask(number++, original, piece.data)
      held = held.concat(added)
      this.#mask(
        held.map(({ original }) => original),
        held.map(({ piece }) => piece.data),
      )
      let later = 0
      const ready = held.findLastIndex(({ original }) => (later += original.length) > OVERLAP_BYTES)
      for (const { piece } of held.splice(0, Math.max(0, ready))) yield piece
    }
    for (const { piece } of held) yield piece
  }

  #learnValues(text: string): void {
    for (const { ranges, isQuoted } of findAssignedValues(text, this.#widths))
      this.#addValue(ranges.map((range) => sliceRange(text, range)).join(''), isQuoted)
  }

  #learnLogins(text: string): void {
    for (const range of findLogins(text)) {
      const login = sliceRange(text, range)
      const password = login.slice(login.indexOf(':') + 1)
      this.#addValue(password, false)
      if (password === login) continue
      this.#known.addWhole(toKey(login))
      // Until its `@` has been typed, a login is no login.
      this.#known.addPrefixes(toKey(login))
    }
  }

  #addValue(value: string, isQuoted: boolean): void {
    const key = toKey(value)
    this.#secrets.add(key)
    if (!isDistinctive(value, isQuoted)) return
    this.#known.addWhole(key)
    if (/\d/.test(value)) this.#known.addFragments(key)
  }

  #addCredential(secret: string): void {
    const key = toKey(secret)
    this.#secrets.add(key)
    this.#known.addWhole(key)
    this.#known.addFragments(key)
    this.#known.addPrefixes(key)
  }

  #mask(originals: Uint8Array[], targets = originals): void {
    if (this.isEmpty) return
    const output = Buffer.concat(originals).toString('latin1')
    const masked = Buffer.concat(targets)
    const text = toPlainText(output)
    maskPlainText(output, text.length, findRanges(text, this.#widths), masked)
    this.#maskKnown(output, masked)
    let offset = 0
    for (const target of targets) target.set(masked.subarray(offset, (offset += target.length)))
  }

  #maskKnown(output: string, target: Uint8Array): void {
    const isSecret = this.#known.locate(output.replace(FILLER, ''))
    if (!isSecret) return
    let [offset, index] = [0, 0]
    const maskUpTo = (end: number) => {
      for (; offset < end; offset++) if (isSecret[index++]) target[offset] = MASK
    }
    for (const filler of output.matchAll(FILLER)) {
      maskUpTo(filler.index)
      offset += filler[0].length
    }
    maskUpTo(output.length)
  }
}
