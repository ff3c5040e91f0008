import { Coffee, Play, Radio, SkipBack, SkipForward } from 'lucide-react'
import { useEffect } from 'react'
import { call, useConnected } from '../host/connection.ts'
import { replayAt, useReplaying, watchRows } from '../host/view.ts'
import { useAbsenceTracking } from '../shell/absence.ts'
import type { Feature } from '../shell/feature.ts'
import { closePage, showPage, useNavigation } from '../shell/navigation.ts'
import { useWindowVisible } from '../shell/presence.ts'
import { showSide, useSides } from '../shell/sides.ts'
import { beatAfter, wakeAt } from '../ui/beat.ts'
import { AWAY, showAway } from './away.tsx'
import { listenForReplayKeys } from './keys.ts'
import { dayOf } from './moments.ts'
import { ReplayPage } from './replay-page.tsx'
import { returnToLive, setTimeline, step, togglePlay, useReplay } from './replay.ts'
import { TimelinePanel } from './timeline.tsx'

const REPLAY = 'Replay'
/** Changes within this time are fetched together. */
const SETTLE_MS = 1000
/** The lanes of live panes grow, and are redrawn about when that would show. While none works, there is less to see. */
const MIN_GROWTH_MS = { working: 10_000, resting: 55_000 }
const GROWTH_SHARE = 0.02

const isReplayPage = ({ page } = useNavigation.getState()) => page?.title === REPLAY || page?.followsReplay

/** The replay lasts as long as one of its pages covers the live panes, so that no key can reach one of them. */
function useReplayPage(): void {
  const replaying = useReplaying()
  const screenRequestCount = useReplay((replay) => replay.screenRequestCount)
  useEffect(() => {
    if (replaying) showPage(REPLAY, <ReplayPage />)
  }, [replaying, screenRequestCount])
  useEffect(() => {
    if (!replaying) return
    document.documentElement.dataset.replay = ''
    const stopListening = listenForReplayKeys(`[aria-label=${REPLAY}], [data-replay-controls]`)
    // Needs you is live, and so is the claim that it reveals.
    const stopWatching = useNavigation.subscribe((navigation, before) => {
      if (!isReplayPage(navigation) || navigation.wantedClaim !== before.wantedClaim) returnToLive()
    })
    return () => {
      stopListening()
      stopWatching()
      delete document.documentElement.dataset.replay
      if (isReplayPage()) closePage()
    }
  }, [replaying])
}

function useTimelineFeed(): void {
  const scope = useReplay((replay) => replay.scope)
  const replaying = useReplaying()
  const wanted = [useConnected(), useWindowVisible(), useSides((sides) => sides.bottom) || replaying].every(
    Boolean,
  )
  useEffect(() => {
    if (!wanted) return
    let current = true
    let due: { at: number; cancel(): void } | undefined
    const fetchAt = (at: number) => {
      if (due && due.at <= at) return
      due?.cancel()
      due = { at, cancel: wakeAt(at, fetch) }
    }
    async function fetch() {
      due = undefined
      const timeline = await call('replay.timeline', scope ?? dayOf(Date.now())).catch(() => undefined)
      if (!timeline || !current) return
      setTimeline(timeline)
      const [start = 0] = useReplay.getState().events
      const growing = timeline.lanes.filter((lane) => lane.live)
      if (growing.length === 0 || replaying) return
      const working = growing.some(({ spans }) => spans.at(-1)?.state === 'working')
      const least = working ? MIN_GROWTH_MS.working : MIN_GROWTH_MS.resting
      fetchAt(beatAfter(Date.now() + Math.max(least, (Date.now() - start) * GROWTH_SHARE)))
    }
    fetchAt(Date.now())
    // A timeline that moved under the pointer could not be dragged along.
    const stops = replaying
      ? []
      : (['panes', 'claims'] as const).map((name) => watchRows(name, () => fetchAt(Date.now() + SETTLE_MS)))
    return () => {
      current = false
      due?.cancel()
      for (const stop of stops) stop()
    }
  }, [scope, wanted, replaying])
}

function Resident() {
  useReplayPage()
  useTimelineFeed()
  useAbsenceTracking()
  return null
}

const group = 'History'
const hasHistory = () => useReplay.getState().events.length > 0
const shown = (act: () => void) => () => (showSide('bottom'), act())

export const timelineFeature: Feature = {
  bottom: TimelinePanel,
  resident: Resident,
  commands: [
    { id: 'away.open', title: AWAY, group, icon: Coffee, run: showAway },
    {
      id: 'replay.play',
      title: 'Play or pause the replay',
      group,
      icon: Play,
      when: hasHistory,
      run: shown(togglePlay),
    },
    {
      id: 'replay.previous',
      title: 'Replay the previous event',
      group,
      icon: SkipBack,
      when: hasHistory,
      run: shown(() => step(-1)),
    },
    {
      id: 'replay.next',
      title: 'Replay the next event',
      group,
      icon: SkipForward,
      when: () => replayAt() !== undefined,
      run: () => step(1),
    },
    {
      id: 'replay.live',
      title: 'Return to live',
      group,
      icon: Radio,
      when: () => replayAt() !== undefined,
      run: returnToLive,
    },
  ],
}
