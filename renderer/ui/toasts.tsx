import { CircleAlert, CircleCheck, X } from 'lucide-react'
import { create } from 'zustand'
import { messageOf } from '../../core/api/refusal.ts'
import { IconButton } from './button.tsx'
import styles from './toasts.module.css'

const SHOWN_MS = { green: 4000, red: 12_000 }
const MAX_TOASTS = 4

type Toast = { text: string; tone: keyof typeof SHOWN_MS }
const useToasts = create<Toast[]>(() => [])

const dismiss = (gone: Toast) => useToasts.setState((toasts) => toasts.filter((one) => one !== gone), true)

export function toast(text: string, tone: Toast['tone'] = 'green'): void {
  const added = { text, tone }
  useToasts.setState(
    (toasts) => [...toasts.filter((one) => one.text !== text), added].slice(-MAX_TOASTS),
    true,
  )
  setTimeout(() => dismiss(added), SHOWN_MS[tone])
}

/** Does what the developer asked for. If that is refused, a toast says why and the result is undefined. */
export async function attempt<T>(work: Promise<T> | (() => T | Promise<T>)): Promise<T | undefined> {
  try {
    return await (typeof work === 'function' ? work() : work)
  } catch (error) {
    toast(messageOf(error), 'red')
    return undefined
  }
}

export function Toasts() {
  return (
    <div className={styles.toasts} aria-live="polite">
      {useToasts().map((one) => (
        <div
          key={one.text}
          className={styles.toast}
          data-tone={one.tone}
          role={one.tone === 'red' ? 'alert' : 'status'}
        >
          {one.tone === 'red' ? <CircleAlert aria-hidden /> : <CircleCheck aria-hidden />}
          <p>{one.text}</p>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(one)} />
        </div>
      ))}
    </div>
  )
}
