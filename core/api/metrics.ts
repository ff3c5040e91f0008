import { z } from 'zod'
import type { Methods } from './method.ts'

export const Measure = z.object({
  label: z.string(),
  /** Null until there is something to measure. */
  value: z.number().nullable(),
  unit: z.enum(['count', 'ms', 'share', 'ratio']),
  /** What was counted, with the counts. */
  basis: z.string(),
})
export type Measure = z.infer<typeof Measure>

export const Metrics = z.object({
  rho_log: Measure,
  message_complexity: Measure,
  consensus_latency: Measure,
  deadlock_rate: Measure,
  role_violation_rate: Measure,
  recovery_time: Measure,
  stale_belief_rate: Measure,
  artifact_divergence: Measure,
  partial_progress: Measure,
  adversarial_degradation: Measure,
})
export type Metrics = z.infer<typeof Metrics>

export const metricsMethods = {
  'protocol.metrics': {
    summary: 'Measures the protocol over everything in the journal.',
    access: 'anyone',
    params: z.strictObject({}),
    result: Metrics,
  },
} satisfies Methods
