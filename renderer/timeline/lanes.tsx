import { Check, CircleDot, Diamond, GitMerge, Snowflake, X, type LucideIcon } from 'lucide-react'
import { memo, useState, type PointerEvent } from 'react'
import { GAP_WORDS, type Lane, type Mark } from '../../core/api/recordings.ts'
import { replayAt, useReplayAt } from '../host/view.ts'
import { replayKeys } from './keys.ts'
import { lengthName, momentName, ticksIn, timeOfDay, type Range } from './moments.ts'
import { pause, seek, showScreens, useReplay } from './replay.ts'
import { endOf, gapAt, startOf, STATES } from './states.ts'
import styles from './timeline.module.css'

const TICKS = 8
/** Further right, the label of a tick would be cut off. */
const LAST_TICK = 0.93
/** Marks closer together than this share of the range fan out, up to a limit, so that each can be hit. */
const MARK_WIDTH = 0.013
const MAX_FANNED = 6
const MARK_ICONS: Record<Mark['kind'], LucideIcon> = {
  claim: Diamond,
  vote: CircleDot,
  freeze: Snowflake,
  approval: Check,
  rejection: X,
  landing: GitMerge,
}

const share = ({ from, to }: Range, at: number) => (at - from) / (to - from)
const percent = (fraction: number) => `${fraction * 100}%`

/** One path for all the stretches of a kind, however many there are. */
function Stretches({
  range,
  stretches,
  ...rest
}: {
  range: Range
  stretches: Range[]
  'data-state': string
}) {
  const path = stretches
    .filter(({ from, to }) => to >= range.from && from <= range.to)
    .map(({ from, to }) => {
      const left = Math.max(0, share(range, from)) * 1000
      return `M${left} 0H${Math.max(left + 1, Math.min(1, share(range, to)) * 1000)}V1H${left}Z`
    })
  return path.length > 0 && <path d={path.join('')} {...rest} />
}

const LaneRow = memo(function LaneRow({
  lane,
  range,
  chosen,
}: {
  lane: Lane
  range: Range
  chosen: boolean
}) {
  const gaps = lane.gaps.map(({ started_at, ended_at }) => ({ from: started_at, to: ended_at ?? range.to }))
  // A program that failed ends in a red cap.
  const cap = (range.to - range.from) / 300
  const choose = () => {
    useReplay.setState({ pane: chosen ? undefined : lane.pane, found: undefined })
    showScreens()
    seekIntoLane(lane)
  }
  return (
    <li data-pane={lane.pane}>
      <button
        type="button"
        className="truncate"
        aria-pressed={chosen}
        title={`Replay only ${lane.name}`}
        onClick={choose}
      >
        {lane.name}
      </button>
      <svg viewBox="0 0 1000 1" preserveAspectRatio="none" aria-hidden>
        {Object.keys(STATES)
          .filter((state) => lane.spans.some((span) => span.state === state))
          .reverse()
          .map((state) => (
            <Stretches
              key={state}
              range={range}
              data-state={state}
              stretches={lane.spans.filter((span) => span.state === state)}
            />
          ))}
        <Stretches
          range={range}
          data-state="failed"
          stretches={lane.exit_code ? [{ from: endOf(lane) - cap, to: endOf(lane) }] : []}
        />
        <Stretches range={range} data-state="gap" stretches={gaps} />
      </svg>
    </li>
  )
})

function seekIntoLane(lane: Lane): void {
  const at = replayAt() ?? Infinity
  seek(at < startOf(lane) || at > endOf(lane) ? endOf(lane) : at)
}

function fanOut(marks: Mark[], range: Range) {
  let edge = -Infinity
  const placed = marks.flatMap((mark, key) => {
    const place = share(range, mark.at)
    const left = Math.max(place, edge + MARK_WIDTH)
    if (place < 0 || place > 1 || left - place > MAX_FANNED * MARK_WIDTH) return []
    edge = left
    return { mark, key, left }
  })
  // Those that were pushed past the end push back.
  placed.reduceRight((limit, one) => (one.left = Math.min(one.left, limit)) - MARK_WIDTH, 1)
  return placed
}

