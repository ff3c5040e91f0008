import { useEffect, useRef, useState } from 'react'
import type { Terminal } from '@xterm/xterm'
import { useConnected } from '../host/connection.ts'
import { useWindowVisible } from '../shell/presence.ts'
import { useAppearance } from '../terminal/appearance.ts'
import { createTerminal } from '../terminal/create-terminal.ts'
import { PaneStream } from '../terminal/pane-stream.ts'
import styles from './overview.module.css'

/** Smaller than this cannot be read, so a wide pane is cut off at the right instead. */
const MIN_SCALE = 0.7

export function rowsInUse({ buffer: { active }, rows }: Terminal): number {
  let used = rows
  while (
    used > 1 &&
    !active
      .getLine(active.baseY + used - 1)
      ?.translateToString(true)
      .trim()
  )
    used--
  return used
}

/** Scales the terminal to its frame, with its last line of text in view. */
function fit(terminal: Terminal, frame: HTMLElement): void {
  const { cell, canvas } = terminal.dimensions?.css ?? {}
  if (!cell || !canvas || !terminal.element) return
  const scale = Math.min(0.9, Math.max(MIN_SCALE, frame.clientWidth / canvas.width))
  const rowsShown = Math.floor(frame.clientHeight / scale / cell.height)
  const hidden = Math.max(0, rowsInUse(terminal) - rowsShown) * cell.height
  terminal.element.style.transform = `scale(${scale}) translateY(${-hidden}px)`
}

/** A pane's screen at the pane's own size. It never offers a layout, so it never resizes the program. */
export function Preview({ pane }: { pane: string }) {
  const frame = useRef<HTMLDivElement>(null)
  const [onScreen, setOnScreen] = useState(false)
  const appearance = useAppearance()
  const connected = useConnected()
  const visible = useWindowVisible()
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setOnScreen(entries.at(-1)!.isIntersecting))
    observer.observe(frame.current!)
    return () => observer.disconnect()
  }, [])
  useEffect(() => {
    if (!onScreen || !connected || !visible) return
    const element = frame.current!
    const terminal = createTerminal({
      ...appearance,
      scrollback: 0,
      disableStdin: true,
      cursorInactiveStyle: 'none',
    })
    terminal.open(element)
    terminal.onRender(() => fit(terminal, element))
    const resizes = new ResizeObserver(() => fit(terminal, element))
    resizes.observe(element)
    const stream = new PaneStream(pane, terminal)
    return () => {
      resizes.disconnect()
      stream.close()
      terminal.dispose()
    }
  }, [pane, appearance, onScreen, connected, visible])
  return <div ref={frame} className={styles.preview} inert />
}
