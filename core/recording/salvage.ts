import { dirname } from 'node:path'
import { connect, isDiskError, type Database } from '../store/database.ts'
import { diskSpace } from './disk-floor.ts'
import { decodeEvents, decompress } from './events.ts'

type Row = Record<string, unknown>

/** After this many unreadable row ids in a row, the search for the next readable one doubles its step. */
const SINGLE_STEPS = 256

/** Each throws if a row's values cannot be decoded. The tables that matter most come first. */
export const ROW_DECODERS: Record<string, (row: Row) => unknown> = {
  panes: ({ row }) => JSON.parse(row as string).command.length,
  states: () => {},
  gaps: () => {},
  tails: ({ events }) => decodeEvents(events as Buffer),
  chunks: ({ events, lines }) => [
    decodeEvents(decompress(events as Buffer)),
    lines && decompress(lines as Buffer),
  ],
}

/** Copies the rows that can be read and decoded, and says whether that was all of them. */
function copyTable(source: Database, target: Database, table: string): boolean {
  const selectNext = source
    .prepare<[number], number>(`SELECT rowid FROM ${table} WHERE rowid > ? ORDER BY rowid`)
    .pluck()
  const selectRow = source.prepare<[number], Row>(`SELECT * FROM ${table} WHERE rowid = ?`)
  const parameters = selectRow.columns().map(({ name }) => `@${name}`)
  const insert = target.prepare(`INSERT INTO ${table} VALUES (${parameters.join(', ')})`)
  let isComplete = true
  for (let rowid = -1, failures = 0; rowid < Number.MAX_SAFE_INTEGER;) {
    if (table === 'chunks' && !hasRoom(target)) return false
    let isFound = false
    try {
      const next = selectNext.get(rowid)
      if (next === undefined) break
      if (next <= rowid) throw new RangeError(`rowid ${next} is out of order`)
      ;[rowid, isFound, failures] = [next, true, 0]
      const row = selectRow.get(rowid) as Row
      ROW_DECODERS[table]?.(row)
      insert.run(row)
    } catch (error) {
      isComplete = false
      if (isFound && isDiskError(error)) break
      if (!isFound) rowid += 2 ** Math.max(0, ++failures - SINGLE_STEPS)
    }
  }
  return isComplete
}

function hasRoom(target: Database): boolean {
  const { free_mb, floor_mb } = diskSpace(dirname(target.name))
  return free_mb > floor_mb
}

/** Copies what can be read of a damaged recordings.db into `target`, and gives the tables that were copied whole. */
export function salvageRows(path: string, target: Database): string[] {
  let source: Database | undefined
  const succeeds = (work: () => boolean) => {
    try {
      return work()
    } catch {
      // Any statement may fail on a damaged file, and what it would have copied stays in that file.
      return false
    }
  }
  succeeds(() => {
    source = connect(path, { readonly: true })
    // With this pragma SQLite reads a file that is shorter than its header says.
    source.unsafeMode(true).pragma('writable_schema = ON')
    return true
  })
  const complete = Object.keys(ROW_DECODERS).filter((table) =>
    succeeds(() => !!source && copyTable(source, target, table)),
  )
  source?.close()
  // Output cannot be played without the keyframe that begins its chunk.
  target.exec(`DELETE FROM tails WHERE pane IN (
    SELECT pane FROM (SELECT pane, min(id), substr(events, 1, 1) AS type FROM tails WHERE length(events) > 0 GROUP BY pane)
    WHERE type = x'00')`)
  return complete
}
