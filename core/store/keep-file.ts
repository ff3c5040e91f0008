import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { realPath } from './folders.ts'
import { WINDOWS } from './platform.ts'

const RETRY_MS = 20

/** Windows refuses while another program has either file open, as a virus scanner briefly does. */
function replace(part: string, file: string, retries = WINDOWS ? 25 : 0): void {
  try {
    renameSync(part, file)
  } catch (error) {
    if (retries === 0) throw error
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS)
    replace(part, file, retries - 1)
  }
}

/**
 * Sees to it that a file holds a text, and gives its path. It is replaced in one step, since it may be in use,
 * and a full disk must not leave it cut short. A link stays a link, and `mode` is for a new file.
 */
export function keepFile(path: string, text: string, mode = 0o600): string {
  const existing = existsSync(path) ? realPath(path) : undefined
  if (existing && readFileSync(existing, 'utf8') === text) return path
  const file = existing ?? path
  const part = `${file}.${process.pid}`
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  try {
    writeFileSync(part, text, { mode: existing ? statSync(existing).mode : mode })
    replace(part, file)
  } finally {
    rmSync(part, { force: true })
  }
  return path
}
