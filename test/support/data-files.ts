import { closeSync, openSync, readdirSync, readFileSync, writeSync } from 'node:fs'
import { join, relative } from 'node:path'
import { connect } from '../../core/store/database.ts'
import type { Sandbox } from './sandbox.ts'

/** The files under FLOCK_HOME whose bytes hold `text`. */
export function findFilesContaining(box: Sandbox, text: string): string[] {
  return readdirSync(box.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text))
    .map((path) => relative(box.home, path))
}

export function queryColumn(box: Sandbox, file: string, query: string): any[] {
  const database = connect(join(box.home, file), { readonly: true })
  try {
    return database.prepare(query).pluck().all()
  } finally {
    database.close()
  }
}

export function overwriteBytes(path: string, position: number, bytes: Buffer) {
  const descriptor = openSync(path, 'r+')
  writeSync(descriptor, bytes, 0, bytes.length, position)
  closeSync(descriptor)
}

/** Overwrites the first page of a table that is of `pageType`, which leaves the file's header and schema intact. */
export function corruptTable(box: Sandbox, file: string, table: string, pageType = 'leaf') {
  const path = join(box.home, file)
  const database = connect(path)
  database.pragma('wal_checkpoint(TRUNCATE)')
  const { pgoffset, pgsize } = database
    .prepare<[string, string], any>('SELECT pgoffset, pgsize FROM dbstat WHERE name = ? AND pagetype = ?')
    .get(table, pageType)
  database.close()
  overwriteBytes(path, pgoffset, Buffer.alloc(pgsize, 0xa5))
}
