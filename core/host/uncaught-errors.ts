import { inspect } from 'node:util'
import type { Need } from '../api/attention.ts'
import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import { HOW_TO_RESTART } from './upgrade.ts'

/** Starts the log entry of each uncaught error. */
export const UNCAUGHT_ERROR_PREFIX = 'Uncaught error:'
const MAX_NEEDS = 5
const MAX_COUNTED_MESSAGES = 100
/** Electron only warns of a rejection, where Node treats it as an exception. */
const PROCESS_EVENTS = ['uncaughtException', 'unhandledRejection'] as const

/** Keeps the process running after an error that no caller handles. The error is logged and shown in Needs you. */
export class UncaughtErrors {
  readonly changed = new Emitter()
  readonly #clock: Clock
  /** By message, so that an error that repeats notifies once. */
  readonly #needs = new Map<string, Need>()
  readonly #occurrenceCounts = new Map<string, number>()
  readonly #writeLog: (entry: string) => void

  /** A process has one instance, since each would log every error. */
  constructor(clock: Clock, writeLog = (entry: string) => console.error(entry)) {
    this.#clock = clock
    this.#writeLog = writeLog
    for (const event of PROCESS_EVENTS) process.on(event, this.#report)
  }

  listNeeds(): Need[] {
    return [...this.#needs.values()]
  }

  dispose(): void {
    for (const event of PROCESS_EVENTS) process.off(event, this.#report)
  }

  /** Logs occurrence 1, 10, 100 and so on of `message`, so that an error in an interval cannot fill the disk. */
  #logError(error: unknown, message: string): void {
    const counts = this.#occurrenceCounts
    const count = (counts.get(message) ?? 0) + 1
    if (count === 1 && counts.size >= MAX_COUNTED_MESSAGES) counts.clear()
    counts.set(message, count)
    if (!/^10*$/.test(String(count))) return
    const time = new Date(this.#clock.now()).toISOString()
    this.#writeLog(`${UNCAUGHT_ERROR_PREFIX} ${time}, occurrence ${count}: ${inspect(error)}`)
  }

  readonly #report = (error: unknown): void => {
    // `String` throws for an object with no prototype, and an error in this listener would end the process.
    const message = error instanceof Error ? error.message : inspect(error)
    this.#logError(error, message)
    if (this.#needs.has(message) || this.#needs.size >= MAX_NEEDS) return
    this.#needs.set(message, {
      id: `uncaught:${process.pid}:${this.#needs.size}`,
      kind: 'notice',
      title: 'Flock had an internal error',
      detail: `${message}\nIf work has stopped, restart the host. ${HOW_TO_RESTART}`,
      since: this.#clock.now(),
    })
    this.changed.emit()
  }
}
