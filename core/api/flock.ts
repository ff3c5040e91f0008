import { z } from 'zod'
import { Duration } from './duration.ts'
import { MAX_REVIEWERS } from './gate.ts'

/** A task's name also goes into a branch's and a folder's. */
export const Name = z
  .string()
  .max(64)
  .regex(/^(?!.*\.\.|.*\.$|.*\.lock$)[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u, {
    error: 'a name starts with a letter or digit, and goes on with letters, digits, "-", "_" and "."',
  })

const text = z.string().refine((value) => value.trim() !== '', 'must not be empty')
const count = z.int().min(1)

/** One value may stand for a list of one. */
const listOf = <T extends z.ZodType>(item: T) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item)).default([])

export const Signal = z.strictObject({ zone: text.max(200), signal: text.max(64) })
export type Signal = z.infer<typeof Signal>

export const Approve = z.enum(['manual', 'auto'])

export const TaskDefinition = z.strictObject({
  run: text.optional().describe('A shell command. The task is accepted when it exits with 0.'),
  agent: text.optional().describe('The agent that works on `prompt`, such as "claude".'),
  prompt: text.optional().describe('What the agent is asked to do.'),
  args: listOf(z.string()).describe("More arguments for the agent's command."),
  plugin: text.optional().describe('The path of your own plugin module.'),
  payload: z.json().optional().describe('Any data. It reaches the command, agent or plugin as JSON.'),
  needs: listOf(text).describe('Tasks that must be accepted first.'),
  when: listOf(Signal).describe('Signals that must read above zero. The task still runs only once.'),
  base_pressure: z.number().min(0).default(1).describe('Under `wake_threshold`, it waits for active panes.'),
  worktree: z.boolean().optional().describe('Work in a worktree and end in a claim. Agents always do.'),
  check: text.optional().describe("The command that checks this task's claim, in place of the flock's."),
  approve: Approve.optional().describe("Whether this task's claim waits for you."),
  review: listOf(text).describe('Agents that review the claim.'),
  optional_review: listOf(text).describe('Agents that review the claim when it is worth their cost.'),
  quorum: z
    .union(
      [count, z.array(text).min(1).max(MAX_REVIEWERS)],
      'give a whole number from 1, or a list of roles and agents',
    )
    .optional()
    .describe(
      'How many of `review` must verify the claim (all, by default), or which roles and agents must.',
    ),
  review_timeout: Duration.optional().describe('A reviewer that stays silent this long counts as approving.'),
  paths: listOf(text.max(1000)).describe(
    'Globs of the files it will change. Overlapping tasks do not run together.',
  ),
  apart: listOf(text).describe('Tasks that never run at the same time as this one.'),
  env: z
    .record(
      z.string().regex(/^[A-Za-z_]\w*$/, 'is no name for an environment variable'),
      z.union([z.string(), z.number(), z.boolean()], 'must be text, a number or a boolean').transform(String),
    )
    .default({})
    .describe('Environment variables for its pane, setup and check.'),
  attempts: count.max(100).optional().describe('Tries in all: 3 for an agent, 1 otherwise.'),
  deadline: Duration.optional().describe('The time that one attempt may take.'),
  recovery: z
    .enum(['remind', 'retry', 'reassign', 'escalate'])
    .optional()
    .describe('What happens at the deadline: "escalate" for an agent, "retry" otherwise.'),
})
export type TaskDefinition = z.infer<typeof TaskDefinition>

export const Tuning = z.strictObject({
  wake_threshold: z.number().gt(0).default(0.5).describe('The pressure at which a task wakes.'),
  half_life: Duration.prefault('60s').describe('The time in which a signal fades to half.'),
  boost_gain: z.number().min(0).default(1).describe('The boost for each unit of pane activity.'),
  boost_cap: z.number().min(0).default(0.4).describe('The most that pane activity adds to a pressure.'),
  perception_radius: z.int().min(0).default(2).describe('How many hops of the zone graph a task sees.'),
})
export type Tuning = z.infer<typeof Tuning>

export const FlockSettings = Tuning.extend({
  parallel: count.default(4).describe('How many tasks run at once.'),
  max_claims: count.default(20).describe('No claiming task starts while this many wait for you.'),
  time_budget: Duration.optional().describe('The run pauses after this long.'),
  token_budget: count.optional().describe('The run pauses when its agents have used this many tokens.'),
  check: text.optional().describe('The command that checks every claim.'),
  check_timeout: Duration.optional().describe('A check that takes longer fails. 30 minutes by default.'),
  plugin_timeout: Duration.prefault('60s').describe(
    'A call of your plugin that takes longer fails its task.',
  ),
  approve: Approve.default('manual').describe('"auto" lands a claim as soon as its checks and quorum hold.'),
  base: text.optional().describe('The commit that the run starts from. HEAD by default.'),
  branch: text.optional().describe('The branch that work lands on. flock/RUN by default.'),
  setup: text.optional().describe('The command that prepares each checkout.'),
  copy: listOf(text).describe('Ignored files to copy into each checkout, before `setup`.'),
  cache: listOf(text).describe(
    "Ignored paths that may stay from one check to the next, such as a compiler's cache.",
  ),
})
export type FlockSettings = z.infer<typeof FlockSettings>

export const JsonSchema = z.record(z.string(), z.json())
export type JsonSchema = z.infer<typeof JsonSchema>

/** What a flock file says. */
export const FlockDefinition = z.strictObject({
  flock: FlockSettings.prefault({}),
  task: z.record(Name, TaskDefinition).default({}),
  slot: z.record(Name, JsonSchema).default({}).describe('Blackboard slots, each a JSON Schema.'),
})
export type FlockDefinition = z.infer<typeof FlockDefinition>
