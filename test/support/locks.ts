import { join } from 'node:path'
import { connect } from '../../core/store/database.ts'
import type { Sandbox } from './sandbox.ts'

/** Locks a database against its writer, as an open transaction in a SQLite shell does. Gives the way to let go. */
export function lockDatabase(box: Sandbox, file: string): () => void {
  const database = connect(join(box.home, file))
  try {
    database.exec('BEGIN EXCLUSIVE')
  } catch (error) {
    database.close()
    throw error
  }
  return () => database.close()
}
