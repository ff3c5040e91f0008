import type { z } from 'zod'
import { counted, inMiB, MAX_JSON_DEPTH, MAX_MESSAGE_CHARACTERS, MAX_REQUEST_BYTES } from './limits.ts'
import { messageOf, Refusal } from './refusal.ts'

/** A fault takes some hundred bytes to describe, so in more values than this only the first is looked for. */
const MANY_VALUES = 10_000

/** A request with its id and the name of its method. Past this, the connection is ended. */
export const MAX_FRAME_BYTES = MAX_REQUEST_BYTES + 1024
export const TOO_LARGE = `A request holds at most ${inMiB(MAX_REQUEST_BYTES)}.`

/** Reads JSON that someone typed. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new Refusal(`That is not JSON: ${messageOf(error)}`)
  }
}

/** Counts the values within one, and refuses it if it is nested too deep to be read. */
export function measure(value: unknown, depth = 0): number {
  if (typeof value !== 'object' || value === null) return 1
  if (depth > MAX_JSON_DEPTH) throw new Refusal(`Data can be nested at most ${MAX_JSON_DEPTH} levels deep.`)
  let count = 1
  for (const inner of Array.isArray(value) ? value : Object.values(value)) count += measure(inner, depth + 1)
  return count
}

/** `safeParse` for input from outside, which can then exhaust neither the stack nor the heap. */
export function parseBounded<Schema extends z.ZodType>(schema: Schema, input: unknown) {
  // zod does not list this option among the public ones. test/integration/limits.test.ts fails if it goes.
  return schema.safeParse(input, { abortEarly: measure(input) > MANY_VALUES } as object)
}

/** Lets a client refuse in words what the host would refuse by hanging up. */
export function checkRequest(params: unknown): void {
  measure(params)
  if (new TextEncoder().encode(JSON.stringify(params)).length > MAX_REQUEST_BYTES)
    throw new Refusal(TOO_LARGE)
}

export function checkMessageSize(body: object): void {
  if (JSON.stringify(body).length <= MAX_MESSAGE_CHARACTERS) return
  throw new Refusal(
    `A message holds at most ${counted(MAX_MESSAGE_CHARACTERS)} characters of JSON. Put the rest in a file.`,
  )
}
