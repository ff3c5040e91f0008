import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { Deadlines } from '../../../core/host/protocol/deadlines.ts'
import { commitmentReducer } from '../../../core/protocol/commitment.ts'
import { openDatabase } from '../../../core/store/database.ts'
import { Backlog } from '../../../core/store/backlog.ts'
import { Documents } from '../../../core/store/documents.ts'
import { journalMigrations } from '../../../core/store/journal-schema.ts'
import { Journal } from '../../../core/store/journal.ts'
import { systemClock as clock } from '../../../core/store/system-clock.ts'
import { Sandbox } from '../../support/sandbox.ts'

const MINUTE = 60_000
let box: Sandbox

beforeEach(() => {
  box = new Sandbox()
  vi.useFakeTimers()
})
afterEach(() => {
  vi.useRealTimers()
  return box.dispose()
})

function startHost() {
  const database = openDatabase(`${box.root}/journal.db`, journalMigrations)
  const log = new Journal(database, clock, 'test').project(commitmentReducer)
  new Deadlines({ clock, documents: new Documents(database, new Backlog(database, clock)) }, log)
  return {
    log,
    /** Lets time pass awake, and says whether the commitment is overdue. */
    overdueAfter: (minutes: number) =>
      vi.advanceTimersByTime(minutes * MINUTE) && log.state.all.get('k1').overdue_at !== null,
  }
}

function withHalfAnHour() {
  const host = startHost()
  host.log.record({
    type: 'commitment.taken',
    terms: { id: 'k1', key: null, deadline_ms: 30 * MINUTE } as any,
  })
  expect(host.overdueAfter(10)).toBe(false)
  return host
}

const sleepTheNight = () => vi.setSystemTime(Date.now() + 8 * 60 * MINUTE)

test('a deadline does not run while it is held, and no timer does either', () => {
  const { log, overdueAfter } = withHalfAnHour()
  log.record({ type: 'commitment.held', id: 'k1', holds: ['blocked'] })
  expect(vi.getTimerCount()).toBe(0)
  expect(overdueAfter(600)).toBe(false)
  log.record({ type: 'commitment.held', id: 'k1', holds: [] })
  expect([overdueAfter(19.9), overdueAfter(0.1)]).toEqual([false, true])
  expect(vi.getTimerCount()).toBe(0)
})

test('a deadline does not run while the machine sleeps', () => {
  const { overdueAfter } = withHalfAnHour()
  sleepTheNight()
  expect([overdueAfter(19.9), overdueAfter(0.1)]).toEqual([false, true])
})

test('a deadline does not run while there is no host', () => {
  withHalfAnHour()
  vi.clearAllTimers()
  sleepTheNight()
  const { overdueAfter } = startHost()
  expect([overdueAfter(19), overdueAfter(1)]).toEqual([false, true])
})
