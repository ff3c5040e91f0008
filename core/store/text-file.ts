import { readFileSync, statSync } from 'node:fs'
import { inMiB } from '../api/limits.ts'
import { Refusal } from '../api/refusal.ts'

/** Reads a file that a person wrote. A device or a pipe is refused, since it may never end. */
export function readTextFile(path: string, limit: number): string {
  const found = statSync(path)
  if (!found.isFile()) throw new Refusal(`${path} is not a file.`)
  if (found.size > limit) throw new Refusal(`${path} is over the limit of ${inMiB(limit)}.`)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path))
  } catch (error) {
    throw error instanceof TypeError ? new Refusal(`${path} is not UTF-8 text. Save it as UTF-8.`) : error
  }
}
