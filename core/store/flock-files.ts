import { statSync } from 'node:fs'
import { join } from 'node:path'
import { MAX_FLOCK_FILE_BYTES } from '../api/limits.ts'
import { Refusal } from '../api/refusal.ts'
import { readTextFile } from './text-file.ts'

export const FLOCK_FILE = 'flock.toml'

/** Reads a flock file, given its path or that of its folder. */
export function readFlockText(given: string): { path: string; text: string } {
  const path = statSync(given, { throwIfNoEntry: false })?.isDirectory() ? join(given, FLOCK_FILE) : given
  const found = statSync(path, { throwIfNoEntry: false })
  if (!found?.isFile()) throw new Refusal(`There is no flock file at ${path}. \`flk init\` proposes one.`)
  return { path, text: readTextFile(path, MAX_FLOCK_FILE_BYTES) }
}
