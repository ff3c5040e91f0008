import { createReadStream } from 'node:fs'
import { setImmediate as nextTurn } from 'node:timers/promises'
import {
  counted,
  inMiB,
  MAX_CAST_LINE_BYTES,
  MAX_CAST_RESIZES,
  MAX_CAST_V1_BYTES,
  MAX_IMPORT_BYTES,
} from '../api/limits.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import {
  CastReader,
  isCastDocument,
  parseCastDocument,
  type CastEvent,
  type CastHeader,
} from '../terminal/asciicast.ts'
import { LineSplitter } from './line-splitter.ts'

export function requireCastSize(path: string, bytes: number): void {
  if (bytes > MAX_IMPORT_BYTES) throw new Refusal(`${path} is over the limit of ${inMiB(MAX_IMPORT_BYTES)}.`)
}

/** The format is told from this much of a file. It is also what is handled between two turns of the event loop. */
const BLOCK_BYTES = 64 * 1024

type TakeEvent = (event: CastEvent) => unknown

/** The chunks of a file, of which the first has `BLOCK_BYTES` or all of it, even from a pipe. */
async function* readChunks(path: string): AsyncGenerator<Buffer, undefined> {
  let head: Buffer[] | undefined = []
  let bytes = 0
  try {
    for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
      requireCastSize(path, (bytes += chunk.length))
      head?.push(chunk)
      if (bytes < BLOCK_BYTES) continue
      yield head ? Buffer.concat(head) : chunk
      head = undefined
    }
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error
    throw new Refusal(`Cannot read ${path}: ${messageOf(error)}`)
  }
  if (head) yield Buffer.concat(head)
}

async function readDocument(path: string, head: Buffer, rest: AsyncIterable<Buffer>, take: TakeEvent) {
  const chunks = [head]
  let bytes = head.length
  for await (const chunk of rest) {
    chunks.push(chunk)
    if ((bytes += chunk.length) <= MAX_CAST_V1_BYTES) continue
    throw new Refusal(
      `${path} is over the limit of ${inMiB(MAX_CAST_V1_BYTES)} for an asciicast of version 1. ` +
        'Convert it first, with `asciinema convert`.',
    )
  }
  const { header, events } = parseCastDocument(path, new TextDecoder().decode(Buffer.concat(chunks)))
  let length = 0
  for (const event of events) {
    await take(event)
    if ((length += 'data' in event ? event.data.length + 1 : 0) < BLOCK_BYTES) continue
    length = 0
    await nextTurn()
  }
  return header
}

async function readLines(path: string, head: Buffer, rest: AsyncIterable<Buffer>, take: TakeEvent) {
  const reader = new CastReader(path)
  const lines = new LineSplitter(MAX_CAST_LINE_BYTES)
  const tooLong = () => new Refusal(`${path} has a line over the limit of ${inMiB(MAX_CAST_LINE_BYTES)}.`)
  let resizes = 0
  const read = async (chunk: Buffer) => {
    for (const { text } of lines.take(chunk)) {
      if (text === undefined) throw tooLong()
      const event = reader.read(text)
      if (event?.type === 'resize' && ++resizes > MAX_CAST_RESIZES) {
        throw new Refusal(`${path} is over the limit of ${counted(MAX_CAST_RESIZES)} resizes.`)
      }
      if (event) await take(event)
    }
    if (lines.overfull) throw tooLong()
  }
  await read(head)
  for await (const chunk of rest) await read(chunk)
  await read(Buffer.from('\n'))
  return reader.header
}

/** Reads an asciicast in one pass: version 2 or 3 as a stream, and version 1 whole. */
export async function readCastFile(path: string, take: TakeEvent): Promise<CastHeader> {
  await using chunks = readChunks(path)
  const { value: head = Buffer.alloc(0) } = await chunks.next()
  if (/^(fffe|feff)/.test(head.toString('hex', 0, 2)))
    throw new Refusal(`${path} is UTF-16 text. Save it as UTF-8.`)
  return await (isCastDocument(head.toString()) ? readDocument : readLines)(path, head, chunks, take)
}
