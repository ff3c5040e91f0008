import { createHash, randomBytes } from 'node:crypto'
import type { Clock } from '../api/clock.ts'
import type { Documents } from '../store/documents.ts'

/** Time to copy a printed URL into a browser, with a coffee in between. */
const CODE_LIFE_MS = 30 * 60_000
const MAX_TOKENS = 50

const secret = () => randomBytes(32).toString('base64url')
const digest = (text: string) => createHash('sha256').update(text).digest('hex')

export interface Keeping {
  clock: Clock
  documents: Pick<Documents, 'get' | 'set'>
}

/** Trades one-time codes for tokens. Only digests are stored, so that a window outlives its host. */
export class SignIn {
  readonly #kernel: Keeping
  readonly #codes = new Map<string, number>()
  readonly #lent = new Set<string>()

  constructor(kernel: Keeping) {
    this.#kernel = kernel
  }

  newCode(): string {
    const code = secret()
    this.#codes.set(digest(code), this.#kernel.clock.now() + CODE_LIFE_MS)
    return code
  }

  redeem(code: string): string | undefined {
    const expires = this.#codes.get(digest(code)) ?? 0
    this.#codes.delete(digest(code))
    if (expires < this.#kernel.clock.now()) return undefined
    const token = secret()
    this.#kernel.documents.set('tokens', [...this.#tokens(), digest(token)].slice(-MAX_TOKENS))
    return token
  }

  /** A token that is stored nowhere, and holds until `signal` aborts. */
  lend(signal: AbortSignal): string {
    signal.throwIfAborted()
    const token = secret()
    this.#lent.add(digest(token))
    signal.addEventListener('abort', () => this.#lent.delete(digest(token)))
    return token
  }

  revokeAll(): void {
    this.#kernel.documents.set('tokens', [])
  }

  admits(token: string): boolean {
    return this.#lent.has(digest(token)) || this.#tokens().includes(digest(token))
  }

  #tokens(): string[] {
    return this.#kernel.documents.get('tokens') ?? []
  }
}
