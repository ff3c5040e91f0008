import { join } from 'node:path'
import { expect } from 'vitest'
import { VirtualClock } from '../../core/api/virtual-clock.ts'
import { compress } from '../../core/recording/events.ts'
import { termsOf } from '../../core/recording/grams.ts'
import { searchMigrations } from '../../core/recording/schema.ts'
import { SearchIndex } from '../../core/recording/search-index.ts'
import { openDatabase, removeDatabase } from '../../core/store/database.ts'
import type { Studio } from '../support/studio.ts'
import { START, test } from '../support/studio-test.ts'

const DAY_MS = 24 * 3_600_000

/** Records a pane whose line N is written `N * stepMs` after `startedAt`, in several passages. */
function recordLog(studio: Studio, id: string, startedAt: number, stepMs: number) {
  const clock = new VirtualClock(startedAt)
  studio.clock.now = () => clock.now()
  const pane = studio.pane(id)
  const lines = Array.from({ length: 40 }, (_, index) => `event ${index} of ${id}`)
  const expected = lines.map((text, index) => {
    const padding = Array.from({ length: 20 }, (_, row) => `${id} ${index} ${row} ${'-'.repeat(50)}\r\n`)
    pane.write(`${text}\r\n${padding.join('')}`)
    pane.recorder.catchUp()
    const at = clock.now()
    clock.advanceTo(at + stepMs)
    return { at, text }
  })
  pane.recorder.close()
  return expected
}

test('hits are latest first at every limit, in whatever order their panes were stored', ({ studio }) => {
  const expected = [
    recordLog(studio, 'p1', START + 1, 1000),
    recordLog(studio, 'p2', START + 2, 300),
    recordLog(studio, 'p3', START - DAY_MS, 1000),
    recordLog(studio, 'p4', START + 3, 700),
    recordLog(studio, 'p5', START - 2 * DAY_MS, 1000),
  ]
    .flat()
    .sort((a, b) => b.at - a.at)
  studio.search('index')
  for (const limit of [1, 2, 7, 50, 119, 121, 199, 200, 201]) {
    const { hits, more } = studio.index.search({ text: 'event', limit })
    expect({ hits: hits.map(({ at, text }) => ({ at, text })), more }).toEqual({
      hits: expected.slice(0, limit),
      more: limit < expected.length,
    })
  }
  expect(studio.index.search({ text: 'event', pane: 'p3', limit: 1 }).hits).toMatchObject([
    { text: 'event 39 of p3' },
  ])
})

test('a longer page begins with the shorter one, also where hits have the same time', ({ studio }) => {
  for (const [id, offset] of Object.entries({ p1: 0, p2: 0, p3: -DAY_MS, p4: 0, p5: -DAY_MS }))
    recordLog(studio, id, START + offset, 0)
  const all = studio.search('event', 1000)
  expect(all).toHaveLength(200)
  for (const limit of [1, 30, 50, 100, 150])
    expect(studio.search('event', limit)).toEqual(all.slice(0, limit))
})

test('an index of format 1 is migrated, and finds each line once', ({ studio }) => {
  const pane = studio.pane('p1')
  pane.write('kept')
  pane.recorder.close()
  studio.index.close()
  const path = join(studio.home.root, 'search.db')
  removeDatabase(path)
  const old = openDatabase(path, searchMigrations.slice(0, 1))
  old.pragma(`application_id = ${studio.reader.database.pragma('application_id', { simple: true })}`)
  old.prepare("INSERT INTO passages VALUES (1, 1, 'p1', ?)").run(compress(`${START}\t0\tkept\0`))
  old.prepare('INSERT INTO grams (rowid, text) VALUES (1, ?)').run(termsOf('kept'))
  old.exec('UPDATE progress SET chunk = 1').close()

  studio.index = new SearchIndex(studio.home, studio.reader)
  expect(studio.search('kept')).toMatchObject([{ pane: 'p1', at: START, text: 'kept' }])
})
