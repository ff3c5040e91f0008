import type { KeyboardEvent } from 'react'

/** Moves the keyboard among the `data-row` elements inside the element that hears the key. Each has a parent of its own. */
export function moveAmongRows(event: KeyboardEvent<HTMLElement>, columns = 1): void {
  const target = event.target as Element
  if (
    event.defaultPrevented ||
    !event.currentTarget.contains(target) ||
    target.matches('input, textarea, select')
  )
    return
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>('[data-row]')]
  const at = rows.findLastIndex((row) => row.parentElement?.contains(target))
  const targets: Record<string, number> = {
    ArrowDown: at < 0 ? 0 : at + columns,
    ArrowUp: at - columns,
    Home: 0,
    End: rows.length - 1,
    ...(columns > 1 && { ArrowRight: at + 1, ArrowLeft: at - 1 }),
  }
  const row = rows[targets[event.key] ?? -1]
  if (!row) return
  event.preventDefault()
  row.focus()
}
