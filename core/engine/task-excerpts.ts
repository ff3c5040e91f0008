import { resolveExcerpt, type ReadExcerpt } from '../api/excerpts.ts'
import type { Slot } from '../api/slots.ts'
import type { Observation } from '../plugins/plugin.ts'
import { LAST_OBSERVATION } from './blackboard.ts'
import type { EngineEvent, ExcerptIds, Run, Task } from './engine-state.ts'

// The state holds a fallback for each text that quotes output. These functions give the text itself.

export const readWhy = (task: Task, read: ReadExcerpt) => resolveExcerpt(read, task.excerpts.why, task.why)

export const readSummary = (task: Task, read: ReadExcerpt) =>
  resolveExcerpt(read, task.excerpts.summary, task.summary)

export const readFeedback = (task: Task, read: ReadExcerpt) =>
  resolveExcerpt(read, task.excerpts.feedback, task.feedback)

export function restoreObservation(stored: Observation, ids: ExcerptIds, read: ReadExcerpt): Observation {
  const { output, failure } = stored
  return {
    ...stored,
    output: resolveExcerpt(read, ids.output, output),
    ...(failure && { failure: { ...failure, cause: resolveExcerpt(read, ids.cause, failure.cause) } }),
  }
}

export function restoreSlot(slot: Slot, run: Run | undefined, read: ReadExcerpt): Slot {
  if (slot.name !== LAST_OBSERVATION || !run?.observation_excerpts) return slot
  const value = restoreObservation(slot.value as unknown as Observation, run.observation_excerpts, read)
  return { ...slot, value: value as unknown as Slot['value'] }
}

export function readSlots(run: Run, read: ReadExcerpt): Slot[] {
  return Array.from(run.blackboard.values(), (slot) => restoreSlot(slot, run, read))
}

/** An event as it was before its excerpts were taken out. */
export function restoreEngineEvent(event: EngineEvent, read: ReadExcerpt): EngineEvent {
  if (!('excerpts' in event) || !event.excerpts) return event
  const ids = event.excerpts
  if (event.type === 'task.observed')
    return { ...event, observation: restoreObservation(event.observation, ids, read) }
  if (event.type === 'task.retried')
    return { ...event, feedback: resolveExcerpt(read, ids.feedback, event.feedback) }
  const { outcome, why } = event
  return {
    ...event,
    why: resolveExcerpt(read, ids.why, why),
    outcome:
      outcome.to === 'pending'
        ? { ...outcome, feedback: resolveExcerpt(read, ids.feedback, outcome.feedback) }
        : outcome,
    ...(event.type === 'task.reported' && { summary: resolveExcerpt(read, ids.summary, event.summary) }),
  }
}
