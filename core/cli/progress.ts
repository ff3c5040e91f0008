import type { Command } from 'commander'
import { inert, styled, wantsJson } from './output.ts'

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const FRAME_MS = 100
/** Work that ends sooner than this shows nothing. */
const QUIET_MS = 500
const ERASE_LINE = '\r\x1b[K'

let drawn = false

function draw(text: string, frame: number): void {
  // A line that wraps could not be erased.
  const fitted = text.slice(0, (process.stderr.columns || 80) - 3)
  process.stderr.write(`${ERASE_LINE}${styled(process.stderr, 'cyan', FRAMES.charAt(frame))} ${fitted}`)
  drawn = true
}

function erase(): void {
  if (drawn) process.stderr.write(ERASE_LINE)
  drawn = false
}

export function showsProgress(command: Command): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb' && !wantsJson(command)
}

/** Says something on stderr, above the line of progress if there is one. */
export function note(text: string): void {
  erase()
  process.stderr.write(`${inert(text)}\n`)
}

/** Keeps a line on a terminal's stderr that says what is being waited for, and for how long. */
export async function withProgress<T>(command: Command, doing: string, work: Promise<T>): Promise<T> {
  if (!showsProgress(command)) return work
  const began = performance.now()
  const timer = setInterval(() => {
    const ms = performance.now() - began
    if (ms >= QUIET_MS)
      draw(`${inert(doing)} (${Math.floor(ms / 1000)} s)`, Math.floor(ms / FRAME_MS) % FRAMES.length)
  }, FRAME_MS)
  return work.finally(() => {
    clearInterval(timer)
    erase()
  })
}

/** The same for work that keeps this thread busy, so that the line can be drawn only once. */
export function whileBusy<T>(command: Command, doing: string, work: () => T): T {
  if (showsProgress(command)) draw(doing, 0)
  try {
    return work()
  } finally {
    erase()
  }
}
