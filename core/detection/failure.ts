import { casual } from 'chrono-node/en'
import parseDuration from 'parse-duration'
import type { Failure } from '../api/agent-status.ts'

export const UNKNOWN_CAUSE = 'It stopped with an error.'

const KINDS: [Failure['kind'], RegExp][] = [
  [
    'rate_limit',
    /\b429\b|rate.?limit|usage.?limit|(hit|reached) your .{0,80}limit|limit (reached|exceeded)|quota|too many requests|resource.?exhausted/i,
  ],
  ['auth', /\b40[13]\b|\/login|log(ged)? ?in|unauthori[sz]ed|authentication|api.?key/i],
  [
    'network',
    /\b5\d\d\b|overloaded|high demand|server error|connect|network|socket|timed? ?out|fetch failed|terminated|sending request|\bE(CONN|PIPE|NOTFOUND|AI_AGAIN)/i,
  ],
]

const RESET = /\b(?:resets?|try again|retry(?:ing)?)\b(?<when>.*)/i
const AFTER = /^ (?:in|after) ~?(?<span>(?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)/i
const TIME_ZONE = /\((?<zone>UTC|[A-Z]\w+\/[\w/+-]+)\)/

/** The resolution of a time of day on screen: "3:45 PM" may be shown at 3:45:20 and mean 3:45:50. */
const MINUTE_MS = 60_000

/** An error says what it is at its start, and may go on to fill the screen. */
const MAX_CAUSE_LENGTH = 4000

/** No quota lasts longer than a year, and every task of the agent would be held until then. */
const MAX_RESET_MS = 366 * 24 * 60 * MINUTE_MS

/** Sorts the words with which an agent gave up. */
export function failureOf(whole: string, now: number): Failure {
  const shown = whole.slice(0, MAX_CAUSE_LENGTH)
  // Some agents print the server's JSON as it came.
  const cause = /"message": ?"((?:[^"\\]|\\.)+)"/.exec(shown)?.[1] ?? shown
  const kind = KINDS.find(([, pattern]) => pattern.test(shown))?.[0] ?? 'other'
  const when = kind === 'rate_limit' ? RESET.exec(shown)?.groups?.when : undefined
  const reset = when === undefined ? undefined : resetTime(when, now)
  return { kind, cause, resets_at: reset !== undefined && reset - now <= MAX_RESET_MS ? reset : undefined }
}

function resetTime(when: string, now: number): number | undefined {
  const span = parseDuration(AFTER.exec(when)?.groups?.span)
  if (span) return Math.round(now + span)
  const timezone = offsetMinutes(TIME_ZONE.exec(when)?.groups?.zone, now)
  const reference = { instant: new Date(now - MINUTE_MS), timezone }
  const found = casual.parse(when.replace(TIME_ZONE, ''), reference, { forwardDate: true })
  return found[0]?.start.date().getTime()
}

/** Undefined, which means the local zone, for a name that this system does not know. */
function offsetMinutes(timeZone: string | undefined, at: number): number | undefined {
  try {
    const text = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(at)
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(text) ?? []
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes))
  } catch {
    return undefined
  }
}
