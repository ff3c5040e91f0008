import { existsSync, statSync } from 'node:fs'
import { DamagedDatabase } from './damage.ts'
import {
  checkIntegrity,
  openDatabase,
  openDatabaseToRead,
  type DamageListener,
  type Database,
} from './database.ts'
import type { Home } from './home.ts'
import { JOURNAL_FILE, journalMigrations } from './journal-schema.ts'

/** SQLite would take an empty file for a new database. Only a host that had a journal makes `conversations`. */
export function refuseEmptiedJournal(home: Home): void {
  const path = home.path(JOURNAL_FILE)
  if (statSync(path, { throwIfNoEntry: false })?.size === 0 && existsSync(home.path('conversations')))
    throw new DamagedDatabase(path, 'the file is empty')
}

export function openJournalDatabase(home: Home, onDamage: DamageListener): Database {
  refuseEmptiedJournal(home)
  return openDatabase(home.path(JOURNAL_FILE), journalMigrations, onDamage)
}

/** Throws `DamagedDatabase` unless every page of journal.db is sound. `flk audit` verifies the rows. */
export function verifyJournal(home: Home): void {
  refuseEmptiedJournal(home)
  const database = openDatabaseToRead(home.path(JOURNAL_FILE), journalMigrations)
  try {
    checkIntegrity(database)
  } finally {
    database.close()
  }
}
