import { z } from 'zod'
import { Gate } from './gate.ts'
import { counted, MAX_TEXT } from './limits.ts'

export const MAX_LINE_COMMENTS = 200
/** How much of the end of a check's output a claim keeps. The recording of its pane has the rest. */
export const MAX_CHECK_OUTPUT = 8000

export const KINDS = ['observe', 'propose', 'critique', 'vote', 'decide', 'commit', 'handoff'] as const
export type Kind = (typeof KINDS)[number]

export const OptionalText = z
  .string()
  .trim()
  .max(MAX_TEXT, `a text holds at most ${counted(MAX_TEXT)} characters`)
export const Text = OptionalText.min(1, 'is empty')
export const Verdict = z.enum(['verified', 'unsure', 'refuted'])
export type Verdict = z.infer<typeof Verdict>
export const VERDICT_TONES = { verified: 'green', unsure: 'amber', refuted: 'red' } as const
export const Severity = z.enum(['minor', 'major'])
/** A fault of the claimed tree itself, which only a new version ends. */
export const CritiqueCause = z.enum(['conflict_markers'])
export type CritiqueCause = z.infer<typeof CritiqueCause>
export const Recovery = z.enum(['remind', 'retry', 'reassign', 'escalate'])
export type Recovery = z.infer<typeof Recovery>

/** A line of a diff. `path` is the file's new name, also on the `old` side. */
export const LineLocation = z.strictObject({
  path: z.string().min(1).max(4096),
  line: z.number().int().min(1),
  side: z.enum(['old', 'new']).default('new'),
})
export type LineLocation = z.infer<typeof LineLocation>

export const LineComment = LineLocation.extend({ text: Text })
export type LineComment = z.infer<typeof LineComment>

/** `digest` is the id of a git tree, `commit` holds that tree, and `base` is where the work began. */
export const Evidence = z.object({ digest: z.string(), commit: z.string(), base: z.string() })
export type Evidence = z.infer<typeof Evidence>

export const CheckReport = z.object({
  /** The tree it ran on: the claimed one, its merge with the run's branch, or the base, which only informs. */
  stage: z.enum(['claim', 'landing', 'base']).default('claim'),
  command: z.string(),
  state: z.enum(['running', 'passed', 'failed']),
  tree: z.string().nullable().default(null),
  pane: z.string().nullable().default(null),
  exit_code: z.number().nullable().default(null),
  timed_out: z.boolean().default(false),
  output: z.string().default(''),
  /** The id of the excerpt that holds `output`, which is then empty in the journal. */
  output_excerpt: z.string().optional(),
})
export type CheckReport = z.infer<typeof CheckReport>

/** Whether an optional review is worth its cost, with the numbers behind the answer. */
export const Pricing = z.object({
  /** The reviewer to ask next, or null to ask no more. */
  ask: z.string().nullable(),
  belief: z.number(),
  worth: z.number(),
  lambda: z.number(),
  gamma: z.number(),
  options: z.array(
    z.object({
      reviewer: z.string(),
      /** The chance that the work is right once this reviewer has seen it. */
      chance: z.number(),
      gain: z.number(),
      cost: z.number(),
      /** One step: gain − λ × cost. */
      net: z.number(),
      /** By the Bellman recursion: `net`, plus the discounted worth of those who could be asked later. */
      value: z.number(),
    }),
  ),
})
export type Pricing = z.infer<typeof Pricing>

const decision = <Name extends string, Shape extends z.ZodRawShape>(name: Name, shape: Shape) =>
  z.object({ decision: z.literal(name), ...shape })

export const Decision = z.discriminatedUnion('decision', [
  decision('approve', { reason: Text.optional() }),
  decision('freeze', { reason: Text.optional() }),
  decision('unfreeze', { reason: Text.optional() }),
  decision('reject', { reason: Text.optional() }),
  decision('dismiss', { critique: z.string(), reason: Text }),
  decision('defer', { reason: z.string().nullable() }),
  decision('withdraw', { reason: z.string() }),
  decision('timeout', { reviewer: z.string() }),
  decision('price', { pricing: Pricing }),
])
export type Decision = z.infer<typeof Decision>

const act = <Name extends Kind, Body extends z.ZodType>(kind: Name, body: Body) =>
  z.object({ kind: z.literal(kind), body })

/** The grammar: seven kinds, and what each carries. */
export const Speech = z.discriminatedUnion('kind', [
  act(
    'observe',
    z.object({
      observation: z.unknown().optional(),
      check: CheckReport.optional(),
      revising: z.boolean().optional(),
    }),
  ),
  act(
    'propose',
    z.object({
      run: z.string(),
      task: z.string(),
      workspace: z.string(),
      summary: z.string(),
      /** The id of the excerpt that holds a summary taken from a pane's output. `summary` is then its fallback. */
      summary_excerpt: z.string().optional(),
      title: z.string().optional(),
      on_behalf: z.boolean(),
      evidence: Evidence,
      gate: Gate,
    }),
  ),
  act(
    'critique',
    z.object({
      severity: Severity,
      text: z.string(),
      comments: z.array(LineComment).default([]),
      cause: CritiqueCause.optional(),
      /** Set on the operator's request for changes. Requests journalled without it end only by a vote or a dismissal. */
      ends_on_approval: z.literal(true).optional(),
      check: CheckReport.optional(),
    }),
  ),
  act(
    'vote',
    z.object({
      verdict: Verdict,
      reason: Text.optional(),
      supersedes: z.string().optional(),
      check: CheckReport.optional(),
    }),
  ),
  act('decide', Decision),
  act(
    'commit',
    z.discriminatedUnion('act', [
      z.object({ act: z.literal('land'), commit: z.string(), branch: z.string().nullable() }),
      z.object({ act: z.literal('take'), condition: Text, deadline_ms: z.number(), recovery: Recovery }),
      z.object({ act: z.literal('satisfy'), commitment: z.string() }),
    ]),
  ),
  act(
    'handoff',
    z.object({
      commitment: z.string().optional(),
      task: z.string().optional(),
      slots: z.array(z.string()).default([]),
      payload: z.unknown().optional(),
    }),
  ),
])
export type Speech = z.infer<typeof Speech>
export type Body<Name extends Kind> = Extract<Speech, { kind: Name }>['body']
