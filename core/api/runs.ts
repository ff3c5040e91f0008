import { z } from 'zod'
import { Approve, Name, Signal, TaskDefinition } from './flock.ts'
import type { Methods } from './method.ts'

export const TaskState = z.enum(['pending', 'running', 'claimed', 'accepted', 'failed', 'cancelled'])
export type TaskState = z.infer<typeof TaskState>

export const TaskRow = z.object({
  /** `RUN/NAME`, which is also its zone. */
  id: z.string(),
  run: z.string(),
  name: z.string(),
  state: TaskState,
  since: z.number(),
  /** Its pressure now while it is pending, and afterwards the pressure at which it last woke. */
  pressure: z.number(),
  /** The part of `pressure` that is `herdr_wake_boost`. */
  boost: z.number(),
  base_pressure: z.number(),
  /** Why it waits, woke, failed or is done, in plain words. */
  why: z.string(),
  /** Its agent has stopped with no claim, and only the developer can move it on. */
  asked: z.boolean(),
  /** Its `state` is `failed` because the developer rejected its claim. */
  rejected: z.boolean(),
  /** Whether its state and kind allow `task.retry`, and `task.claim`. */
  can_retry: z.boolean(),
  can_claim: z.boolean(),
  plugin: z.string(),
  agent: z.string().nullable(),
  /** Its prompt or command. */
  goal: z.string(),
  needs: z.array(z.string()),
  when: z.array(Signal),
  attempts_used: z.number(),
  attempts: z.number(),
  pane: z.string().nullable(),
  folder: z.string().nullable(),
  port: z.number().nullable(),
  claim: z.string().nullable(),
  /** Landings that changed files which it is editing. */
  notices: z.array(z.string()),
})
export type TaskRow = z.infer<typeof TaskRow>

/** Two unfinished tasks of a run have changed the same files. */
export const Overlap = z.object({ tasks: z.tuple([z.string(), z.string()]), files: z.array(z.string()) })
export type Overlap = z.infer<typeof Overlap>

export const RunRow = z.object({
  id: z.string(),
  name: z.string(),
  workspace: z.string(),
  file: z.string().nullable(),
  branch: z.string().nullable(),
  started_at: z.number(),
  /** `failed`: some task is not accepted, and none that is left can be. */
  state: z.enum(['running', 'paused', 'accepted', 'failed']),
  /** How it ended, or null while it is unfinished. Each outcome but `accepted` has the `state` `failed`. */
  outcome: z.enum(['accepted', 'failed', 'cancelled', 'rejected']).nullable(),
  why: z.string(),
  /** Its tasks are rivals: when one is accepted, the others are cancelled. */
  contest: z.boolean(),
  counts: z.record(TaskState, z.number()),
  /** How many of its unfinished tasks will wait for the developer's approval. */
  awaiting_approval: z.number(),
  wake_threshold: z.number(),
  tokens: z.number(),
  token_budget: z.number().nullable(),
  overlaps: z.array(Overlap),
})
export type RunRow = z.infer<typeof RunRow>

/** How a workspace's checkouts are prepared and checked where there is no flock file. */
export const Preparation = z.strictObject({
  setup: z.string().trim().optional(),
  copy: z.array(z.string().min(1)).default([]),
  cache: z.array(z.string().min(1)).default([]),
  check: z.string().trim().optional(),
})
export type Preparation = z.infer<typeof Preparation>

const run = z.string().optional()
const task = z.strictObject({ task: z.string().describe('Its id or name.') })
const folder = z.string().min(1)
/** The caller's environment, so that tasks find what the developer's shell finds. */
const env = z.record(z.string(), z.string()).optional()

