import { basename } from 'node:path'
import { messageOf, Refusal } from '../api/refusal.ts'

const REMEDIES: Record<string, string> = {
  'journal.db':
    'Flock has left it as it is. Run `flk stop`. Then replace it with a backup, or move it away with its -wal file ' +
    'to start with no runs and claims. Branches, worktrees and recordings stay.',
  'recordings.db':
    '`flk recording repair` sets it aside and keeps all that can still be read. A host that meets the damage does so by itself.',
  'search.db': 'It is only an index: `flk recording repair` or a search that meets the damage rebuilds it.',
}

/** A database file is corrupt. The message names the file and says what to do. */
export class DamagedDatabase extends Refusal {
  override name = 'DamagedDatabase'
  readonly path: string

  constructor(path: string, cause: unknown) {
    super(`${path} is damaged (${messageOf(cause)}). ${REMEDIES[basename(path)] ?? ''}`.trimEnd(), { cause })
    this.path = path
  }
}

/** Whether `error` reports damage to the file at `path`. An error from another process keeps only its message. */
export function reportsDamage(path: string, error: unknown): boolean {
  return messageOf(error).startsWith(`${path} is damaged (`)
}

/** Whether SQLite failed because of the contents of the file. */
export function isCorruption(error: unknown): boolean {
  const code = String((error as { code?: string } | undefined)?.code)
  return (
    /^SQLITE_(CORRUPT|NOTADB)/.test(code) ||
    (code === 'SQLITE_ERROR' && DAMAGE_MESSAGE.test(messageOf(error)))
  )
}

const DAMAGE_MESSAGE =
  /^(?:unsupported file format|malformed JSON|invalid fts5 file format|vtable constructor failed)/
