import type { FlockSettings } from '../api/flock.ts'
import { counted, MAX_DELEGATION_DEPTH, MAX_TASKS } from '../api/limits.ts'
import { Refusal } from '../api/refusal.ts'
import { didYouMean } from '../api/suggestion.ts'
import { RESERVED_SIGNALS } from './pheromone-field.ts'
import type { TaskDescriptor } from './task-descriptor.ts'
import { herdrWakeBoost, wakes } from './wake.ts'
import { upstreamOf } from './zone-graph.ts'

/** A refusal that knows which key of a flock definition it is about, so that a file can name the line. */
export class FlockFault extends Refusal {
  readonly path: PropertyKey[]

  constructor(path: PropertyKey[], message: string) {
    super(message)
    this.path = path
  }
}

export function taskFault({ name }: TaskDescriptor, key: string | undefined, message: string): FlockFault {
  return new FlockFault(key ? ['task', name, key] : ['task', name], `task "${name}" ${message}`)
}

function checkKind(task: TaskDescriptor): void {
  const { run, agent, prompt, plugin, args, worktree } = task
  if (plugin === 'command' || plugin === 'agent') {
    if (run !== undefined && agent !== undefined)
      throw taskFault(task, 'run', 'has both run and agent. Keep one.')
    if (prompt !== undefined && agent === undefined) {
      throw taskFault(task, 'prompt', 'has a prompt but no agent. Add agent = "claude", or another.')
    }
    if (agent !== undefined && prompt === undefined)
      throw taskFault(task, 'agent', 'has an agent but no prompt.')
    if ((plugin === 'agent' ? agent : run) === undefined) {
      throw taskFault(task, undefined, 'has nothing to do. Give it run, agent and prompt, or plugin.')
    }
    if (args.length > 0 && agent === undefined)
      throw taskFault(task, 'args', 'has args, which only an agent takes.')
  }
  if (worktree) return
  if (agent !== undefined) throw taskFault(task, 'worktree', 'is an agent task, which always has a worktree.')
  for (const key of ['check', 'approve', 'review', 'optional_review', 'quorum', 'review_timeout'] as const) {
    const value = task[key]
    if (Array.isArray(value) ? value.length > 0 : value !== undefined) {
      throw taskFault(task, key, `has ${key}, but makes no claim for it to apply to. Add worktree = true.`)
    }
  }
}

function checkWake(task: TaskDescriptor, settings: FlockSettings): void {
  // `accepted` reads 1, and no task is more urgent than what it needs.
  const own = task.needs.length > 0 ? Math.min(1, task.base_pressure) : task.base_pressure
  const boost = herdrWakeBoost(settings, 1)
  if (wakes(own + boost, settings)) return
  throw taskFault(
    task,
    'base_pressure',
    `could never wake: its pressure ${own} and the greatest boost ${boost} stay under wake_threshold ${settings.wake_threshold}.`,
  )
}

function checkNames(task: TaskDescriptor, all: Map<string, TaskDescriptor>): void {
  const waitsOn = task.when.filter(({ signal }) => RESERVED_SIGNALS.includes(signal)).map(({ zone }) => zone)
  const references = [
    ['needs', 'needs', task.needs],
    ['apart', 'is kept apart from', task.apart],
    ['when', 'waits on the task', waitsOn],
  ] as const
  for (const [key, verb, names] of references) {
    const missing = names.find((name) => !all.has(name))
    if (missing === undefined) continue
    const others = [...all.keys()].filter((name) => name !== task.name)
    throw taskFault(task, key, `${verb} "${missing}", which does not exist.${didYouMean(missing, others)}`)
  }
  let depth = 0
  for (let above = task.parent; above; above = all.get(above)?.parent) depth += 1
  if (depth > MAX_DELEGATION_DEPTH) {
    throw taskFault(task, undefined, `is delegated too far: the limit is ${MAX_DELEGATION_DEPTH} levels.`)
  }
}

/** Depth first, with a stack of its own, since a chain may be longer than the call stack. */
function checkCycles(added: Map<string, TaskDescriptor>): void {
  const done = new Set<string>()
  for (const start of added.values()) {
    const trail = [{ task: start, next: upstreamOf(start) }]
    const onTrail = new Set([start.name])
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const name = top.next.pop()
      if (name === undefined) {
        done.add(top.task.name)
        onTrail.delete(top.task.name)
        trail.pop()
      } else if (onTrail.has(name)) {
        const names = trail.map(({ task }) => task.name)
        const cycle = [top.task.name, ...names.slice(names.indexOf(name))].join(' → ')
        throw taskFault(
          top.task,
          top.task.needs.includes(name) ? 'needs' : 'when',
          `is in a cycle: ${cycle}.`,
        )
      } else {
        const task = added.get(name)
        if (!task || done.has(name)) continue
        trail.push({ task, next: upstreamOf(task) })
        onTrail.add(name)
      }
    }
  }
}

export function checkTaskCount(count: number): void {
  if (count > MAX_TASKS) throw new FlockFault([], `a run has at most ${counted(MAX_TASKS)} tasks.`)
}

/** Refuses tasks that could not run as they are written, beside those that the run has already. */
export function checkTasks(
  settings: FlockSettings,
  tasks: TaskDescriptor[],
  existing: TaskDescriptor[] = [],
) {
  checkTaskCount(tasks.length + existing.length)
  const all = new Map(existing.map((task) => [task.name, task]))
  // Names become folders and branches, and some file systems do not tell case apart.
  const taken = new Set(existing.map(({ name }) => name.toLowerCase()))
  for (const task of tasks) {
    if (taken.has(task.name.toLowerCase())) throw taskFault(task, undefined, 'has the name of another task.')
    taken.add(task.name.toLowerCase())
    all.set(task.name, task)
  }
  for (const task of tasks) {
    checkKind(task)
    checkWake(task, settings)
    checkNames(task, all)
  }
  checkCycles(new Map(tasks.map((task) => [task.name, task])))
}
