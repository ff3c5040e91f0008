import { z } from 'zod'
import { MAX_RECIPIENTS, Name, Party } from './messages.ts'
import type { Methods } from './method.ts'
import { Recovery, Text } from './speech.ts'

const MAX_DEADLINE_MS = 365 * 24 * 3_600_000

export const Commitment = z.object({
  id: z.string(),
  /** Set where Flock took it on for a task or a review. */
  key: z.string().nullable(),
  owner: Party,
  condition: z.string(),
  claim: z.string().nullable(),
  deadline_ms: z.number(),
  recovery: Recovery,
  /** The deadline of a `held` commitment does not run. */
  state: z.enum(['active', 'held', 'overdue', 'satisfied', 'cancelled']),
  why: z.string(),
  /** An owner that lets its deadline pass is `suspected`. Only one that has exited is `dead`. */
  liveness: z.enum(['alive', 'suspected', 'dead']),
  taken_at: z.number(),
  /** When it falls or fell due. Null while it is held, and once it has ended. */
  due_at: z.number().nullable(),
  ended_at: z.number().nullable(),
  waits_for: z.array(Party),
  /** The wait-for cycle that it is part of, by name, the first name repeated at the end. */
  deadlock: z.object({ cycle: z.array(z.string()), way_out: z.string() }).nullable(),
})
export type Commitment = z.infer<typeof Commitment>

const one = z.strictObject({ commitment: Name })
const deadline = z.number().positive().max(MAX_DEADLINE_MS)

export const commitmentMethods = {
  'commitment.take': {
    summary: 'Takes on an obligation, with the condition that completes it, a deadline and a recovery rule.',
    access: 'anyone',
    tool: 'commit',
    params: z.strictObject({
      condition: Text,
      deadline_ms: deadline.default(30 * 60_000),
      recovery: Recovery.default('escalate'),
      reassign_to: Name.optional().describe('Who takes over, for the rule `reassign`.'),
      waits_for: z.array(Name).max(MAX_RECIPIENTS).default([]).describe('Who must act before you can.'),
      claim: Name.optional(),
    }),
    result: Commitment,
  },
  'commitment.satisfy': {
    summary: 'Says that the condition of one of your commitments is met.',
    access: 'anyone',
    tool: 'commit_done',
    params: one,
    result: Commitment,
  },
  'commitment.handoff': {
    summary:
      'Passes work to another participant as data: a commitment of yours, a task, blackboard slots or a JSON payload.',
    access: 'anyone',
    tool: 'handoff',
    params: z.strictObject({
      to: Name,
      commitment: Name.optional(),
      claim: Name.optional(),
      task: Name.optional(),
      slots: z.array(Name).max(100).default([]),
      payload: z.unknown().optional(),
    }),
    result: z.object({ id: z.string() }),
  },
  'commitment.list': {
    summary: 'Lists the commitments that are open, or all of them.',
    access: 'anyone',
    params: z.strictObject({ all: z.boolean().default(false) }),
    result: z.array(Commitment),
  },
  'commitment.extend': {
    summary: 'Starts the deadline of a commitment afresh.',
    access: 'operator',
    params: one.extend({ deadline_ms: deadline.optional() }),
    result: Commitment,
  },
  'commitment.cancel': {
    summary: 'Releases the owner from a commitment, which is the way out of a deadlock.',
    access: 'operator',
    params: one,
    result: Commitment,
  },
} satisfies Methods
