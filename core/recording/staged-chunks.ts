import { randomUUID } from 'node:crypto'
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs'
import type { Home } from '../store/home.ts'
import { packChunk, type PackedChunk } from './chunk-table.ts'
import type { RecordedEvent } from './events.ts'

/** The compressed chunks of an import, in a file with no name, so that no crash leaves any of them behind. */
export class StagedChunks implements Disposable, Iterable<PackedChunk> {
  storedBytes = 0
  readonly #descriptor: number
  readonly #chunks: Omit<PackedChunk, 'events'>[] = []

  constructor(home: Home) {
    const path = home.path('run', `import-${randomUUID()}`)
    this.#descriptor = openSync(path, 'wx+', 0o600)
    unlinkSync(path)
  }

  add(recorded: RecordedEvent[]): void {
    const { events, ...chunk } = packChunk(recorded)
    writeFileSync(this.#descriptor, events)
    this.#chunks.push(chunk)
    this.storedBytes += events.length
  }

  *[Symbol.iterator](): Generator<PackedChunk> {
    let position = 0
    for (const chunk of this.#chunks) {
      const events = Buffer.alloc(chunk.stored_bytes)
      position += readSync(this.#descriptor, events, 0, events.length, position)
      yield { ...chunk, events }
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor)
  }
}
