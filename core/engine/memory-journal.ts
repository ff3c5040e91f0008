import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import type { Projection, Stamped } from '../api/reducer.ts'
import { engineReducer } from './engine-reducer.ts'
import type { EngineEvent, EngineState } from './engine-state.ts'

export type MemoryJournal = Projection<EngineState, EngineEvent> & { events: Stamped<EngineEvent>[] }

/** A journal for an engine that need not outlive its process: one in a library, or a replay. */
export function memoryJournal(clock: Pick<Clock, 'now'>, past: Stamped<EngineEvent>[] = []): MemoryJournal {
  const state = engineReducer.initial()
  const events: Stamped<EngineEvent>[] = []
  const recorded = new Emitter<Stamped<EngineEvent>>()
  const apply = (event: Stamped<EngineEvent>) => {
    events.push(event)
    engineReducer.apply(state, event)
  }
  past.forEach(apply)
  return {
    state,
    events,
    on: recorded.on,
    record(...added) {
      const stamped = added.map((event, index) => ({
        ...event,
        seq: events.length + index + 1,
        at: clock.now(),
      }))
      stamped.forEach(apply)
      for (const event of stamped) recorded.emit(event)
      return stamped
    },
  }
}
