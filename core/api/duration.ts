import parseDuration from 'parse-duration'
import { z } from 'zod'

const PART = /\d+(?:\.\d+)?\s*[a-z]+/gi
const HINT = 'write a duration with its unit, such as "200ms", "30m" or "1h 30m"'
/** Added to the time now, it must still be a date. */
const MAX_YEARS = 100
const YEAR_MS = 365.25 * 24 * 3_600_000

/** The library skips what it does not know, so each part is read alone and nothing may be left over. */
function milliseconds(text: string): number {
  if (text.length > 100 || text.replace(PART, '').trim() !== '') return NaN
  return (text.match(PART) ?? []).reduce((sum, part) => sum + (parseDuration(part) ?? NaN), 0)
}

/** A length of time as people write it, read as milliseconds. */
export const Duration = z
  .string(HINT)
  .refine((text) => milliseconds(text) > 0, { error: ({ input }) => `"${input}" is no duration: ${HINT}` })
  .refine((text) => !(milliseconds(text) > MAX_YEARS * YEAR_MS), `a duration is at most ${MAX_YEARS} years`)
  .transform(milliseconds)
