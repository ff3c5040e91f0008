import { setImmediate as nextTurn } from 'node:timers/promises'
import { shrink, type Database } from '../store/database.ts'

/** Live panes are recorded between two steps, so a step takes only some milliseconds. */
const CHUNKS_PER_STEP = 50

export interface PruneFilter {
  /** Every pane, if left out. */
  panes?: string[]
  /** Only chunks that ended before this moment. */
  before: number
}

const MATCHING = `FROM chunks WHERE ended_at < @before AND (@panes IS NULL OR pane IN (SELECT value FROM json_each(@panes)))`
const bind = ({ panes, before }: PruneFilter) => ({ before, panes: panes ? JSON.stringify(panes) : null })

/** What `prune` would delete of each pane. */
export function prunable(database: Database, filter: PruneFilter) {
  return database
    .prepare<[object], { id: string; stored_bytes: number; ended_at: number }>(
      `SELECT pane AS id, sum(stored_bytes) AS stored_bytes, max(ended_at) AS ended_at ${MATCHING} GROUP BY pane ORDER BY min(started_at)`,
    )
    .all(bind(filter))
}

/** Deletes whole chunks and shrinks the file. The panes' rows and states stay, for claims refer to them. */
export async function prune(database: Database, filter: PruneFilter): Promise<void> {
  const ids = database.prepare<[object], number>(`SELECT id ${MATCHING}`).pluck().all(bind(filter))
  const remove = database.prepare('DELETE FROM chunks WHERE id IN (SELECT value FROM json_each(?))')
  for (let start = 0; start < ids.length; start += CHUNKS_PER_STEP) {
    remove.run(JSON.stringify(ids.slice(start, start + CHUNKS_PER_STEP)))
    database.exec('PRAGMA incremental_vacuum')
    await nextTurn()
  }
  shrink(database)
}
