import { useState, type ComponentProps, type MouseEvent } from 'react'
import { Button } from './button.tsx'
import { attempt } from './toasts.tsx'

/** A button for something that takes time or may be refused. It keeps the keyboard while it is busy. */
export function ActionButton({ run, ...rest }: ComponentProps<typeof Button> & { run(): unknown }) {
  const [busy, setBusy] = useState(false)
  const click = async (event: MouseEvent) => {
    // The first click of a double click can move another card's button under the second.
    if (busy || event.detail > 1) return
    setBusy(true)
    await attempt(run)
    setBusy(false)
  }
  return <Button small aria-disabled={busy || undefined} onClick={click} {...rest} />
}
