import { existsSync } from 'node:fs'
import { parseBounded } from '../api/bounded-json.ts'
import { MAX_CONFIG_BYTES } from '../api/limits.ts'
import { describeIssues } from '../api/method.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import { Settings } from '../api/settings.ts'
import { readTextFile } from './text-file.ts'

export const SETTINGS_FILE = 'settings.json'

export function parseSettings(written: unknown): Settings {
  const parsed = parseBounded(Settings, written)
  if (!parsed.success) throw new Refusal(describeIssues(parsed.error))
  return parsed.data
}

/** What a settings file says, and the same with the defaults filled in. A missing file says nothing. */
export function readSettings(file: string): { written: object; values: Settings } {
  const text = existsSync(file) ? readTextFile(file, MAX_CONFIG_BYTES).trim() : ''
  try {
    const written = JSON.parse(text || '{}')
    return { written, values: parseSettings(written) }
  } catch (error) {
    const lead =
      error instanceof SyntaxError
        ? 'this is not JSON, which has no comments and no comma after the last entry: '
        : ''
    throw new Refusal(`${file}: ${lead}${messageOf(error)}`)
  }
}
