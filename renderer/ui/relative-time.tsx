import { useEffect, useState } from 'react'
import { useShownMoment } from '../host/view.ts'
import { useWindowVisible } from '../shell/presence.ts'
import { beatAfter, wakeAt } from './beat.ts'

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const DAY = 24 * HOUR
const DATE_AND_TIME = new Intl.DateTimeFormat([], { dateStyle: 'medium', timeStyle: 'medium' })

/** A span in its largest unit: `<1m`, `12m`, `3h`, `2d`. */
export function shortDuration(ms: number): string {
  if (ms < MINUTE) return '<1m'
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m`
  return ms < DAY ? `${Math.floor(ms / HOUR)}h` : `${Math.floor(ms / DAY)}d`
}

/**
 * Milliseconds from `at` to now, or to the moment of a replay; negative before `at`. Wakes only when `shortDuration`
 * of that would change, and is seen.
 */
function useElapsed(at: number): number {
  const [now, setNow] = useState(Date.now)
  const moment = useShownMoment()
  const isTicking = useWindowVisible() && moment === undefined
  useEffect(() => {
    if (!isTicking) return
    const elapsed = Date.now() - at
    const unit = Math.abs(elapsed) <= HOUR ? MINUTE : HOUR
    const step = (time: number) => Math.floor((time - at) / unit)
    const next = at + unit * (step(now) + 1)
    const stale = step(now) !== step(at + elapsed)
    return wakeAt(stale ? 0 : elapsed < 0 ? next : beatAfter(next), () => setNow(Date.now()))
  }, [at, now, isTicking])
  return (moment ?? now) - at
}

/** `5m ago` or `in 5m`; `bare` gives `5m`. */
export function RelativeTime({ at, bare }: { at: number; bare?: boolean }) {
  const elapsed = useElapsed(at)
  const span = shortDuration(Math.abs(elapsed))
  const phrase = elapsed < 0 ? `in ${span}` : elapsed < MINUTE ? 'just now' : `${span} ago`
  const date = new Date(at)
  return (
    <time dateTime={date.toISOString()} title={DATE_AND_TIME.format(date)}>
      {bare ? span : phrase}
    </time>
  )
}