const Marks = memo(function Marks({ marks, range }: { marks: Mark[]; range: Range }) {
  return (
    <div className={styles.marks}>
      <span>Claims</span>
      <div>
        {fanOut(marks, range).map(({ mark, key, left }) => {
          const Icon = MARK_ICONS[mark.kind]
          return (
            <button
              key={key}
              type="button"
              data-tone={mark.tone}
              style={{ left: percent(left) }}
              aria-label={mark.text}
              title={`${timeOfDay(mark.at)}  ${mark.text}`}
              onClick={() => (pause(), seek(mark.at))}
            >
              <Icon aria-hidden />
            </button>
          )
        })}
      </div>
    </div>
  )
})

function Ruler({ range }: { range: Range }) {
  const at = useReplayAt()
  return (
    <div
      className={styles.ruler}
      // A range input would take the wheel from the lanes, and cannot stand for "live".
      // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role
      role="slider"
      tabIndex={0}
      aria-label="Moment"
      aria-valuemin={range.from}
      aria-valuemax={range.to}
      aria-valuenow={at ?? range.to}
      aria-valuetext={at === undefined ? 'Live' : momentName(at)}
      onKeyDown={replayKeys}
    >
      {ticksIn(range, TICKS)
        .filter((tick) => share(range, tick.at) < LAST_TICK)
        .map((tick) => (
          <time key={tick.at} style={{ left: percent(share(range, tick.at)) }}>
            {tick.label}
          </time>
        ))}
    </div>
  )
}

function Playhead({ range }: { range: Range }) {
  const at = useReplayAt()
  if (at === undefined) return null
  return (
    <i className={styles.playhead} style={{ left: percent(Math.min(1, Math.max(0, share(range, at)))) }} />
  )
}

function describe(lane: Lane | undefined, at: number): string {
  const span = lane?.spans.find(({ from, to }) => from <= at && at <= to)
  const gap = lane && gapAt(lane, at)
  const state = gap
    ? GAP_WORDS[gap.cause]
    : span && `${STATES[span.state].word} for ${lengthName(span.to - span.from)}`
  return [timeOfDay(at), state].filter(Boolean).join(' · ')
}

/** The ruler, the marks and a lane for each pane, all of which can be dragged along. */
export function Lanes({ range }: { range: Range }) {
  const { lanes, marks } = useReplay((replay) => replay.timeline)
  const chosen = useReplay((replay) => replay.pane)
  const [hover, setHover] = useState<{ place: number; text: string }>()

  function point(event: PointerEvent<HTMLDivElement>) {
    const { currentTarget: area, clientX } = event
    const target = event.target as Element
    const track = area.querySelector('[role=slider]')!.getBoundingClientRect()
    const dragging = area.hasPointerCapture(event.pointerId)
    if (!dragging && (target.closest('button') || clientX < track.left)) return setHover(undefined)
    const place = Math.min(1, Math.max(0, (clientX - track.left) / track.width))
    const at = range.from + place * (range.to - range.from)
    const pane = target.closest<HTMLElement>('[data-pane]')?.dataset.pane
    // A press on the list itself is one on its scroll bar.
    const pressed = event.type === 'pointerdown' && event.button === 0 && !target.matches('ul')
    setHover(
      dragging || pressed
        ? undefined
        : {
            place,
            text: describe(
              lanes.find((lane) => lane.pane === pane),
              at,
            ),
          },
    )
    if (pressed) area.setPointerCapture(event.pointerId)
    if (pressed || dragging) seek(at)
  }

  return (
    <div
      className={styles.tracks}
      onPointerDown={point}
      onPointerMove={point}
      onPointerLeave={() => setHover(undefined)}
    >
      <Ruler range={range} />
      {marks.length > 0 && <Marks marks={marks} range={range} />}
      <ul className={styles.lanes} aria-label="Lanes">
        {lanes
          .filter((lane) => !lane.chore || lane.pane === chosen)
          .map((lane) => (
            <LaneRow key={lane.pane} lane={lane} range={range} chosen={lane.pane === chosen} />
          ))}
      </ul>
      <div className={styles.overlay} aria-hidden>
        {hover && (
          <i
            className={styles.hover}
            style={{ left: percent(hover.place) }}
            data-flipped={hover.place > 0.75}
          >
            <span>{hover.text}</span>
          </i>
        )}
        <Playhead range={range} />
      </div>
    </div>
  )
}
