import type { Clock } from '../api/clock.ts'
import type { HostEvent } from '../api/contract.ts'
import { Emitter } from '../api/emitter.ts'
import type { ReadExcerpt } from '../api/excerpts.ts'
import type { Envelope } from '../api/messages.ts'
import type { Stamped } from '../api/reducer.ts'
import type { EngineEvent } from '../engine/engine-state.ts'
import { restoreEngineEvent } from '../engine/task-excerpts.ts'
import { restoreEnvelope } from '../protocol/message-excerpts.ts'
import { Backlog } from '../store/backlog.ts'
import type { DamagedDatabase } from '../store/damage.ts'
import type { Database } from '../store/database.ts'
import { Documents } from '../store/documents.ts'
import { Excerpts } from '../store/excerpts.ts'
import type { Home } from '../store/home.ts'
import { installation } from '../store/installation.ts'
import { openJournalDatabase } from '../store/journal-file.ts'
import { Journal } from '../store/journal.ts'
import { Router } from './router.ts'
import { Setbacks } from './setbacks.ts'
import { UncaughtErrors } from './uncaught-errors.ts'
import { Views } from './views.ts'

/** What every service of the host stands on. */
export interface Kernel {
  home: Home
  /** Its timers are cancelled when the host closes. */
  clock: Clock
  /** For reading. Writes go through the backlog. */
  database: Database
  backlog: Backlog
  setbacks: Setbacks
  uncaughtErrors: UncaughtErrors
  journal: Journal
  documents: Documents
  /** The texts that quote pane output, which the journal refers to by id. */
  excerpts: Excerpts
  /** A query has found journal.db to be corrupt. */
  journalDamaged: Emitter<DamagedDatabase>
  router: Router
  views: Views
  /** The stream behind `flk events`. Journal events are in it already. */
  events: Emitter<HostEvent>
  /** Aborted as the host begins to close. Work that it cuts short is taken up by the next host. */
  closing: AbortSignal
  /** Runs when the host closes, last added first. */
  onClose(dispose: () => void | Promise<void>): void
  /** Runs work that no caller waits for, and logs its failure. */
  background(what: string, work: () => Promise<unknown>): void
}

/** A journal event with the output that it quotes. */
function restoreEvent(event: Stamped<{ type: string }>, read: ReadExcerpt): HostEvent {
  if ('envelope' in event) return { ...event, envelope: restoreEnvelope(event.envelope as Envelope, read) }
  return 'excerpts' in event
    ? { ...event, ...restoreEngineEvent(event as Stamped<EngineEvent>, read) }
    : event
}

export function openKernel(
  home: Home,
  outerClock: Clock,
  outerErrors?: UncaughtErrors,
): Kernel & { close(): Promise<void> } {
  const closing = new AbortController()
  const timers = new Set<() => void>()
  const clock: Clock = {
    now: () => outerClock.now(),
    after(ms, callback) {
      if (closing.signal.aborted) return () => {}
      const cancel = outerClock.after(ms, () => {
        timers.delete(cancel)
        callback()
      })
      timers.add(cancel)
      return () => timers.delete(cancel) && cancel()
    },
  }
  const journalDamaged = new Emitter<DamagedDatabase>()
  const database = openJournalDatabase(home, (damage) => journalDamaged.emit(damage))
  const backlog = new Backlog(database, clock)
  const journal = new Journal(database, clock, installation.build(), backlog)
  const events = new Emitter<HostEvent>()
  const excerpts = new Excerpts(database, backlog)
  journal.appended.on((event) => events.heard && events.emit(restoreEvent(event, excerpts.read)))
  const disposers: (() => void | Promise<void>)[] = []
  const uncaughtErrors = outerErrors ?? new UncaughtErrors(clock)
  return {
    home,
    clock,
    database,
    backlog,
    setbacks: new Setbacks(home, clock, backlog),
    uncaughtErrors,
    journal,
    documents: new Documents(database, backlog),
    excerpts,
    journalDamaged,
    router: new Router(backlog, clock),
    views: new Views(clock),
    events,
    closing: closing.signal,
    onClose: (dispose) => disposers.unshift(dispose),
    background(what, work) {
      Promise.try(work).catch((error: unknown) => {
        if (!closing.signal.aborted) console.error(`${what} failed:`, error)
      })
    },
    async close() {
      closing.abort()
      for (const cancel of timers) cancel()
      const finalSteps = [
        () =>
          backlog.flush() || console.error(`${backlog.stall?.cause} The changes since then were not saved.`),
        () => journal.checkpoint(),
        () => database.close(),
        () => outerErrors ?? uncaughtErrors.dispose(),
      ]
      for (const step of [...disposers, ...finalSteps])
        await Promise.try<unknown, []>(step).catch((error: unknown) =>
          console.error('Closing the host:', error),
        )
    },
  }
}
