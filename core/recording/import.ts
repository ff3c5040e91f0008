import { stat } from 'node:fs/promises'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Refusal } from '../api/refusal.ts'
import { readCastFile, requireCastSize } from '../store/cast-file.ts'
import type { CastHeader } from '../terminal/asciicast.ts'
import { Screen } from '../terminal/screen.ts'
import { encodedLength, restate, type RecordedEvent } from './events.ts'
import { CHUNK_BYTES, MAX_CHUNK_BYTES } from './recorder.ts'

export interface CheckedCast extends CastHeader {
  path: string
  started_at: number
  ended_at: number
  exit_code: number | null
  event_count: number
}

/** Reads a whole file before any of it is stored, so that a bad one changes nothing. */
export async function checkCast(path: string, now: number): Promise<CheckedCast> {
  const file = await stat(path).catch(() => undefined)
  // A pipe could not be read twice.
  if (file && !file.isFile()) throw new Refusal(`${path} is not a file.`)
  requireCastSize(path, file?.size ?? 0)
  let [ms, event_count] = [0, 0]
  let exit_code: number | null = null
  const header = await readCastFile(path, (event) => {
    ms = Math.round(event.t * 1000)
    event_count += 1
    if (event.type === 'exit') exit_code = event.code
  })
  const started_at = header.started_at ?? now - ms
  return { ...header, path, started_at, ended_at: started_at + ms, exit_code, event_count }
}

/** Hands over the output of a cast as chunks. The keys in it are left out, as they are of any recording. */
export async function chunkCast(cast: CheckedCast, store: (events: RecordedEvent[]) => void): Promise<void> {
  const screen = new Screen(cast.size)
  let events = [restate(screen, cast.started_at, 'reset')]
  let bytes = 0
  const add = (event: RecordedEvent) => {
    events.push(event)
    bytes += encodedLength(event)
    if (bytes < (screen.atSafeCut ? CHUNK_BYTES : MAX_CHUNK_BYTES)) return
    store(events)
    events = [restate(screen, event.at, 'keyframe')]
    bytes = 0
  }
  let eventCount = 0
  await readCastFile(cast.path, async (event) => {
    // A cast that is still being recorded is imported as it was when it was checked.
    if (++eventCount > cast.event_count) return
    const at = cast.started_at + Math.round(event.t * 1000)
    if (event.type === 'resize') {
      screen.resize(event.size)
      add({ at, type: 'resize', size: event.size, data: new Uint8Array() })
      add(restate(screen, at, 'keyframe'))
      // Live panes share this thread, and one read of the file may hold thousands of resizes.
      await nextTurn()
    } else if (event.type === 'output') {
      const output = Buffer.from(event.data)
      for (let offset = 0; offset < output.length; offset += CHUNK_BYTES) {
        const data = output.subarray(offset, offset + CHUNK_BYTES)
        screen.write(data)
        add({ at, type: 'output', data })
      }
    }
  })
  screen.dispose()
  if (eventCount < cast.event_count)
    throw new Refusal(`${cast.path} was truncated while it was being read. Nothing was stored.`)
  store(events)
}
