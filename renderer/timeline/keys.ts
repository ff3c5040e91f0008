import { replayAt } from '../host/view.ts'
import { dialogIsOpen } from '../ui/dialog.tsx'
import { pause, returnToLive, seek, step, togglePlay, useReplay } from './replay.ts'

const NUDGE_MS = 1000
const LEAP_MS = 30_000

/** The keys of the timeline and of the replay's page. */
export function replayKeys(
  event: Pick<KeyboardEvent, 'key' | 'shiftKey' | 'ctrlKey' | 'metaKey' | 'preventDefault'>,
): void {
  const { events } = useReplay.getState()
  const [start = 0, end = 0] = [events[0], events.at(-1)]
  const goTo = (at: number) => (pause(), seek(Math.min(end, Math.max(start, at))))
  const nudge = (direction: number) =>
    goTo((replayAt() ?? end) + direction * (event.shiftKey ? LEAP_MS : NUDGE_MS))
  const action = new Map([
    [' ', togglePlay],
    ['ArrowLeft', () => nudge(-1)],
    ['ArrowRight', () => nudge(1)],
    [',', () => step(-1)],
    ['.', () => step(1)],
    ['Home', () => goTo(start)],
    ['End', () => goTo(end)],
    ['Escape', returnToLive],
  ]).get(event.key)
  if (!action || events.length === 0 || event.ctrlKey || event.metaKey) return
  event.preventDefault()
  action()
}

/** Takes the replay's keys while nothing has the focus, or an element in `selector` does. Gives the function that stops. */
export function listenForReplayKeys(selector: string): () => void {
  const onKeyDown = (event: KeyboardEvent) => {
    const target = event.target as Element
    if (event.defaultPrevented || dialogIsOpen()) return
    if (target !== document.body && !target.closest(selector)) return
    replayKeys(event)
    if (event.defaultPrevented) event.stopPropagation()
  }
  // In the capture phase, or Space would also open the menu whose button was clicked last.
  addEventListener('keydown', onKeyDown, true)
  return () => removeEventListener('keydown', onKeyDown, true)
}