export const runMethods = {
  'run.start': {
    summary: 'Starts a flock file.',
    access: 'operator',
    params: z.strictObject({ file: folder, approve: Approve.optional(), env }),
    result: RunRow,
  },
  'run.preview': {
    summary:
      'Reads a flock file and says what it would run, without starting it. Refuses what `run.start` would.',
    access: 'operator',
    slow_read: true,
    params: z.strictObject({ file: folder, approve: Approve.optional(), env }),
    result: z.object({
      tasks: z.array(z.object({ name: z.string(), goal: z.string(), needs: z.array(z.string()) })),
      awaiting_approval: z.number(),
    }),
  },
  'run.new': {
    summary: 'Gives a prompt to one agent, or to several rivals, each in a fresh worktree.',
    access: 'operator',
    params: z.strictObject({
      workspace: folder,
      agents: z.array(z.string()).min(1).max(16),
      prompt: z.string().trim().min(1, 'say what the agent should do'),
      args: z.array(z.string()).default([]),
      branch: z.string().min(1).optional(),
      base: z.string().min(1).optional(),
      /** False works in the developer's own checkout. */
      worktree: z.boolean().default(true),
      approve: Approve.optional(),
      env,
    }),
    result: RunRow,
  },
  'run.list': {
    summary: 'Lists the unfinished runs and the latest finished ones.',
    access: 'anyone',
    params: z.strictObject({ all: z.boolean().default(false) }),
    result: z.array(RunRow),
  },
  'run.wait': {
    summary: 'Waits until every task of a run is accepted, the rest never can be, or a budget is spent.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ run: z.string() }),
    result: RunRow,
  },
  'run.pause': {
    summary: 'Pauses a run and its panes, with nothing lost. With no run it is Stop all.',
    access: 'operator',
    idempotent: true,
    params: z.strictObject({ run }),
    result: z.array(RunRow),
  },
  'run.resume': {
    summary: 'Resumes a run, or all of them. A budget that was spent starts afresh.',
    access: 'operator',
    idempotent: true,
    params: z.strictObject({
      run,
      /** A held run takes its missing variables from here, where their values are those that it started with. */
      env,
      /** Takes them from `env` whatever their values. */
      adopt_env: z.boolean().optional(),
      /** Goes on without those that are still missing. */
      drop_env: z.boolean().optional(),
    }),
    result: z.array(RunRow),
  },
  'run.cancel': {
    summary: "Cancels a run's unfinished tasks. Their work stays in their worktrees.",
    access: 'operator',
    idempotent: true,
    params: z.strictObject({ run: z.string() }),
    result: RunRow,
  },
  'task.list': {
    summary: 'Lists tasks with their state, their pressure and why they wait.',
    access: 'anyone',
    tool: 'task_list',
    params: z.strictObject({ run, all: z.boolean().default(false) }),
    result: z.array(TaskRow),
  },
  'task.context': {
    summary: "Gives your own task's payload, what its dependencies left for it, and news of landed work.",
    access: 'anyone',
    tool: 'task_context',
    params: z.strictObject({}),
    result: z.record(z.string(), z.unknown()),
  },
  'task.add': {
    summary: 'Adds a task to a run, the latest by default.',
    access: 'operator',
    params: z.strictObject({ run, name: Name, definition: TaskDefinition }),
    result: TaskRow,
  },
  'task.delegate': {
    summary:
      'Hands a piece of your task to a new agent like you, in a worktree of its own and under the same ' +
      'checks. It starts when your turn ends. Name your own task in `needs` if it must build on your work.',
    access: 'anyone',
    tool: 'delegate',
    params: z.strictObject({
      name: Name,
      prompt: z.string().trim().min(1),
      payload: z.unknown().optional(),
      needs: z.array(z.string()).default([]),
      paths: z.array(z.string().trim().min(1).max(1000)).default([]),
    }),
    result: TaskRow,
  },
  'task.cancel': {
    summary: 'Cancels a task and ends its pane. Its work stays in its worktree.',
    access: 'operator',
    idempotent: true,
    params: task,
    result: TaskRow,
  },
  'task.retry': {
    summary: 'Queues a failed, cancelled or stopped task again, with all its attempts.',
    access: 'operator',
    params: task,
    result: TaskRow,
  },
  'task.reply': {
    summary: "Sends the developer's follow-up to a task's agent, resuming it if it has ended.",
    access: 'operator',
    params: task.extend({ text: z.string().trim().min(1) }),
    result: z.void(),
  },
  'task.has_conversation': {
    summary:
      "Says whether a task's agent still runs, or has left a conversation that `task.reply` can resume.",
    access: 'operator',
    slow_read: true,
    params: task,
    result: z.boolean(),
  },
  'task.claim': {
    summary: "Claims a stopped task's worktree as it stands, even with no changes.",
    access: 'operator',
    params: task,
    result: TaskRow,
  },
  'claim.propose': {
    summary: 'Claims that the work in your folder is done. Flock then checks exactly that tree.',
    access: 'anyone',
    tool: 'propose',
    params: z.strictObject({
      summary: z.string().trim().min(1, 'say what was done').max(10_000),
      folder: folder.optional().describe("Your pane's folder by default."),
      /** Ignored from a pane, which must not choose the environment of its own check. */
      env,
    }),
    result: z.object({ id: z.string(), digest: z.string(), version: z.number(), run: z.string() }),
  },
  'preparation.get': {
    summary: "Gives a workspace's setup, copied files and check, and where they come from.",
    access: 'operator',
    slow_read: true,
    params: z.strictObject({ workspace: folder }),
    /** `suggested` means that the developer has yet to be asked. */
    result: Preparation.extend({ source: z.enum(['flock.toml', 'saved', 'suggested']) }),
  },
  'preparation.set': {
    summary: "Keeps a workspace's setup, copied files and check, outside the repository.",
    access: 'operator',
    params: Preparation.extend({ workspace: folder }),
    result: z.void(),
  },
} satisfies Methods
