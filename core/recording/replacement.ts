import { randomInt } from 'node:crypto'
import { existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs'
import type { Pane } from '../api/panes.ts'
import {
  checkIntegrity,
  decodeStored,
  openDatabase,
  openDatabaseToRead,
  removeDatabase,
  type Database,
} from '../store/database.ts'
import type { Home } from '../store/home.ts'
import { createPlaceholderPanes } from './lost-panes.ts'
import { PANE_INDEXES } from './pane-table.ts'
import { ROW_DECODERS, salvageRows } from './salvage.ts'
import { RECORDINGS_FILE, recordingMigrations } from './schema.ts'

const SET_ASIDE_PREFIX = `${RECORDINGS_FILE}.damaged-`
const PARTIAL_SUFFIX = '.partial'
const COMPLETE_SUFFIX = '.new'
/** A cursor made from the time is above any that the host has seen, though the rows that held those are lost. */
const CURSORS_PER_MS = 1000

const getSize = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0

/** The damaged files that have been set aside, oldest first. */
export function listSetAsideFiles(home: Home): string[] {
  return (statSync(home.root, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(home.root) : [])
    .filter((name) => name.startsWith(SET_ASIDE_PREFIX) && !/-(?:wal|shm)$/.test(name))
    .sort()
    .map((name) => home.path(name))
}

/** Throws `DamagedDatabase` unless all of recordings.db can be read and decoded. */
export function verifyRecordings(home: Home): void {
  // A connection of its own, since another has pages cached from before the damage.
  const database = openDatabaseToRead(home.path(RECORDINGS_FILE), recordingMigrations)
  try {
    checkIntegrity(database)
    for (const [table, decode] of Object.entries(ROW_DECODERS)) {
      for (const row of database.prepare<[], Record<string, unknown>>(`SELECT * FROM ${table}`).iterate())
        decodeStored(database, () => decode(row))
    }
  } finally {
    database.close()
  }
}

function insertPanes(home: Home, database: Database, heldPanes: Pane[], now: number): number {
  const read = <Value>(query: string) => database.prepare<[], Value>(query).pluck().all()
  const recordedIds = read<string>(
    'SELECT pane FROM chunks UNION SELECT pane FROM tails UNION SELECT pane FROM states UNION SELECT pane FROM gaps',
  )
  const placeholders = createPlaceholderPanes(home, recordedIds, now)
  let cursor = Math.max(now * CURSORS_PER_MS, read<number | null>('SELECT max(cursor) FROM panes')[0] ?? 0)
  database.transaction(() => {
    for (const [conflict, panes] of [
      ['REPLACE', heldPanes],
      ['IGNORE', placeholders],
    ] as const) {
      const insert = database.prepare(`INSERT OR ${conflict} INTO panes VALUES (?, ?, ?)`)
      for (const pane of panes) insert.run(pane.id, ++cursor, JSON.stringify(pane))
    }
  })()
  return placeholders.length
}

function setAside(path: string, now: number): void {
  const stem = `${path}.damaged-${new Date(now).toISOString().replace(/[-:]|\.\d+/g, '')}`
  let target = stem
  for (let number = 2; existsSync(target); number++) target = `${stem}-${number}`
  // The log goes first: left behind by a crash, it would be applied to the new file.
  if (existsSync(`${path}-wal`)) renameSync(`${path}-wal`, `${target}-wal`)
  rmSync(`${path}-shm`, { force: true })
  renameSync(path, target)
}

/** Swaps in the complete replacement at `recordings.db.new`. It can be repeated after a crash at any step. */
function swapFiles(path: string, setsAside: boolean, now: number): void {
  if (setsAside && existsSync(path)) setAside(path, now)
  removeDatabase(path)
  renameSync(path + COMPLETE_SUFFIX, path)
}

/**
 * Puts a new recordings.db in place of one that is damaged or missing. It holds what can be read of the old one,
 * which is set aside, and a row for every pane that is still referred to. The caller's connection must be closed.
 * Gives the tables that were copied whole.
 */
export function replaceRecordings(home: Home, heldPanes: Pane[], now: number): string[] {
  const path = home.path(RECORDINGS_FILE)
  const database = openDatabase(path + PARTIAL_SUFFIX, recordingMigrations)
  try {
    // The search index compares this with its own, since chunk ids may now be reused.
    database.pragma(`application_id = ${randomInt(1, 2 ** 31)}`)
    database.exec(PANE_INDEXES)
    const hasContent = getSize(path) > 0
    const completeTables = hasContent ? salvageRows(path, database) : []
    const placeholderCount = insertPanes(home, database, heldPanes, now)
    database.pragma('wal_checkpoint(TRUNCATE)')
    database.close()
    renameSync(path + PARTIAL_SUFFIX, path + COMPLETE_SUFFIX)
    // An empty file is damage only if it once held panes.
    swapFiles(path, hasContent || placeholderCount > 0, now)
    return completeTables
  } finally {
    database.close()
    removeDatabase(path + PARTIAL_SUFFIX)
    // After a failure the old file goes on being written, and its replacement would be stale.
    if (existsSync(path)) removeDatabase(path + COMPLETE_SUFFIX)
  }
}

/** Completes or discards a replacement that a crash interrupted, and makes recordings.db if there is none. */
export function prepareRecordings(home: Home, now: number): void {
  const path = home.path(RECORDINGS_FILE)
  removeDatabase(path + PARTIAL_SUFFIX)
  if (existsSync(path + COMPLETE_SUFFIX)) swapFiles(path, true, now)
  if (getSize(path) === 0) replaceRecordings(home, [], now)
}
