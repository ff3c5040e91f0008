import type { Clock } from '../api/clock.ts'

/** Node fires a longer timeout at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const wait = (left: number): NodeJS.Timeout =>
      left > MAX_TIMEOUT_MS
        ? setTimeout(() => (timer = wait(left - MAX_TIMEOUT_MS)), MAX_TIMEOUT_MS)
        : setTimeout(callback, left)
    let timer = wait(Math.max(0, ms))
    return () => clearTimeout(timer)
  },
}
