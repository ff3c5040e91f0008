// Version 0.1.0 split emoji sequences over several cells, so its keyframes misplace or lack their parts.
// The output is intact, and replaying it gives the right screen.
import { hasOutdatedWidths } from '../terminal/restatement.ts'
import { Screen } from '../terminal/screen.ts'
import { restate, type RecordedEvent } from './events.ts'

/** Bounds the cost of a seek, at about 2 MB of output before the chunk. */
const MAX_EARLIER_CHUNKS = 4

/** Yields the chunks of one pane, from the one that holds the time `from`. */
type ReadChunks = (from: number) => Iterable<RecordedEvent[]>

const isOutdatedKeyframe = ({ type, data }: RecordedEvent) => type === 'keyframe' && hasOutdatedWidths(data)

/** The start time of the latest chunk from which a replay gives the screen at the event `first`. */
function findReplayStart(first: RecordedEvent, readChunks: ReadChunks): number {
  let start = first
  for (let chunkCount = 0; chunkCount < MAX_EARLIER_CHUNKS && isOutdatedKeyframe(start); chunkCount++) {
    const [earlierChunk] = readChunks(start.at - 1)
    start = earlierChunk?.[0] ?? start
  }
  return start.at
}

/** Returns `chunk` with each outdated keyframe computed again from the output before it. */
export function upgradeKeyframes(chunk: RecordedEvent[], readChunks: ReadChunks): RecordedEvent[] {
  const [first] = chunk
  if (!first || !chunk.some(isOutdatedKeyframe)) return chunk
  let screen: Screen | undefined
  const playEvent = (event: RecordedEvent): RecordedEvent => {
    if (screen && isOutdatedKeyframe(event)) return restate(screen, event.at, 'keyframe')
    if (event.type === 'output') screen?.write(event.data)
    else if (event.type === 'resize') screen?.resize(event.size)
    else {
      screen?.dispose()
      screen = new Screen(event.size)
      screen.restore(event.data)
    }
    return event
  }
  for (const events of readChunks(findReplayStart(first, readChunks))) {
    if ((events[0]?.at ?? Infinity) >= first.at) break
    events.forEach(playEvent)
  }
  const upgraded = chunk.map(playEvent)
  screen?.dispose()
  return upgraded
}
