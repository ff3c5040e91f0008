import { randomBytes, scrypt } from 'node:crypto'
import pLimit from 'p-limit'

/** 32 MiB and about 0.1 s for each guess at a value. Stored digests depend on these parameters. */
const SCRYPT_OPTIONS = { N: 2 ** 15, r: 8, p: 1, maxmem: 2 ** 26 }
const DIGEST_BYTES = 16
const SALT_BYTES = 16
/** Leaves half of libuv's threads to the file system. */
const MAX_CONCURRENT_DIGESTS = 2

/** Salted, slow digests by which a variable's value is recognised without being stored. */
export class ValueDigests {
  /** One for the life of the host, so that a shell's second run reuses the digests of its first. */
  readonly salt = randomBytes(SALT_BYTES).toString('base64')
  readonly #cache = new Map<string, Promise<string>>()
  readonly #limit = pLimit(MAX_CONCURRENT_DIGESTS)

  compute(salt: string, name: string, value: string): Promise<string> {
    const key = JSON.stringify([salt, name, value])
    const digest = this.#cache.get(key) ?? this.#limit(() => deriveDigest(value, `${salt}\0${name}`))
    this.#cache.set(key, digest)
    return digest
  }
}

function deriveDigest(value: string, salt: string): Promise<string> {
  return new Promise((resolve, reject) =>
    scrypt(value, salt, DIGEST_BYTES, SCRYPT_OPTIONS, (error, digest) =>
      error ? reject(error) : resolve(digest.toString('base64')),
    ),
  )
}
