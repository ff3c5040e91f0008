import { z } from 'zod'
import { JsonSchema, Name } from './flock.ts'
import type { Methods } from './method.ts'

export const Slot = z.object({
  id: z.string(),
  /** None for a slot that was set while there was no run. Every run can read those. */
  run: z.string().nullable(),
  name: z.string(),
  schema: JsonSchema.nullable(),
  value: z.json(),
  /** 0 until it is first set. */
  version: z.number(),
  /** The task that last wrote it, or none for the developer. */
  writer: z.string().nullable(),
  at: z.number().nullable(),
})
export type Slot = z.infer<typeof Slot>

const run = z.string().optional().describe("The caller's own run by default, or else the latest.")

export const slotMethods = {
  'slot.list': {
    summary: "Lists the blackboard's slots, with their schemas and values.",
    access: 'anyone',
    tool: 'slot_list',
    params: z.strictObject({ run }),
    result: z.array(Slot),
  },
  'slot.get': {
    summary: 'Reads a blackboard slot and its version.',
    access: 'anyone',
    tool: 'slot_get',
    params: z.strictObject({ name: z.string(), run }),
    result: Slot,
  },
  'slot.set': {
    summary: 'Writes a blackboard slot. The tasks that need yours are given what you write.',
    access: 'anyone',
    tool: 'slot_set',
    params: z.strictObject({
      name: Name,
      value: z.unknown().describe("Any JSON value that fits the slot's schema."),
      if_version: z.int().min(0).optional().describe('Write only if the slot is still at this version.'),
      run,
    }),
    result: Slot,
  },
} satisfies Methods
