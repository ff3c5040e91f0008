import type { Timeline } from '../../core/api/recordings.ts'

export type Range = { from: number; to: number }

const SECOND = 1000
const MINUTE = 60 * SECOND
const HOUR = 60 * MINUTE
const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12, 24, 168].map((count) => count * HOUR),
].sort((a, b) => a - b)

/** The local day that holds a moment, or the one so many days after it. */
export function dayOf(at: number, later = 0): Range {
  const date = new Date(at)
  const midnight = (days: number) =>
    new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime()
  return { from: midnight(later), to: midnight(later + 1) }
}

export function dayName(at: number): string {
  const { from } = dayOf(at)
  if (from === dayOf(Date.now()).from) return 'Today'
  if (from === dayOf(Date.now(), -1).from) return 'Yesterday'
  const year = new Date(at).getFullYear() === new Date().getFullYear() ? undefined : 'numeric'
  return new Date(at).toLocaleDateString([], { weekday: 'short', month: 'short', day: 'numeric', year })
}

const TO_THE_SECOND = new Intl.DateTimeFormat([], { timeStyle: 'medium' })
const TO_THE_MINUTE = new Intl.DateTimeFormat([], { timeStyle: 'short' })

export const timeOfDay = (at: number) => TO_THE_SECOND.format(at)

/** The time alone if it is today's. */
export function momentName(at: number): string {
  const day = dayName(at)
  return day === 'Today' ? timeOfDay(at) : `${day}, ${timeOfDay(at)}`
}

/** Such as `45s`, `12m 5s` or `2h 10m`. */
export function lengthName(ms: number): string {
  const seconds = Math.round(ms / SECOND)
  if (seconds < 60) return `${seconds}s`
  const minutes = Math.floor(seconds / 60)
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`
}

/** At most `count` round local times within a range. */
export function ticksIn({ from, to }: Range, count: number): { at: number; label: string }[] {
  const step = TICK_STEPS.find((candidate) => candidate * count >= to - from) ?? to - from
  const { from: midnight } = dayOf(from)
  const label = step < MINUTE ? timeOfDay : step < 24 * HOUR ? TO_THE_MINUTE.format : dayName
  const ticks = []
  for (let at = midnight + Math.ceil((from - midnight) / step) * step; at < to; at += step) {
    ticks.push({ at, label: label(at) })
  }
  return ticks
}

/** Every change of state and every mark, in order. */
export function eventsOf({ lanes, marks }: Timeline): number[] {
  const changes = lanes.flatMap(({ spans }) => spans.flatMap(({ from, to }) => [from, to]))
  return [...new Set([...changes, ...marks.map(({ at }) => at)])].sort((a, b) => a - b)
}
