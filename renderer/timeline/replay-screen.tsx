import type { Terminal } from '@xterm/xterm'
import { useEffect, useRef, useState } from 'react'
import type { Hit } from '../../core/api/recordings.ts'
import { replayAt, watchReplayAt } from '../host/view.ts'
import { rowsInUse } from '../overview/preview.tsx'
import { useAppearance } from '../terminal/appearance.ts'
import { createTerminal } from '../terminal/create-terminal.ts'
import { attempt } from '../ui/toasts.tsx'
import { Projector } from './projector.ts'
import styles from './replay.module.css'
import { nextOutputs } from './replay.ts'

/** Smaller than this cannot be read, so a wide pane scrolls instead. */
const MIN_FONT_PX = 8.5

/** Shrinks the font until the columns fit, and brings the selection or the last line of text into view. */
function fit(terminal: Terminal, frame: HTMLElement, largest: number): void {
  const { fontSize = largest } = terminal.options
  const cell = terminal.dimensions?.css.cell
  if (!cell?.width) return
  const fitting = Math.floor((2 * fontSize * frame.clientWidth) / (cell.width * terminal.cols)) / 2
  const size = Math.min(largest, Math.max(MIN_FONT_PX, fitting))
  // Cells are rounded to pixels, so half a point of slack keeps the size from swinging.
  if (size < fontSize || size > fontSize + 0.5 || size === largest) terminal.options.fontSize = size
  const selection = terminal.getSelectionPosition()
  const selected = selection?.end.y
  const rows = selected === undefined ? rowsInUse(terminal) : selected - terminal.buffer.active.viewportY + 3
  frame.scrollTop = rows * (terminal.dimensions?.css.cell.height ?? 0) - frame.clientHeight
  if (selection)
    frame.scrollLeft = selection.start.x * (terminal.dimensions?.css.cell.width ?? 0) - frame.clientWidth / 3
}

/** A pane's screen as it was at the moment of the replay. */
export function ReplayScreen({ pane, found }: { pane: string; found?: Hit }) {
  const frame = useRef<HTMLDivElement>(null)
  const [recorded, setRecorded] = useState(true)
  const appearance = useAppearance()
  useEffect(() => {
    const element = frame.current!
    const terminal = createTerminal({ ...appearance, disableStdin: true, cursorInactiveStyle: 'none' })
    // Its keys belong to the replay: Space plays, and Escape returns to live.
    terminal.attachCustomKeyEventHandler(() => false)
    terminal.open(element)
    const refit = () => fit(terminal, element, appearance.fontSize ?? MIN_FONT_PX)
    const resizes = new ResizeObserver(refit)
    resizes.observe(element)
    const projector = new Projector(pane, terminal, found, (hasOutput) => {
      setRecorded(hasOutput)
      refit()
    })
    const follow = (at = replayAt()) => void (at !== undefined && attempt(projector.show(at)))
    const stopFollowing = watchReplayAt(follow)
    follow()
    nextOutputs.add(projector.nextOutput)
    return () => {
      nextOutputs.delete(projector.nextOutput)
      stopFollowing()
      resizes.disconnect()
      projector.close()
      terminal.dispose()
    }
  }, [pane, found, appearance])
  return (
    <div className={styles.screen}>
      <div ref={frame} style={{ visibility: recorded ? undefined : 'hidden' }} />
      {!recorded && <p>Nothing from this moment is in the recording.</p>}
    </div>
  )
}
