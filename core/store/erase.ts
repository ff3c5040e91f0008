import { statfsSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { formatBytes } from '../api/bytes.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import { isDiskError, type Database } from './database.ts'

/** A query of Flock's own holds the write-ahead log for a moment only. */
const CHECKPOINT_ATTEMPTS = 40
const CHECKPOINT_RETRY_MS = 50

async function truncateLog(database: Database): Promise<void> {
  for (let attempt = 1; attempt <= CHECKPOINT_ATTEMPTS; attempt++) {
    if (database.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) === 0) return
    await delay(CHECKPOINT_RETRY_MS)
  }
  throw new Refusal(`another program is reading ${basename(database.name)}`)
}

export function getUsedBytes(database: Database): number {
  const read = (pragma: string) => database.pragma(pragma, { simple: true }) as number
  return (read('page_count') - read('freelist_count')) * read('page_size')
}

/**
 * Rewrites a database so that no byte of a deleted row is left in its file or its write-ahead log.
 * `secure_delete` would not do: it misses rows deleted without it, and copies left by rebalancing a B-tree.
 * A `Refusal` gives the cause as a clause, and the call can be repeated later.
 */
export async function eraseDeletedRows(database: Database): Promise<void> {
  const file = basename(database.name)
  try {
    // A reader would keep the log, and with it a whole copy of the database from each attempt.
    await truncateLog(database)
    const { bavail, blocks, bsize } = statfsSync(dirname(database.name))
    // One copy is temporary, and one goes through the log.
    const requiredBytes = 2 * getUsedBytes(database)
    if (blocks > 0 && bavail * bsize < requiredBytes)
      throw new Refusal(`rewriting ${file} needs ${formatBytes(requiredBytes)} of free disk space`)
    database.exec('VACUUM')
    await truncateLog(database)
  } catch (error) {
    throw isDiskError(error) ? new Refusal(`${file} cannot be rewritten: ${messageOf(error)}`) : error
  }
}
