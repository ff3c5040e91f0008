import { deserialize } from 'node:v8'
import { expect, onTestFinished, vi } from 'vitest'
import { PagedMap } from '../../core/api/paged-map.ts'
import { openDatabase } from '../../core/store/database.ts'
import { journalMigrations } from '../../core/store/journal-schema.ts'
import { Journal } from '../../core/store/journal.ts'
import { serializePortably } from '../../core/store/serialization.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const writer = vi.hoisted(() => ({ format: 15, recording: undefined as Buffer | undefined }))

// Another V8 is simulated by the version in its header. The reader is this one's, which refuses a later version.
vi.mock('node:v8', async (importOriginal) => {
  const v8 = await importOriginal<typeof import('node:v8')>()
  return {
    ...v8,
    serialize: (value: unknown) => writer.recording ?? v8.serialize(value).fill(writer.format, 1, 2),
  }
})

/** Writes a checkpoint in `format`, reopens the journal in format 15, and counts the events that it replays. */
function countReplayedEvents(box: Sandbox, format: number): number {
  const database = openDatabase(`${box.root}/journal.db`, journalMigrations)
  onTestFinished(() => void database.close())
  const apply = vi.fn(({ keys }, { key }) => keys.set(key, new Set([key])))
  const reducer = { stream: 'keys', initial: () => ({ keys: new PagedMap((key) => key) }), apply }
  const openJournal = (writerFormat: number) => {
    writer.format = writerFormat
    const versions = { ...process.versions, v8: `${writerFormat}.0` }
    vi.spyOn(process, 'versions', 'get').mockReturnValue(versions)
    return new Journal(database, { now: () => 0, after: () => () => {} }, 'build')
  }
  onTestFinished(() => void vi.restoreAllMocks())

  const first = openJournal(format)
  first.project(reducer).record({ type: 'added', key: 'a' }, { type: 'added', key: 'b' })
  first.checkpoint()
  apply.mockClear()
  expect([...openJournal(15).project(reducer).state.keys.values()]).toEqual([new Set('a'), new Set('b')])
  return apply.mock.calls.length
}

test("Node starts from a checkpoint that Electron's later V8 wrote", ({ box }) => {
  expect(countReplayedEvents(box, 16)).toBe(0)
})

test('plain data in format 16, recorded from the IndexedDB of Chromium 156, is readable once relabelled', () => {
  writer.recording = Buffer.from(
    'ff106f22064d41524b45523b006304e9002f93274e000000000000f03f4e00000000000000c04e000000000000f07f2c033a02' +
      '2201755f22016e3022016c41036f2201614e000000000000f83f7b015e04542400037b04',
    'hex',
  )
  onTestFinished(() => (writer.recording = undefined))
  expect(deserialize(serializePortably(null))).toStrictEqual({
    MARKER: new Map([['é錯', new Set([1, -2, Infinity])]]),
    u: undefined,
    n: null,
    l: [{ a: 1.5 }, { a: 1.5 }, true],
  })
})

test('a checkpoint in an unknown format is replayed, and not reported as damage', ({ box }) => {
  expect(countReplayedEvents(box, 17)).toBe(2)
})
