import { expect } from 'vitest'
import { engineReducer } from '../../core/engine/engine-reducer.ts'
import { readFlock } from '../../core/engine/flock-definition.ts'
import { readFeedback, readSlots, readWhy } from '../../core/engine/task-excerpts.ts'
import { auditJournal } from '../../core/store/audit.ts'
import { openDatabase } from '../../core/store/database.ts'
import { createExcerptReader } from '../../core/store/excerpts.ts'
import { JOURNAL_FILE, journalMigrations } from '../../core/store/journal-schema.ts'
import { Journal } from '../../core/store/journal.ts'
import { test } from '../support/studio-test.ts'

test('a journal of version 1 keeps its rows, and the output in them still shows', async ({ studio }) => {
  const path = studio.home.path(JOURNAL_FILE)
  const released = openDatabase(path, journalMigrations.slice(0, 1))
  const { settings, tasks } = readFlock({ task: { build: { run: 'make', attempts: 2 } } })
  const attempt = { task: 'r1/build', attempt: 1 }
  const why = 'exit code 2: no rule'
  new Journal(released, studio.clock, 'released').project(engineReducer).record(
    {
      type: 'run.started',
      run: { id: 'r1', name: 'r1', workspace: '.', file: null, contest: false, settings },
    },
    { type: 'task.added', run: 'r1', descriptor: tasks[0] },
    { type: 'task.dispatched', ...attempt, pressure: 1, boost: 0 },
    {
      type: 'task.observed',
      ...attempt,
      observation: { outcome: 'exited', exit_code: 2, output: 'no rule' },
    },
    { type: 'task.reported', ...attempt, outcome: { to: 'pending', feedback: 'no rule' }, summary: why, why },
  )
  const rows = released.prepare('SELECT * FROM events').all()
  expect(await auditJournal(released)).toMatchObject({ ok: true, rows: 5 })
  released.close()

  const migrated = openDatabase(path, journalMigrations)
  const { state } = new Journal(migrated, studio.clock, 'next').project(engineReducer)
  const [task, read] = [state.tasks.get('r1/build'), createExcerptReader(migrated)]
  expect([readWhy(task, read), readFeedback(task, read)]).toEqual([why, 'no rule'])
  expect(readSlots(state.runs.get('r1'), read)).toMatchObject([{ value: { output: 'no rule' } }])
  expect(migrated.prepare('SELECT * FROM events').all()).toEqual(rows)
  expect(await auditJournal(migrated)).toMatchObject({ ok: true, rows: 5 })
  migrated.close()
})
