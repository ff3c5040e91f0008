import { applyMove, type DirectoryMove } from '../api/moved-path.ts'
import type { Reducer, Stamped } from '../api/reducer.ts'
import { TaskState } from '../api/runs.ts'
import { applyToBlackboard, LAST_OBSERVATION } from './blackboard.ts'
import {
  known,
  runOf,
  zoneOf,
  type EngineEvent,
  type EngineState,
  type ExcerptIds,
  type Outcome,
  type Run,
  type Task,
  type TaskEvent,
} from './engine-state.ts'
import { decayed } from './pheromone-field.ts'
import type { TaskDescriptor } from './task-descriptor.ts'

function move(state: EngineState, task: Task, to: TaskState, at: number): void {
  const run = runOf(state, task)
  run.by_state[task.state].delete(task)
  run.by_state[to].add(task)
  Object.assign(task, { state: to, since: at, asked: false, observation: null })
  if (run.by_state.pending.size > 0) state.waiting.add(run)
  else state.waiting.delete(run)
}

function settle(
  state: EngineState,
  task: Task,
  { outcome, why, excerpts, at }: Stamped<{ outcome: Outcome; why: string; excerpts?: ExcerptIds }>,
): void {
  task.why = why
  task.excerpts.why = excerpts?.why
  switch (outcome.to) {
    case 'accepted':
    case 'failed':
    case 'cancelled':
      return move(state, task, outcome.to, at)
    case 'asked':
      move(state, task, 'running', at)
      task.asked = true
      return
    case 'claimed':
      task.claim = outcome.claim
      task.question = outcome.question ?? false
      return move(state, task, 'claimed', at)
    case 'delegated':
      task.delegates = outcome.delegates
      task.spent -= 1
      return move(state, task, 'pending', at)
    case 'pending': {
      const { agent } = task.descriptor
      task.feedback = outcome.feedback ?? null
      task.excerpts.feedback = excerpts?.feedback
      task.not_before = outcome.not_before ?? 0
      if (outcome.critique) task.critiques.push(outcome.critique)
      if (outcome.free) task.spent -= 1
      if (agent && outcome.not_before) state.limits.set(agent, outcome.not_before)
      return move(state, task, 'pending', at)
    }
  }
}

function newTask(run: Run, descriptor: TaskDescriptor, at: number): Task {
  return {
    id: zoneOf(run.id, descriptor.name),
    run: run.id,
    descriptor,
    order: run.tasks.size,
    state: 'pending',
    since: at,
    why: '',
    attempt: 0,
    spent: 0,
    asked: false,
    feedback: null,
    not_before: 0,
    began: null,
    woke: null,
    observation: null,
    completion: null,
    summary: '',
    claim: null,
    question: false,
    critiques: [],
    held: false,
    delegates: [],
    touched: [],
    notices: [],
    placement: {},
    excerpts: {},
  }
}

function applyToTask(state: EngineState, task: Task, event: Stamped<TaskEvent>): void {
  const { at } = event
  switch (event.type) {
    case 'task.dispatched':
      task.attempt = event.attempt
      task.spent += 1
      task.began ??= at
      task.woke = { pressure: event.pressure, boost: event.boost }
      return move(state, task, 'running', at)
    case 'task.observed': {
      task.observation = event.observation
      Object.assign(task.excerpts, { output: event.excerpts?.output, cause: event.excerpts?.cause })
      runOf(state, task).observation_excerpts = event.excerpts
      const value = JSON.parse(JSON.stringify({ task: task.descriptor.name, ...event.observation }))
      const write = {
        type: 'slot.set',
        run: task.run,
        name: LAST_OBSERVATION,
        value,
        writer: task.id,
      } as const
      return applyToBlackboard(runOf(state, task).blackboard, write, at)
    }
    case 'task.reported': {
      const left = task.completion ? decayed(task.completion, at, runOf(state, task).settings.half_life) : 0
      task.completion = { strength: left + 1, at }
      task.summary = event.summary
      task.excerpts.summary = event.excerpts?.summary
      return settle(state, task, event)
    }
    case 'task.settled':
      return settle(state, task, event)
    case 'task.retried':
      Object.assign(task, {
        spent: 0,
        not_before: 0,
        why: '',
        claim: null,
        critiques: [],
        feedback: event.feedback,
        retried_after: event.rejected ?? task.retried_after,
      })
      Object.assign(task.excerpts, { why: undefined, feedback: event.excerpts?.feedback })
      if (task.descriptor.agent) state.limits.delete(task.descriptor.agent)
      return move(state, task, 'pending', at)
    case 'task.held':
      task.held = event.held
      return
    case 'task.placed':
      Object.assign(task.placement, event.placement)
      if (event.placement.pane) state.panes.set(event.placement.pane, task)
      return
    case 'task.touched':
      task.touched = event.files
      return
    case 'task.notified':
      task.notices.push(event.text)
      return
  }
}

function moveDirectories(run: Run, directoryMove: DirectoryMove): void {
  run.workspace = applyMove(run.workspace, directoryMove)
  for (const { descriptor, placement } of run.tasks.values())
    for (const holder of [descriptor, placement]) holder.folder &&= applyMove(holder.folder, directoryMove)
}

export const engineReducer: Reducer<EngineState, EngineEvent> = {
  stream: 'engine',
  initial: () => ({
    runs: new Map(),
    tasks: new Map(),
    waiting: new Set(),
    panes: new Map(),
    blackboard: new Map(),
    limits: new Map(),
  }),
  apply(state, event) {
    switch (event.type) {
      case 'slot.declared':
      case 'slot.set': {
        const { blackboard } = event.run === null ? state : known(state.runs, event.run)
        return applyToBlackboard(blackboard, event, event.at)
      }
      case 'run.started':
        state.runs.set(event.run.id, {
          ...event.run,
          started_at: event.at,
          seq: event.seq,
          budget: { since: event.at, tokens: 0 },
          paused: null,
          tasks: new Map(),
          by_state: Object.fromEntries(TaskState.options.map((name) => [name, new Set()])) as Run['by_state'],
          blackboard: new Map(),
        })
        return
      case 'run.paused':
        known(state.runs, event.run).paused = { why: event.why, by_budget: event.by_budget }
        return
      case 'run.resumed': {
        const run = known(state.runs, event.run)
        if (run.paused?.by_budget) run.budget = { since: event.at, tokens: event.tokens }
        run.paused = null
        return
      }
      case 'directory.moved':
        for (const run of event.run ? [known(state.runs, event.run)] : state.runs.values())
          moveDirectories(run, event.move)
        return
      case 'agent.limited':
        state.limits.set(event.agent, event.until)
        return
      case 'task.added': {
        const run = known(state.runs, event.run)
        const task = newTask(run, event.descriptor, event.at)
        run.tasks.set(event.descriptor.name, task)
        state.tasks.set(task.id, task)
        return move(state, task, 'pending', event.at)
      }
      default:
        return applyToTask(state, known(state.tasks, event.task), event)
    }
  },
}
