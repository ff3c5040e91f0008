import { z } from 'zod'
import type { Failure } from '../api/agent-status.ts'
import type { Deposit, FieldReading } from '../api/field.ts'
import { JsonSchema, Name, TaskDefinition } from '../api/flock.ts'
import type { Json } from '../engine/blackboard.ts'
import type { TaskDescriptor } from '../engine/task-descriptor.ts'

export const PluginManifest = z.strictObject({
  /** The zone in which each of its attempts deposits `coordination`. */
  primary_zone: Name,
  /** The blackboard slots that it uses, each with a JSON Schema. */
  slots: z.record(Name, JsonSchema).optional(),
})
export type PluginManifest = z.infer<typeof PluginManifest>

/** What the `RunHost` is to start for one attempt. */
export const Work = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('command'), command: z.string().min(1) }),
  z.strictObject({
    kind: z.literal('agent'),
    agent: z.string(),
    prompt: z.string().min(1),
    /** Sent in place of `prompt` where the agent's conversation can go on. */
    follow_up: z.string().optional(),
    /** Sends nothing if the agent has gone on by itself, as some do when a rate limit lifts. */
    only_if_stopped: z.boolean().optional(),
    args: z.array(z.string()).optional(),
  }),
  z.strictObject({ kind: z.literal('none') }),
])
export type Work = z.infer<typeof Work>

/** What came of the work. */
export interface Observation {
  /** `lost` means that its pane was closed, or went down with the machine. */
  outcome: 'exited' | 'finished' | 'interrupted' | 'failed' | 'overdue' | 'lost'
  exit_code: number | null
  /** The end of a command's output, or an agent's last reply. */
  output: string
  failure?: Failure
  pheromone_deposits?: Deposit[]
}

export const NextAction = z.discriminatedUnion('kind', [
  /** With `question`, the claim waits for the developer whatever the flock file says. */
  z.strictObject({ kind: z.literal('Complete'), question: z.boolean().optional() }),
  /** The task fails or, with `ask`, stays open until the developer moves it on. */
  z.strictObject({ kind: z.literal('Halt'), ask: z.boolean().optional() }),
  z.strictObject({
    kind: z.literal('Retry'),
    feedback: z.string().optional(),
    /** Spends no attempt. */
    free: z.boolean().optional(),
    /** Holds the task, and every task of the same agent, until this time. */
    not_before: z.number().optional(),
  }),
  /** The task is done when all of these are accepted. */
  z.strictObject({ kind: z.literal('Delegate'), tasks: z.record(Name, TaskDefinition) }),
])
export type NextAction = z.input<typeof NextAction>

export const AgentReport = z.strictObject({ summary: z.string(), next_action: NextAction })
export type AgentReport = z.input<typeof AgentReport>

/** The data that a task is given. */
export type TaskData = {
  task: string
  payload?: Json
  /** For each task that it needs: how that ended, and the slots that it wrote. */
  dependencies: Record<string, { summary: string; slots: Record<string, Json> }>
  /** Why the last attempt came back. */
  feedback?: string
  /** Landings that changed files which it is editing. */
  notices: string[]
}

/** All that a plugin can see and do. */
export interface PluginContext {
  task: TaskDescriptor
  /** 1 for the first. */
  attempt: number
  data: TaskData
  /** Milliseconds since the epoch, as this call began. */
  now: number
  blackboardGet(name: string): Promise<{ value: Json; version: number }>
  /** Gives the new version. With `ifVersion`, it is refused unless the slot is still at that one. */
  blackboardSet(name: string, value: Json, ifVersion?: number): Promise<number>
  deposit(deposits: Deposit[]): Promise<void>
  /** The field within the task's perception radius. */
  perceive(): Promise<FieldReading['zones']>
}

export interface Plugin {
  manifest: PluginManifest
  encodeTask(task: TaskDescriptor, context: PluginContext): Work | Promise<Work>
  verifyGoal(observation: Observation, context: PluginContext): AgentReport | Promise<AgentReport>
}
