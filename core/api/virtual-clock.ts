import type { Clock } from './clock.ts'

/** Time that passes only when it is told to. */
export class VirtualClock implements Clock {
  readonly #timers = new Set<{ at: number; callback: () => void }>()
  #now: number

  constructor(now: number) {
    this.#now = now
  }

  now(): number {
    return this.#now
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { at: this.#now + Math.max(0, ms), callback }
    this.#timers.add(timer)
    return () => this.#timers.delete(timer)
  }

  /** Runs the timers that fall due, in order. */
  advanceTo(time: number): void {
    for (;;) {
      const [next] = [...this.#timers].sort((a, b) => a.at - b.at)
      if (!next || next.at > time) break
      this.#timers.delete(next)
      this.#now = next.at
      next.callback()
    }
    this.#now = Math.max(this.#now, time)
  }
}
