import type { ReadExcerpt } from '../api/excerpts.ts'
import { keptApart } from './boids.ts'
import { inFlight, type EngineState, type Run, type Task } from './engine-state.ts'
import type { PheromoneField } from './pheromone-field.ts'
import { needsApproval } from './task-descriptor.ts'
import { boostNow, dependenciesOf, readSignal, unboosted, wakes } from './wake.ts'
import { describeFailure } from './run-standing.ts'
import { readWhy } from './task-excerpts.ts'

export interface Dispatch {
  task: Task
  pressure: number
  boost: number
}

const two = (value: number) => value.toFixed(2)

/** Decides, for one run at one moment, which pending tasks wake and why the others wait. It changes nothing. */
export class PressureScheduler {
  readonly #state: EngineState
  readonly #run: Run
  readonly #field: PheromoneField
  readonly #now: number
  readonly #boost: number
  readonly #running: Task[]
  /** Claims that land by themselves. A neighbour that waits the moment starts from their work. */
  readonly #landing: Task[]
  /** Claims, and stopped agents, that wait for the developer. */
  readonly #undecided: number

  constructor(state: EngineState, run: Run, field: PheromoneField, now: number) {
    this.#state = state
    this.#run = run
    this.#field = field
    this.#now = now
    this.#boost = boostNow(run.settings, field, now)
    this.#running = [...run.by_state.running].filter(inFlight)
    this.#landing = [...run.by_state.claimed].filter(
      (task) => !task.question && !needsApproval(task.descriptor, run),
    )
    this.#undecided = run.by_state.claimed.size + run.by_state.running.size - this.#running.length
  }

  /** The tasks to start now: highest pressure first, within the budgets. */
  dispatchReady(): Dispatch[] {
    const { settings, by_state, paused } = this.#run
    if (paused || this.#running.length >= settings.parallel) return []
    const ready: (Dispatch & { cohesion: number })[] = []
    for (const task of by_state.pending) {
      const { pressure, boost } = this.pressure(task)
      if (!wakes(pressure, settings)) continue
      ready.push({ task, pressure, boost, cohesion: this.#field.read(task.id, 'coordination', this.#now) })
    }
    ready.sort((a, b) => b.pressure - a.pressure || b.cohesion - a.cohesion || a.task.order - b.task.order)
    const running = [...this.#running]
    const batch: Dispatch[] = []
    for (const { task, pressure, boost } of ready) {
      if (running.length >= settings.parallel) break
      if (this.#obstacle(task, running)) continue
      running.push(task)
      batch.push({ task, pressure, boost })
    }
    return batch
  }

  pressure(task: Task): { pressure: number; boost: number } {
    const own = unboosted(this.#run, task, this.#field, this.#now)
    return own === undefined ? { pressure: 0, boost: 0 } : { pressure: own + this.#boost, boost: this.#boost }
  }

  whyWaiting(task: Task, read: ReadExcerpt): string {
    const { settings, paused, tasks } = this.#run
    const missing = dependenciesOf(task).filter(
      (one) => readSignal(this.#run, one, this.#field, this.#now) === 0,
    )
    const lost = missing.find(({ zone }) => ['failed', 'cancelled'].includes(tasks.get(zone)?.state ?? ''))
    const first = lost ?? missing[0]
    if (first) {
      const more = missing.length > 1 ? ` (and ${missing.length - 1} more)` : ''
      const source = tasks.get(first.zone)
      if (first.signal === 'accepted' && source)
        return `needs "${first.zone}"${more}, which ${describeTaskState(source, readWhy(source, read))}`
      if (first.signal === 'completion') return `waits for an attempt of "${first.zone}" to end${more}`
      return `waits for the signal "${first.signal}" in zone "${first.zone}"${more}`
    }
    if (paused) return `the run is paused: ${paused.why}`
    const { pressure } = this.pressure(task)
    if (!wakes(pressure, settings)) {
      return `pressure ${two(pressure)} is under the threshold ${two(settings.wake_threshold)}; pane activity raises it`
    }
    const full = this.#running.length >= settings.parallel
    return (
      this.#obstacle(task, this.#running) ??
      (full ? `waits for a free place: parallel is ${settings.parallel}` : 'about to start')
    )
  }

  #obstacle(task: Task, running: Task[]): string | undefined {
    const { agent, worktree } = task.descriptor
    const until = heldUntil(this.#state, task)
    if (until > this.#now) {
      const time = new Date(until).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })
      return agent ? `${agent} is rate-limited until ${time}` : `is to be tried again at ${time}`
    }
    // A task that comes back only takes its own place among the claims again.
    if (worktree && task.attempt === 0) {
      const coming = running.filter(({ descriptor }) => descriptor.worktree).length
      const { max_claims } = this.#run.settings
      if (this.#undecided + coming >= max_claims)
        return `waits for a claim to be decided: max_claims is ${max_claims}`
    }
    const other = running.find((one) => keptApart(task, one))
    if (other) return `is kept apart from "${other.descriptor.name}", which is running`
    const landing = task.attempt === 0 && this.#landing.find((one) => keptApart(task, one))
    return landing ? `is kept apart from "${landing.descriptor.name}", which is about to land` : undefined
  }
}

export function heldUntil({ limits }: EngineState, { not_before, descriptor }: Task): number {
  return Math.max(not_before, limits.get(descriptor.agent ?? '') ?? 0)
}

export function whyWoke({ woke, descriptor }: Task, { settings }: Run): string {
  if (!woke) return ''
  const { pressure, boost } = woke
  const threshold = `the threshold ${two(settings.wake_threshold)}`
  if (wakes(pressure - boost, settings)) return `woke at pressure ${two(pressure)}, over ${threshold}`
  const own = pressure - boost < descriptor.base_pressure - 1e-9 ? 'signal' : 'base'
  return `woken by pane activity: ${own} ${two(pressure - boost)} + boost ${two(boost)} reached ${threshold}`
}

function describeTaskState(task: Task, why: string): string {
  const { state, asked } = task
  switch (state) {
    case 'pending':
      return 'has not started'
    case 'running':
      return asked ? 'waits for you' : 'is running'
    case 'claimed':
      return `is ${why}`
    case 'accepted':
      return 'is held: its claim was contradicted after it landed'
    case 'failed':
      return describeFailure(task, why)
    case 'cancelled':
      return 'was cancelled'
  }
}
