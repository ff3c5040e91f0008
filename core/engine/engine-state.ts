import type { FlockSettings } from '../api/flock.ts'
import type { DirectoryMove } from '../api/moved-path.ts'
import type { TaskState } from '../api/runs.ts'
import type { Observation } from '../plugins/plugin.ts'
import type { Blackboard, BlackboardEvent } from './blackboard.ts'
import type { Trace } from './pheromone-field.ts'
import type { TaskDescriptor } from './task-descriptor.ts'

export interface RunDescriptor {
  id: string
  name: string
  workspace: string
  file: string | null
  settings: FlockSettings
  /** Its tasks are rivals: when one is accepted, the others are cancelled. */
  contest: boolean
}

/** Where the host has put a task. The engine only keeps it. */
export interface Placement {
  folder?: string
  port?: number
  pane?: string
  /** The attempt whose follow-up is bound for that pane, and may have reached it. */
  engaged?: number
  /** The attempt whose prompt its agent has been given, and the turn that answers it. */
  prompted?: { attempt: number; turn: number }
  /** When the last turn that has been dealt with ended. */
  turn_seen?: number
  /** The critiques of follow-up claims that its agent has been sent. */
  told?: string[]
}

/** How an attempt ended, or what became of its claim. */
export type Outcome =
  | { to: 'accepted' | 'failed' | 'cancelled' | 'asked' }
  | { to: 'claimed'; claim: string; question?: boolean }
  | { to: 'pending'; feedback?: string; free?: boolean; not_before?: number; critique?: string }
  | { to: 'delegated'; delegates: string[] }

/** For each text that may quote pane output, the id of its excerpt. The field of that name then holds a fallback. */
export type ExcerptIds = Partial<Record<'why' | 'summary' | 'feedback' | 'output' | 'cause', string>>

export interface Task {
  id: string
  run: string
  descriptor: TaskDescriptor
  /** Its place in the run, which settles ties. */
  order: number
  state: TaskState
  since: number
  why: string
  /** Counts dispatches. Reports name it, so that a late one cannot end a newer attempt. */
  attempt: number
  /** The dispatches that counted against `attempts`. */
  spent: number
  /** Running, but with no attempt in flight: its agent stopped, and the developer is asked. */
  asked: boolean
  /** What its next attempt is told. */
  feedback: string | null
  not_before: number
  /** When it was first dispatched. */
  began: number | null
  woke: { pressure: number; boost: number } | null
  /** What came of the attempt in flight, once its work is over and until it has been verified. */
  observation: Observation | null
  completion: Trace | null
  summary: string
  claim: string | null
  /** Its agent ended on a question, so nothing automatic is sent to it or approved. */
  question: boolean
  /** The rejected claim after which the developer had it try again. */
  retried_after?: string
  /** The critiques that have gone back to it. */
  critiques: string[]
  /** Accepted, but its claim has been contradicted since. It wakes nothing meanwhile. */
  held: boolean
  /** The tasks that it handed its work to. It is done when they are. */
  delegates: string[]
  touched: string[]
  notices: string[]
  placement: Placement
  /** Show `why`, `summary`, `feedback` and `observation` through `task-excerpts.ts`, which resolves these. */
  excerpts: ExcerptIds
}

export interface Run extends RunDescriptor {
  started_at: number
  /** Where it begins in the journal. */
  seq: number
  /** Where the budgets count from. */
  budget: { since: number; tokens: number }
  paused: { why: string; by_budget: boolean } | null
  tasks: Map<string, Task>
  by_state: Record<TaskState, Set<Task>>
  blackboard: Blackboard
  /** Those of the slot `last_observation`. */
  observation_excerpts?: ExcerptIds
}

export interface EngineState {
  runs: Map<string, Run>
  tasks: Map<string, Task>
  /** The runs that have a pending task. */
  waiting: Set<Run>
  /** The task of each pane that has worked for one. */
  panes: Map<string, Task>
  /** The slots that belong to no run. */
  blackboard: Blackboard
  /** When each rate-limited agent can be used again. */
  limits: Map<string, number>
}

type QuotingEvent = { excerpts?: ExcerptIds } & (
  | { type: 'task.observed'; task: string; attempt: number; observation: Observation }
  | { type: 'task.reported'; task: string; attempt: number; outcome: Outcome; summary: string; why: string }
  | { type: 'task.settled'; task: string; outcome: Outcome; why: string }
  | { type: 'task.retried'; task: string; feedback: string | null; rejected?: string }
)

export type TaskEvent =
  | QuotingEvent
  | { type: 'task.dispatched'; task: string; attempt: number; pressure: number; boost: number }
  | { type: 'task.held'; task: string; held: boolean }
  | { type: 'task.placed'; task: string; placement: Placement }
  | { type: 'task.touched'; task: string; files: string[] }
  | { type: 'task.notified'; task: string; text: string }

export type EngineEvent =
  | BlackboardEvent
  | TaskEvent
  | { type: 'run.started'; run: RunDescriptor }
  | { type: 'run.paused'; run: string; why: string; by_budget: boolean }
  | { type: 'run.resumed'; run: string; tokens: number }
  /** Without `run`, it applies to every run. */
  | { type: 'directory.moved'; move: DirectoryMove; run?: string }
  | { type: 'agent.limited'; agent: string; until: number }
  | { type: 'task.added'; run: string; descriptor: TaskDescriptor }

export const zoneOf = (run: string, name: string) => `${run}/${name}`

export function known<T>(map: Map<string, T>, id: string): T {
  const value = map.get(id)
  if (!value) throw new Error(`The journal speaks of ${id}, which it never started.`)
  return value
}

export function runOf(state: EngineState, task: Pick<Task, 'run'>): Run {
  return known(state.runs, task.run)
}

export function inFlight({ state, asked }: Task): boolean {
  return state === 'running' && !asked
}
