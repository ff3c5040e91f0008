import { create } from 'zustand'
import type { Claim } from '../../core/api/claims.ts'
import type { Hit, Timeline } from '../../core/api/recordings.ts'
import { call } from '../host/connection.ts'
import { replayAt, setReplayAt, showPast } from '../host/view.ts'
import { showSide } from '../shell/sides.ts'
import { attempt } from '../ui/toasts.tsx'
import { dayOf, eventsOf, type Range } from './moments.ts'

export const SPEEDS = [0.5, 1, 2, 4, 8, 16, 64]
const FRAME_MS = 40
/** With idle time skipped, a longer silence than this is cut short. */
const IDLE_MS = 1500
/** The panels follow a drag or a playing replay at most this often. */
const PANEL_MS = 150

export type Scope = { run: string } | Range

interface Replay {
  /** Today, whichever day that is, if not set. */
  scope?: Scope
  timeline: Timeline
  /** The moments of `timeline` that a step goes to. */
  events: number[]
  zoom?: Range
  /** The one pane that is shown. Otherwise those of the moment are. */
  pane?: string
  /** The hit to select in that pane, after a search. */
  found?: Hit
  /** Rises with each request to show the replayed panes in place of another page. */
  screenRequestCount: number
  playing: boolean
  speed: number
  skipIdle: boolean
}

export const useReplay = create<Replay>(() => ({
  timeline: { lanes: [], marks: [] },
  events: [],
  screenRequestCount: 0,
  playing: false,
  speed: 1,
  skipIdle: true,
}))

/** For each pane in view, the function that says when it next prints. */
export const nextOutputs = new Set<(after: number) => number>()

let panelsBusy = false

async function followWithPanels(): Promise<void> {
  if (panelsBusy) return
  panelsBusy = true
  for (let shown, at = replayAt(); at !== undefined && at !== shown; [shown, at] = [at, replayAt()]) {
    const past = await attempt(call('replay.view', { at }))
    if (past) showPast(past, at)
    await new Promise((resolve) => setTimeout(resolve, PANEL_MS))
  }
  panelsBusy = false
}

export function setTimeline(timeline: Timeline): void {
  useReplay.setState({ timeline, events: eventsOf(timeline) })
}

/** Shows a moment, and starts the replay if the window was live. */
export function seek(moment: number): void {
  const at = Math.round(moment)
  const { zoom } = useReplay.getState()
  if (zoom && (at < zoom.from || at > zoom.to)) {
    const half = (zoom.to - zoom.from) / 2
    useReplay.setState({ zoom: { from: at - half, to: at + half } })
  }
  setReplayAt(at)
  void followWithPanels()
}

export function showScreens(): void {
  useReplay.setState(({ screenRequestCount }) => ({ screenRequestCount: screenRequestCount + 1 }))
}

export function returnToLive(): void {
  pause()
  setReplayAt(undefined)
  useReplay.setState({ pane: undefined, found: undefined })
}

/** Opens the replay at a moment, which may lie on another day than the timeline shows. */
export function replayMoment(
  at: number,
  { pane, found, scope }: Pick<Replay, 'pane' | 'found' | 'scope'> = {},
): void {
  pause()
  const today = dayOf(Date.now())
  useReplay.setState({
    pane,
    found,
    zoom: undefined,
    scope: scope ?? (at >= today.from ? undefined : dayOf(at)),
  })
  showSide('bottom')
  showScreens()
  seek(at)
}

/** Shows what the author of a claim had on its screen as it proposed the current version. */
export async function replayClaim({ at, author, run }: Claim): Promise<void> {
  const timeline = await call('replay.timeline', { run })
  const pane = timeline.lanes.find((lane) => lane.pane === author.id)?.pane
  setTimeline(timeline)
  replayMoment(at, { pane, scope: { run } })
}

export function chooseScope(scope: Scope | undefined): void {
  returnToLive()
  useReplay.setState({ scope, zoom: undefined })
}

export function step(direction: 1 | -1): void {
  const { events } = useReplay.getState()
  const at = replayAt() ?? Infinity
  const next = direction > 0 ? events.find((event) => event > at) : events.findLast((event) => event < at)
  pause()
  if (next !== undefined) seek(next)
}

let frames: ReturnType<typeof setInterval> | undefined

export function pause(): void {
  clearInterval(frames)
  useReplay.setState({ playing: false })
}

function advance(elapsed: number): void {
  const { events, speed, skipIdle } = useReplay.getState()
  const end = events.at(-1) ?? 0
  const at = replayAt() ?? end
  const outputs = [...nextOutputs].map((nextOutput) => nextOutput(at))
  const next = Math.min(events.find((event) => event > at) ?? end, ...outputs)
  const to = Math.max(at + elapsed * speed, skipIdle ? next - IDLE_MS : 0)
  seek(Math.min(to, Math.max(at, end)))
  if (to >= end) pause()
}

export function togglePlay(): void {
  const { playing, events } = useReplay.getState()
  const [start] = events
  if (playing || start === undefined) return pause()
  if ((replayAt() ?? Infinity) >= (events.at(-1) ?? 0)) seek(start)
  useReplay.setState({ playing: true, found: undefined })
  let last = performance.now()
  frames = setInterval(() => advance(-last + (last = performance.now())), FRAME_MS)
}
