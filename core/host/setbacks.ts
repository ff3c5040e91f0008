import type { Need } from '../api/attention.ts'
import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import { messageOf } from '../api/refusal.ts'
import { Disconnected } from '../api/rpc.ts'
import { GitError } from '../git/git.ts'
import { RepositoryMissing } from '../git/repository.ts'
import { NO_PANE_STARTS } from '../panes/protocol.ts'
import { RECORDINGS_FILE } from '../recording/schema.ts'
import type { Backlog, Stall } from '../store/backlog.ts'
import { reportsDamage } from '../store/damage.ts'
import type { Home } from '../store/home.ts'

const FIRST_RETRY_MS = 1000
/** A checkout that does not fit is written anew at each try. */
const LAST_RETRY_MS = 30_000

/** Troubles that pass and say nothing about the work: a full disk, a locked database, a pane host that died. */
export class Setbacks {
  readonly changed = new Emitter()
  readonly #home: Home
  readonly #clock: Clock
  readonly #backlog: Backlog
  readonly #current = new Set<Stall>()

  constructor(home: Home, clock: Clock, backlog: Backlog) {
    this.#home = home
    this.#clock = clock
    this.#backlog = backlog
    backlog.changed.on(() => this.changed.emit())
  }

  /** Does work again until it ends in something other than a setback. It must be safe to repeat. */
  async outlast<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    let stall: Stall | undefined
    try {
      for (let wait = FIRST_RETRY_MS; ; wait = Math.min(wait * 2, LAST_RETRY_MS)) {
        try {
          return await work()
        } catch (error) {
          if (signal?.aborted || !this.passes(error)) throw error
          // What is over by the second try is not worth a word.
          if (wait > FIRST_RETRY_MS) stall ??= this.#show(messageOf(error))
        }
        await new Promise<void>((resolve) => this.#clock.after(wait, resolve))
        signal?.throwIfAborted()
      }
    } finally {
      if (stall && this.#current.delete(stall)) this.changed.emit()
    }
  }

  /** One item for Needs you, however much waits. */
  needs(): Need[] {
    const stall = this.#backlog.stall ?? [...this.#current][0]
    if (!stall) return []
    const { cause, since } = stall
    const detail = `${cause}\nWork goes on by itself once this has passed.`
    return [{ id: `setback:${since}`, kind: 'failed', title: 'Work is held up', detail, since }]
  }

  #show(cause: string): Stall {
    const stall = { cause, since: this.#clock.now() }
    this.#current.add(stall)
    this.changed.emit()
    return stall
  }

  passes(error: unknown): boolean {
    return (
      error instanceof Disconnected ||
      error instanceof RepositoryMissing ||
      ['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException | undefined)?.code ?? '') ||
      (error instanceof GitError && /No space left|quota exceeded|Out of diskspace/.test(error.message)) ||
      messageOf(error).startsWith(NO_PANE_STARTS) ||
      reportsDamage(this.#home.path(RECORDINGS_FILE), error) ||
      this.#home.isFull
    )
  }
}
