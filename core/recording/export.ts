import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Pane } from '../api/panes.ts'
import { GAP_WORDS, type ExportFormat, type Gap } from '../api/recordings.ts'
import { Refusal } from '../api/refusal.ts'
import { formatCast, type CastEvent } from '../terminal/asciicast.ts'
import { outputOf, type RecordedEvent } from './events.ts'
import { Transcript } from './playback.ts'
import type { RecordingReader } from './reader.ts'
import { Glimpses } from './redaction/painted-secrets.ts'
import { Redaction } from './redaction/redaction.ts'

const FULL_RESET = Buffer.from('\x1bc')

type Chunks = () => Iterable<RecordedEvent[]>

/** Leaves out the keyframes that a player has no need of, which is all but the first. */
function* playable(chunks: Chunks): Generator<RecordedEvent[]> {
  let count = 0
  for (const events of chunks()) {
    yield events
      .filter(({ type }) => count++ === 0 || type !== 'keyframe')
      .map((event) => ({ ...event, data: outputOf(event) }))
  }
}

function* textOf(chunks: Chunks): Generator<{ data: Buffer }[]> {
  const transcript = new Transcript()
  const piece = (lines: string[]) =>
    lines.length > 0 ? [{ data: Buffer.from(`${lines.join('\n')}\n`) }] : []
  for (const events of chunks()) yield piece(transcript.add(events))
  yield piece(transcript.end())
}

async function learnSecrets(redaction: Redaction, pane: Pane, chunks: Chunks): Promise<void> {
  await redaction.learnText([pane.name, ...pane.command, pane.command.join(' '), ''].join('\n\n'))
  const glimpses = new Glimpses()
  for (const events of playable(chunks)) {
    await redaction.learnOutput(events)
    await redaction.learnText(`${glimpses.add(events)}\n\n`)
    await nextTurn()
  }
  for (const [piece] of textOf(chunks)) {
    if (piece) await redaction.learnText(piece.data.toString())
    await nextTurn()
  }
}

function* castEvents(
  pane: Pane,
  events: Iterable<RecordedEvent>,
  gaps: Gap[],
  start: number,
): Generator<CastEvent> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
  const pending = gaps.filter(({ started_at }) => started_at >= start)
  let last: number | undefined
  const timeOf = (at: number) => ((last = Math.max(last ?? start, at)) - start) / 1000
  function* gapsUpTo(at: number): Generator<CastEvent> {
    for (let [gap] = pending; gap && gap.started_at <= at; [gap] = pending) {
      pending.shift()
      yield { t: timeOf(gap.started_at), type: 'marker', data: GAP_WORDS[gap.cause] }
    }
  }
  let first = true
  for (const event of events) {
    yield* gapsUpTo(event.at - (event.type === 'reset' && !first ? 0 : 1))
    const t = timeOf(event.at)
    if (event.type !== 'output' && !first) yield { t, type: 'resize', size: event.size }
    const bytes = event.type === 'reset' && !first ? Buffer.concat([FULL_RESET, event.data]) : event.data
    const data = decoder.decode(bytes, { stream: true })
    if (data) yield { t, type: 'output', data }
    first = false
  }
  const rest = decoder.decode()
  if (rest) yield { t: timeOf(start), type: 'output', data: rest }
  yield* gapsUpTo(Infinity)
  if (pane.exit_code !== null)
    yield { t: timeOf(pane.exited_at ?? start), type: 'exit', code: pane.exit_code }
}

/** A recording as the pieces of a file, which are made as they are read, and how many secrets it masks. */
export async function exportRecording(
  reader: RecordingReader,
  pane: Pane,
  { format, redact }: { format: ExportFormat; redact: boolean },
): Promise<{ pieces: Iterable<string | Uint8Array>; masked: number }> {
  // Output that arrives after the secrets have been looked for must stay out.
  const until = reader.lastMoment(pane.id) ?? 0
  function* chunks() {
    for (const events of reader.chunks(pane.id)) {
      if ((events[0]?.at ?? 0) > until) return
      yield events.filter(({ at }) => at <= until)
    }
  }
  const [[first] = []] = chunks()
  if (!first || first.type === 'output') {
    throw new Refusal(`The pane "${pane.name}" has no recording. It was turned off, or has been pruned.`)
  }
  const redaction = new Redaction()
  if (redact) await learnSecrets(redaction, pane, chunks)
  if (!redaction.isEmpty && format !== 'text') {
    for (const events of playable(chunks)) {
      redaction.trace(events)
      await nextTurn()
    }
  }

  function* pieces() {
    if (format === 'text') {
      for (const { data } of redaction.mask(textOf(chunks))) yield data
      return
    }
    const events = redaction.mask(playable(chunks))
    if (format === 'raw') {
      for (const { type, data } of events) if (type === 'output') yield data
      return
    }
    const header = {
      version: format === 'v3' ? (3 as const) : (2 as const),
      size: start.size,
      started_at: start.at,
      title: redaction.maskText(pane.name),
      command:
        redaction.maskText(pane.command.map((word) => redaction.maskText(word)).join(' ')) || undefined,
    }
    yield* formatCast(header, castEvents(pane, events, reader.gaps(pane.id), start.at))
  }
  const start = first
  return { pieces: pieces(), masked: redaction.countSecrets() }
}
