// A time is too coarse to show a hit: output of the same millisecond may have scrolled or cleared it away.
// So its chunk is played again, up to the last point at which the hit could be seen.
import type { HitScreen, HitTarget } from '../api/recordings.ts'
import { Screen } from '../terminal/screen.ts'
import type { RecordedEvent } from './events.ts'
import { REPLAY_SCROLLBACK, sliceOutput } from './playback.ts'

/** A line is dated by the first look after it was written. This allows for a look that came late. */
const MAX_LOOK_DELAY_MS = 2000
/** The most text that a hit holds, all of which may have scrolled off before the line ends. */
const MAX_HIT_CHARS = 800
/** The scrollback that is shown above a hit. */
const CONTEXT_ROWS = 200
/** Margins, borders and gutters, which a hit's text does not keep as they were. */
const SPACING = /[\s\u2500-\u259f]+/g

const stripSpacing = (text: string) => text.replace(SPACING, '')

/** A point in a chunk at which the screen can be read. */
interface Checkpoint {
  index: number
  screen: Screen
  /** How many rows of the scrollback to read: those that are new since the last checkpoint, and some before. */
  rowsAbove: number
  /** Rises whenever the rows are wiped or renumbered. */
  generation: number
}

/** A character among those that `stripSpacing` keeps. `row` counts from the top of the screen. */
type Position = { row: number; offset: number }

type Sighting = { checkpoint: number; start: Position; end: Position }

/** Calls `visit` after each slice of output shortly before `until`, and before each time that the screen is wiped. */
function visitCheckpoints(events: RecordedEvent[], until: number, visit: (checkpoint: Checkpoint) => void) {
  let screen: Screen | undefined
  let [index, generation, scrolled, at] = [0, 0, 0, 0]
  const emitCheckpoint = () => {
    if (!screen) return
    const rowsAbove = Math.max(0, screen.scrolled - scrolled) + Math.ceil(MAX_HIT_CHARS / screen.size.cols)
    scrolled = screen.scrolled
    if (at >= until - MAX_LOOK_DELAY_MS) visit({ index: index++, screen, rowsAbove, generation })
  }
  for (const event of events) {
    if (event.at > until) break
    at = event.at
    if (event.type === 'output') {
      for (const slice of sliceOutput(event.data)) {
        screen?.write(slice)
        emitCheckpoint()
      }
    } else if (event.type !== 'resize') {
      // A resize is always followed by a keyframe.
      screen?.dispose()
      screen = new Screen(event.size, REPLAY_SCROLLBACK + CONTEXT_ROWS)
      screen.restore(event.data)
      screen.clearing.on(() => {
        emitCheckpoint()
        generation += 1
      })
      generation += 1
      emitCheckpoint()
    }
  }
  screen?.dispose()
}

/** The rows of a checkpoint as one string without spacing, so that text is found however it was wrapped. */
function readRows({ screen, rowsAbove }: Checkpoint) {
  const rows = screen.rows(rowsAbove)
  const starts: number[] = []
  let text = ''
  for (const row of rows) {
    starts.push(text.length)
    text += stripSpacing(row.text)
  }
  return {
    text,
    isRowBoundary: (index: number) => index === text.length || starts.includes(index),
    getPosition(index: number): Position {
      const row = starts.findLastIndex((start) => start <= index)
      return { row: row - (rows.length - screen.size.rows), offset: index - starts[row]! }
    },
  }
}

/** The sightings of a hit's line, earliest first. A line that stays in view counts once, at its last checkpoint. */
function listSightings(events: RecordedEvent[], { at, text, match }: HitTarget): Sighting[] {
  const [before, matched, after] = [text.slice(0, match[0]), text.slice(...match), text.slice(match[1])].map(
    stripSpacing,
  ) as [string, string, string]
  // Best first. A line may have grown since `at`, and its context may be of another column.
  const patterns = [
    { prefix: before, suffix: after, fillsRows: true },
    { prefix: before, suffix: after },
    { prefix: before, suffix: '' },
    { prefix: '', suffix: '' },
  ].map((pattern) => ({ ...pattern, sightings: new Map<string, Sighting>() }))
  if (matched === '') return []
  visitCheckpoints(events, at, (checkpoint) => {
    const rows = readRows(checkpoint)
    for (const { prefix, suffix, fillsRows, sightings } of patterns) {
      const needle = prefix + matched + suffix
      for (let index = -1; (index = rows.text.indexOf(needle, index + 1)) >= 0;) {
        if (fillsRows && !(rows.isRowBoundary(index) && rows.isRowBoundary(index + needle.length))) continue
        const start = rows.getPosition(index + prefix.length)
        const end = rows.getPosition(index + prefix.length + matched.length - 1)
        const key = `${checkpoint.generation}/${checkpoint.screen.scrolled + start.row}`
        const known = sightings.get(key)
        if (known?.checkpoint !== checkpoint.index)
          sightings.set(key, { checkpoint: checkpoint.index, start, end })
      }
      if (sightings.size > 0) break
    }
  })
  return [...(patterns.find(({ sightings }) => sightings.size > 0)?.sightings.values() ?? [])]
}

/** The columns at which the cell of a character starts and ends. */
function findCell({ buffer, size }: Screen, { row, offset }: Position): [start: number, end: number] {
  const line = buffer.getLine(buffer.baseY + row)
  for (let column = 0, length = 0; column < size.cols; column++) {
    const cell = line?.getCell(column)
    length += stripSpacing(cell?.getChars() ?? '').length
    if (cell && length > offset) return [column, column + cell.getWidth()]
  }
  return [0, size.cols]
}

/** The screen on which a hit was last to be seen, or null if `events` never show it. */
export function findHitScreen(events: RecordedEvent[], hit: HitTarget): HitScreen | null {
  const sightings = listSightings(events, hit)
  const sighting = sightings.at(-1 - hit.source.later_repeats) ?? sightings[0]
  if (!sighting) return null
  const { checkpoint, start, end } = sighting
  let found: HitScreen | null = null
  visitCheckpoints(events, hit.at, ({ index, screen }) => {
    if (index !== checkpoint) return
    const [[column], [, endColumn]] = [findCell(screen, start), findCell(screen, end)]
    found = {
      size: screen.size,
      paint: screen.keyframe(Math.max(0, -start.row) + CONTEXT_ROWS),
      row: start.row,
      column,
      cell_count: (end.row - start.row) * screen.size.cols + endColumn - column,
    }
  })
  return found
}
