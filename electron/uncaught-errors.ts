import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { UncaughtErrors } from '../core/host/uncaught-errors.ts'
import type { Home } from '../core/store/home.ts'
import { systemClock } from '../core/store/system-clock.ts'

/**
 * With no listener, Electron shows a modal dialog, which blocks the host and every `flk` call until it is closed.
 * An app that was opened from the desktop has no stderr, so errors go to the host's log. A viewer has no `home`.
 */
export function handleUncaughtErrors(home?: Home): UncaughtErrors {
  // Otherwise a write to a closed stderr would be an uncaught error, and logging that one another.
  process.stderr.on('error', () => {})
  if (!home) return new UncaughtErrors(systemClock)
  return new UncaughtErrors(systemClock, (entry) => {
    try {
      appendFileSync(join(home.folder('logs'), 'host.log'), `${entry}\n`, { mode: 0o600 })
    } catch {
      console.error(entry)
    }
  })
}
