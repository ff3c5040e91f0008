import type { z } from 'zod'
import { parseBounded } from '../api/bounded-json.ts'
import { FlockDefinition, FlockSettings, Signal, TaskDefinition, type JsonSchema } from '../api/flock.ts'
import { counted, MAX_SLOTS } from '../api/limits.ts'
import { messageOf } from '../api/refusal.ts'
import { didYouMean } from '../api/suggestion.ts'
import { compileSchema } from './blackboard.ts'
import { checkTaskCount, checkTasks, FlockFault } from './flock-rules.ts'
import { describeTask, type TaskDescriptor } from './task-descriptor.ts'

/** A flock definition that has been checked, and can run. */
export interface Flock {
  settings: FlockSettings
  tasks: TaskDescriptor[]
  slots: Record<string, JsonSchema>
}

function keysAt(path: PropertyKey[]): string[] {
  if (path.length === 0) return Object.keys(FlockDefinition.shape)
  if (path[0] === 'flock') return Object.keys(FlockSettings.shape)
  return Object.keys((path.length === 2 ? TaskDefinition : Signal).shape)
}

function whereIs([table, name, ...rest]: PropertyKey[]): string {
  const keys = (parts: unknown[]) => parts.filter((part) => typeof part === 'string').join('.')
  if (table === undefined) return 'the file'
  if (table === 'flock' || name === undefined) return `[${String(table)}] ${keys([name, ...rest])}`.trim()
  return `${String(table)} "${String(name)}" ${keys(rest)}`.trim()
}

function faultOf(issue: z.core.$ZodIssue): FlockFault {
  const { path } = issue
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys
    const misplaced = path[0] !== 'flock' && Object.hasOwn(FlockSettings.shape, key)
    const hint = misplaced ? ' It belongs under [flock].' : didYouMean(key, keysAt(path))
    return new FlockFault([...path, key], `${whereIs(path)} has the unknown key "${key}".${hint}`)
  }
  if (issue.code === 'invalid_type' && path[0] === 'task' && path.length < 3) {
    return new FlockFault(path, 'each task is a table with a name, such as [task.build].')
  }
  const cause = issue.code === 'invalid_key' ? issue.issues[0] : issue
  return new FlockFault(path, `${whereIs(path)}: ${cause?.message.replace(/^Invalid input: /, '')}`)
}

/** Checks what a flock file, or a program, asks for. Throws a `FlockFault` at the first thing wrong. */
export function readFlock(input: unknown): Flock {
  const count = (table: string) => Object.keys((input as Record<string, object> | null)?.[table] ?? {}).length
  // Counted first, since checking far too many would itself take long.
  checkTaskCount(count('task'))
  if (count('slot') > MAX_SLOTS) throw new FlockFault([], `a run has at most ${counted(MAX_SLOTS)} slots.`)
  const parsed = parseBounded(FlockDefinition, input)
  if (!parsed.success) {
    const { issues } = parsed.error
    // A mistyped key also leaves the right one missing, and the typo is the cause.
    throw faultOf(issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue))
  }
  const { flock: settings, task, slot: slots } = parsed.data
  for (const [name, schema] of Object.entries(slots)) {
    try {
      compileSchema(schema)
    } catch (error) {
      throw new FlockFault(['slot', name], `slot "${name}" ${messageOf(error)}`)
    }
  }
  const tasks = Object.entries(task).map(([name, definition]) => describeTask(name, definition))
  checkTasks(settings, tasks)
  return { settings, tasks, slots }
}
