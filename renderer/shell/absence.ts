import { useEffect } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { useWindowFocused } from './presence.ts'

/** The developer is absent after this long with no input to a focused window. */
const ABSENCE_MS = 5 * 60_000
/** While there is input, its time is stored this often, for other windows and in case this one crashes. */
const SAVE_INTERVAL_MS = 10_000
const INPUT_EVENTS = ['keydown', 'input', 'pointerdown', 'pointermove', 'wheel']

interface Absence {
  /** The time of the last input to any window. */
  left_at?: number
  /** The start of the earliest absence whose summary is `unseen`, or else of the last one. */
  since?: number
  unseen?: boolean
}

export const useAbsence = create(persist<Absence>(() => ({}), { name: 'flock.absence' }))

/** Whether this window has had no input for `ABSENCE_MS`. */
export const useIdle = create<boolean>(() => false)

/** Reads the stored state first, which another window may have changed. */
function updateAbsence(update: (absence: Absence) => Absence): void {
  void useAbsence.persist.rehydrate()
  useAbsence.setState(update)
}

export const markAbsenceRead = () => updateAbsence(() => ({ unseen: false }))

/** Returns the function that stops the tracking. Gaining the focus counts as input. */
function trackInput(): () => void {
  let lastInputAt = 0
  let savedAt = 0
  let idleTimer: ReturnType<typeof setTimeout> | undefined

  function checkIdle(): void {
    const remainingMs = lastInputAt + ABSENCE_MS - Date.now()
    useIdle.setState(remainingMs <= 0, true)
    clearTimeout(idleTimer)
    if (remainingMs > 0) idleTimer = setTimeout(checkIdle, remainingMs)
  }

  function handleInput(): void {
    const [previousInputAt, now] = [lastInputAt, Date.now()]
    lastInputAt = now
    if (Math.abs(now - savedAt) < SAVE_INTERVAL_MS) return
    savedAt = now
    // Decided by the clock, since no timer runs while the machine sleeps.
    updateAbsence(({ left_at, since, unseen }) => {
      const leftAt = Math.max(left_at ?? now, previousInputAt)
      if (now - leftAt < ABSENCE_MS) return { left_at: now }
      return { left_at: now, since: (unseen && since) || leftAt, unseen: true }
    })
    checkIdle()
  }

  const saveLastInput = () =>
    updateAbsence(({ left_at = 0 }) => ({ left_at: Math.max(left_at, lastInputAt) }))
  const listeners = new AbortController()
  const options = { capture: true, passive: true, signal: listeners.signal }
  for (const type of INPUT_EVENTS) addEventListener(type, handleInput, options)
  addEventListener('pagehide', saveLastInput, options)
  handleInput()
  return () => {
    listeners.abort()
    clearTimeout(idleTimer)
    saveLastInput()
  }
}

export function useAbsenceTracking(): void {
  const isFocused = useWindowFocused()
  useEffect(() => (isFocused ? trackInput() : undefined), [isFocused])
}
