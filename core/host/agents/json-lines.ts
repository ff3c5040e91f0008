import { createReadStream } from 'node:fs'
import { LineSplitter } from '../../store/line-splitter.ts'

/** A longer line holds an image or a tool's output, and is skipped. */
export const MAX_LINE_BYTES = 8 * 1024 * 1024

function parsed(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/**
 * Reads the whole lines that a growing file has gained since byte `start`, and gives the byte to start from
 * next time. A line that is no JSON is skipped.
 */
export async function readJsonLines(
  file: string,
  start: number,
  each: (line: unknown) => void,
): Promise<number> {
  let done = start
  const lines = new LineSplitter(MAX_LINE_BYTES)
  for await (const chunk of createReadStream(file, { start }) as AsyncIterable<Buffer>) {
    for (const { bytes, text } of lines.take(chunk)) {
      const line = text ? parsed(text) : undefined
      if (line !== undefined) each(line)
      done += bytes
    }
  }
  return done
}
