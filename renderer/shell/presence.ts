import { useSyncExternalStore } from 'react'

const EVENTS = ['visibilitychange', 'focus', 'blur']

function subscribe(changed: () => void): () => void {
  for (const name of EVENTS) addEventListener(name, changed)
  return () => EVENTS.forEach((name) => removeEventListener(name, changed))
}

export const useWindowVisible = () => useSyncExternalStore(subscribe, () => !document.hidden)
export const useWindowFocused = () =>
  useSyncExternalStore(subscribe, () => !document.hidden && document.hasFocus())
