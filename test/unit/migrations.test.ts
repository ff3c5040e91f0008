import { join } from 'node:path'
import { expect } from 'vitest'
import { recordingMigrations } from '../../core/recording/schema.ts'
import { openDatabase } from '../../core/store/database.ts'
import { test } from '../support/studio-test.ts'

test('a migration keeps what was recorded, and one that fails changes nothing', ({ studio }) => {
  const pane = studio.pane('p1')
  pane.write('kept')
  pane.recorder.close()
  const path = join(studio.home.root, 'recordings.db')
  const next = [...recordingMigrations, 'ALTER TABLE chunks ADD COLUMN note TEXT']
  const version = () => studio.writer.database.pragma('user_version', { simple: true })

  expect(() => openDatabase(path, [...next, 'NOT SQL'])).toThrow('syntax error')
  expect(version()).toBe(recordingMigrations.length)
  openDatabase(path, next).close()
  expect([version(), studio.output('p1').toString()]).toEqual([next.length, 'kept'])
})
