import { z } from 'zod'
import { measure, parseBounded } from '../api/bounded-json.ts'
import type { JsonSchema } from '../api/flock.ts'
import { counted, MAX_BLACKBOARD_CHARACTERS, MAX_SLOT_CHARACTERS, MAX_SLOTS } from '../api/limits.ts'
import { describeIssues } from '../api/method.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import type { Slot } from '../api/slots.ts'
import { didYouMean } from '../api/suggestion.ts'

export const LAST_OBSERVATION = 'last_observation'

export type Json = Slot['value']

export type BlackboardEvent =
  | { type: 'slot.declared'; run: string | null; name: string; schema: JsonSchema }
  | { type: 'slot.set'; run: string | null; name: string; value: Json; writer: string | null }

/** The named JSON slots of one run. */
export type Blackboard = Map<string, Slot>

export function applyToBlackboard(board: Blackboard, event: BlackboardEvent, at: number): void {
  const { run, name } = event
  const id = `${run ?? ''}/${name}`
  const slot = board.get(name) ?? {
    id,
    run,
    name,
    schema: null,
    value: null,
    version: 0,
    writer: null,
    at: null,
  }
  board.set(
    name,
    event.type === 'slot.declared'
      ? { ...slot, schema: event.schema }
      : { ...slot, value: event.value, writer: event.writer, version: slot.version + 1, at },
  )
}

export function compileSchema(schema: JsonSchema): z.ZodType {
  try {
    return z.fromJSONSchema(schema)
  } catch (error) {
    throw new Refusal(`has a schema that Flock cannot use: ${messageOf(error)}`)
  }
}

export function unknownSlot(board: Blackboard, name: string): Refusal {
  return new Refusal(`There is no slot "${name}".${didYouMean(name, board.keys())}`)
}

/** A write replaces its slot, so a slot's length never changes. */
const lengths = new WeakMap<Slot, number>()

function lengthOf(slot: Slot): number {
  const length = lengths.get(slot) ?? JSON.stringify(slot.value).length
  lengths.set(slot, length)
  return length
}

function misfitOf(schema: JsonSchema, value: Json): string | undefined {
  try {
    const { error } = parseBounded(compileSchema(schema), value)
    return error && describeIssues(error)
  } catch (error) {
    if (error instanceof RangeError) return 'the schema refers to itself without end.'
    throw error
  }
}

/** Gives the value as it will be stored, or refuses the write. */
export function checkWrite(board: Blackboard, name: string, value: unknown, ifVersion?: number): Json {
  if (name === LAST_OBSERVATION) throw new Refusal(`"${name}" is written by Flock alone.`)
  const slot = board.get(name)
  if (!slot) {
    // Once a run has typed slots, a name outside them is a typo that would lose a handoff.
    if ([...board.values()].some(({ schema }) => schema)) throw unknownSlot(board, name)
    if (board.size >= MAX_SLOTS) throw new Refusal(`A run has at most ${counted(MAX_SLOTS)} slots.`)
  }
  const version = slot?.version ?? 0
  if (ifVersion !== undefined && ifVersion !== version) {
    throw new Refusal(`Slot "${name}" is at version ${version}, not ${ifVersion}. Read it again.`)
  }
  measure(value)
  const text: string | undefined = JSON.stringify(value)
  if (text === undefined) throw new Refusal(`Give a JSON value for slot "${name}".`)
  if (text.length > MAX_SLOT_CHARACTERS) {
    throw new Refusal(
      `A slot holds at most ${counted(MAX_SLOT_CHARACTERS)} characters of JSON, and this is ${counted(text.length)}.`,
    )
  }
  let total = text.length
  for (const other of board.values()) if (other !== slot) total += lengthOf(other)
  if (total > MAX_BLACKBOARD_CHARACTERS) {
    throw new Refusal(
      `The slots of a run hold at most ${counted(MAX_BLACKBOARD_CHARACTERS)} characters in all.`,
    )
  }
  const stored: Json = JSON.parse(text)
  const misfit = slot?.schema && misfitOf(slot.schema, stored)
  if (misfit) throw new Refusal(`That does not fit the schema of slot "${name}": ${misfit}`)
  return stored
}
