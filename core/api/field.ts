import { z } from 'zod'
import { Signal } from './flock.ts'
import { MAX_DEPOSITS_PER_OBSERVATION } from './limits.ts'
import type { Methods } from './method.ts'

export const Deposit = z.object({ ...Signal.shape, amount: z.number().gt(0) })
export type Deposit = z.infer<typeof Deposit>

/** Any JSON object. Only its deposits mean anything to the engine. */
export const Observed = z.looseObject({
  pheromone_deposits: z
    .array(Deposit)
    .max(
      MAX_DEPOSITS_PER_OBSERVATION,
      `an observation holds at most ${MAX_DEPOSITS_PER_OBSERVATION} deposits`,
    )
    .optional(),
})

/** The field at one moment, as read with the tuning of one run. */
export const FieldReading = z.object({
  zones: z.record(z.string(), z.record(z.string(), z.number())),
  herdr_wake_boost: z.number(),
  wake_threshold: z.number(),
  boost_cap: z.number(),
  boost_gain: z.number(),
  half_life_ms: z.number(),
  /** The run whose tuning applies: the latest unfinished one, or none for the defaults. */
  run: z.string().nullable(),
})
export type FieldReading = z.infer<typeof FieldReading>

/** The one row of the `field` collection. It is sent again as signals fade. */
export type FieldRow = FieldReading & { id: 'field' }

export const fieldMethods = {
  'field.read': {
    summary:
      'Reads the pheromone field: zone, signal and strength. A task sees the global zones, and the tasks ' +
      'within its perception radius.',
    access: 'anyone',
    tool: 'field',
    params: z.strictObject({ run: z.string().optional() }),
    result: FieldReading,
  },
  'field.history': {
    summary: 'Samples signals over the recent past, at even steps.',
    access: 'operator',
    params: z.strictObject({
      signals: z.array(Signal).max(20),
      span_ms: z.number().gt(0),
      /** The end of the span. Now, by default. */
      until: z.number().optional(),
      samples: z.int().min(2).max(1000).default(120),
      run: z.string().optional(),
    }),
    result: z.object({ times: z.array(z.number()), series: z.array(z.array(z.number())) }),
  },
  'field.observe': {
    summary:
      'Reports something seen. {"pheromone_deposits": [{"zone", "signal", "amount"}]} in it adds to the field.',
    access: 'anyone',
    tool: 'observe',
    params: z.strictObject({ observation: Observed }),
    result: z.object({ id: z.string(), deposited: z.number() }),
  },
} satisfies Methods
