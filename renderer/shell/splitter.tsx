import { useRef, type KeyboardEvent, type PointerEvent } from 'react'
import styles from './shell.module.css'
import { useSides } from './sides.ts'

const KEY_STEP_PX = 16
const DIRECTIONS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }

const SPLITTERS = {
  leftWidth: { label: 'Width of the left side', min: 200, max: 520, perPixel: () => 1 },
  rightWidth: { label: 'Width of the right side', min: 280, max: 760, perPixel: () => -1 },
  rightSplit: {
    label: 'Height of the upper panel',
    min: 10,
    max: 85,
    perPixel: (side: Element) => 100 / side.clientHeight,
  },
}

/** The line between two parts of the window, moved by dragging or with the arrow keys. */
export function Splitter({ sets }: { sets: keyof typeof SPLITTERS }) {
  const { label, min, max, perPixel } = SPLITTERS[sets]
  const value = useSides((sides) => sides[sets])
  const grabbed = useRef({ value, at: 0 })
  const horizontal = sets === 'rightSplit'
  const position = (event: PointerEvent) => (horizontal ? event.clientY : event.clientX)
  const move = ({ currentTarget }: PointerEvent | KeyboardEvent, from: number, pixels: number) => {
    const wanted = from + pixels * perPixel(currentTarget.parentElement!)
    useSides.setState({ [sets]: Math.min(max, Math.max(min, wanted)) })
  }
  return (
    <div
      className={styles.splitter}
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={horizontal ? 'horizontal' : 'vertical'}
      aria-valuemin={min}
      aria-valuemax={max}
      aria-valuenow={Math.round(value)}
      onKeyDown={(event) => move(event, value, (DIRECTIONS[event.key] ?? 0) * KEY_STEP_PX)}
      onPointerDown={(event) => {
        event.preventDefault()
        event.currentTarget.setPointerCapture(event.pointerId)
        grabbed.current = { value, at: position(event) }
      }}
      onPointerMove={(event) => {
        if (!event.currentTarget.hasPointerCapture(event.pointerId)) return
        move(event, grabbed.current.value, position(event) - grabbed.current.at)
      }}
    />
  )
}
