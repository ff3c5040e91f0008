import type { z } from 'zod'
import type { ReadExcerpt } from '../api/excerpts.ts'
import { describeIssues } from '../api/method.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import {
  AgentReport,
  PluginManifest,
  Work,
  type Observation,
  type Plugin,
  type PluginContext,
} from '../plugins/plugin.ts'
import type { Outcome } from './engine-state.ts'
import type { Attempt, RunHost } from './run-host.ts'
import { describeTask, type TaskDescriptor } from './task-descriptor.ts'
import { readSummary, restoreObservation } from './task-excerpts.ts'

/** Ends a plugin that would retry for free for ever. */
const MAX_DISPATCHES = 1000
const MAX_SUMMARY_LENGTH = 10_000

export interface Ending {
  outcome: Outcome
  summary: string
  why: string
  delegates?: TaskDescriptor[]
}

/** What an attempt needs of the engine. */
export interface AttemptPorts {
  host: RunHost
  readExcerpt: ReadExcerpt
  plugin(): Promise<Plugin>
  context(): PluginContext
  declare(manifest: PluginManifest): void
  observed(observation: Observation, manifest: PluginManifest): void
}

/** A plugin's word is input like any other. */
export function fromPlugin<T extends z.ZodType>(what: string, schema: T, value: unknown): z.output<T> {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  throw new Refusal(`the plugin's ${what} is not valid: ${describeIssues(parsed.error)}`)
}

async function complete(host: RunHost, attempt: Attempt, summary: string, question = false): Promise<Ending> {
  if (!attempt.task.descriptor.worktree) return { outcome: { to: 'accepted' }, summary, why: '' }
  if (!host.propose) throw new Refusal('this RunHost cannot make claims, which a worktree task ends in')
  const claim = await host.propose(attempt, { summary, question })
  if (claim !== undefined) return { outcome: { to: 'claimed', claim, question }, summary, why: 'claimed' }
  return {
    outcome: { to: 'asked' },
    summary,
    why: question ? 'it asks a question' : 'its turn changed nothing',
  }
}

async function decide(
  host: RunHost,
  attempt: Attempt,
  report: z.output<typeof AgentReport>,
): Promise<Ending> {
  const { task } = attempt
  const { next_action: action } = report
  const summary = report.summary.slice(0, MAX_SUMMARY_LENGTH)
  switch (action.kind) {
    case 'Complete':
      return complete(host, attempt, summary, action.question)
    case 'Halt':
      return { outcome: { to: action.ask ? 'asked' : 'failed' }, summary, why: summary }
    case 'Retry': {
      const { feedback, free, not_before } = action
      const more = task.attempt < MAX_DISPATCHES && (free || task.spent < task.descriptor.attempts)
      return {
        outcome: more ? { to: 'pending', feedback, free, not_before } : { to: 'failed' },
        summary,
        why: summary,
      }
    }
    case 'Delegate': {
      const parent = task.descriptor.name
      const delegates = Object.entries(action.tasks).map(([name, one]) => ({
        ...describeTask(name, one),
        parent,
      }))
      if (delegates.length === 0) throw new Refusal('the plugin delegated to no task')
      const waiting = delegates.find(({ needs }) => needs.includes(parent))
      if (waiting)
        throw new Refusal(`its delegate "${waiting.name}" needs it, so each would wait for the other`)
      return {
        outcome: { to: 'delegated', delegates: Object.keys(action.tasks) },
        summary,
        why: '',
        delegates,
      }
    }
  }
}

/** One pass of the spec's loop: encode, spawn, observe, verify. Whatever goes wrong fails this task alone. */
export async function runAttempt(attempt: Attempt, ports: AttemptPorts): Promise<Ending> {
  const { task, signal } = attempt
  try {
    if (task.delegates.length > 0)
      return await complete(ports.host, attempt, readSummary(task, ports.readExcerpt))
    const plugin = await ports.plugin()
    const manifest = fromPlugin('manifest', PluginManifest, plugin.manifest)
    signal.throwIfAborted()
    ports.declare(manifest)
    // After a restart, work that was over already has only to be verified.
    let observation =
      task.observation && restoreObservation(task.observation, task.excerpts, ports.readExcerpt)
    if (!observation) {
      const work = fromPlugin('work', Work, await plugin.encodeTask(task.descriptor, ports.context()))
      signal.throwIfAborted()
      observation = await ports.host.spawn(work, attempt)
      signal.throwIfAborted()
      ports.observed(observation, manifest)
    }
    const report = fromPlugin('report', AgentReport, await plugin.verifyGoal(observation, ports.context()))
    signal.throwIfAborted()
    return await decide(ports.host, attempt, report)
  } catch (error) {
    return failure(error)
  }
}

export function failure(error: unknown): Ending {
  const why = messageOf(error).slice(0, MAX_SUMMARY_LENGTH)
  return { outcome: { to: 'failed' }, summary: why, why }
}
