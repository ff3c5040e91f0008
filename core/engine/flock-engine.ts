import type { z } from 'zod'
import type { Clock } from '../api/clock.ts'
import { readNoExcerpt, type ReadExcerpt } from '../api/excerpts.ts'
import { Observed, type Deposit } from '../api/field.ts'
import type { FlockDefinition } from '../api/flock.ts'
import type { Projection } from '../api/reducer.ts'
import { Refusal } from '../api/refusal.ts'
import type { RunRow, TaskRow } from '../api/runs.ts'
import { agentPlugin } from '../plugins/agent.ts'
import { commandPlugin } from '../plugins/command.ts'
import type { Plugin, PluginContext } from '../plugins/plugin.ts'
import { failure, fromPlugin, runAttempt, type Ending } from './attempt.ts'
import { checkWrite, unknownSlot, type Json } from './blackboard.ts'
import { alignment, coordinate } from './boids.ts'
import {
  inFlight,
  known,
  runOf,
  type EngineEvent,
  type EngineState,
  type Outcome,
  type Run,
  type RunDescriptor,
  type Task,
} from './engine-state.ts'
import { readFlock, type Flock } from './flock-definition.ts'
import { checkTasks } from './flock-rules.ts'
import { perceive, taskData } from './perception.ts'
import { heldUntil, PressureScheduler } from './pressure-scheduler.ts'
import type { Attempt, RunHost } from './run-host.ts'
import { taskRows, type Moment } from './rows.ts'
import { isFinished, runStanding } from './run-standing.ts'
import type { Substrate } from './substrate.ts'
import type { TaskDescriptor } from './task-descriptor.ts'
import { readSlots, restoreSlot } from './task-excerpts.ts'

/** Timers stand still while the machine sleeps, so a wait for a time of day looks at the clock this often. */
const RECHECK_MS = 30_000

/** What a flock file holds, as an object. */
export type Goal = z.input<typeof FlockDefinition>

export type GoalResult = Pick<RunRow, 'id' | 'state' | 'outcome' | 'why'> & {
  tasks: TaskRow[]
  slots: Record<string, Json>
}

export interface EngineOptions {
  host: RunHost
  clock: Clock
  journal: Projection<EngineState, EngineEvent>
  substrate: Substrate
  newRunId(): string
  /** Needed if `journal` moves pane output into excerpts. */
  readExcerpt?: ReadExcerpt
  /** More plugins, by the name that a task's `plugin` gives. */
  plugins?: Record<string, Plugin>
}

/** Wakes tasks on pressure and takes each through its plugin. All that it knows is in its journal. */
export class FlockEngine {
  readonly #options: EngineOptions
  readonly #readExcerpt: ReadExcerpt
  readonly #plugins: Map<string, Plugin>
  readonly #attempts = new Map<Task, AbortController>()
  readonly #stopListening: (() => void)[]
  #cancelTimer: (() => void) | undefined
  #tickDue = false
  #closed = false

  constructor(options: EngineOptions) {
    this.#options = options
    this.#readExcerpt = options.readExcerpt ?? readNoExcerpt
    this.#plugins = new Map(
      Object.entries({ command: commandPlugin, agent: agentPlugin, ...options.plugins }),
    )
    const wake = () => this.#wake()
    this.#stopListening = [options.journal.on(wake), options.substrate.deposited.on(wake)]
  }

  get state(): EngineState {
    return this.#options.journal.state
  }

  /** Takes up the attempts that were in flight when the journal was last written. */
  recover(): void {
    for (const run of this.state.runs.values()) {
      for (const task of [...run.by_state.running].filter(inFlight)) void this.#attempt(run, task)
    }
    this.#wake()
  }

  close(): void {
    this.#closed = true
    this.#cancelTimer?.()
    for (const stop of this.#stopListening) stop()
    for (const attempt of this.#attempts.values()) attempt.abort()
  }

  /** Runs a goal until every task is accepted, the rest never can be, or a budget is spent. */
  async runGoal(goal: Goal, workspace = '.'): Promise<GoalResult> {
    const id = this.#options.newRunId()
    const run = await this.ended(
      this.start({ id, name: id, workspace, file: null, contest: false }, readFlock(goal)),
    )
    const slots = Object.fromEntries(
      readSlots(run, this.#readExcerpt).map(({ name, value }) => [name, value]),
    )
    return { id, ...runStanding(run, this.#readExcerpt), tasks: taskRows(this.moment(), run), slots }
  }

  moment(): Moment {
    const { clock, substrate } = this.#options
    return {
      state: this.state,
      now: clock.now(),
      field: (halfLife) => substrate.field(halfLife),
      readExcerpt: this.#readExcerpt,
    }
  }

  /** `also` is journalled in the same transaction, before anything can be dispatched. */
  start(
    described: Omit<RunDescriptor, 'settings'>,
    { settings, tasks, slots }: Flock,
    also: EngineEvent[] = [],
  ): Run {
    const run = described.id
    this.record(
      { type: 'run.started', run: { ...described, settings } },
      ...Object.entries(slots).map(
        ([name, schema]) => ({ type: 'slot.declared', run, name, schema }) as const,
      ),
      ...tasks.map((descriptor) => ({ type: 'task.added', run, descriptor }) as const),
      ...also,
    )
    this.#options.substrate.field(settings.half_life)
    return known(this.state.runs, run)
  }

  ended(run: Run, signal?: AbortSignal): Promise<Run> {
    return new Promise((resolve, reject) => {
      const look = () => {
        if (!run.paused?.by_budget && !isFinished(run)) return
        stop()
        resolve(run)
      }
      const stop = this.#options.journal.on(({ type }) => {
        if (['run.paused', 'task.reported', 'task.settled'].includes(type)) look()
      })
      signal?.addEventListener('abort', () => {
        stop()
        reject(signal.reason)
      })
      look()
    })
  }

  add(run: Run, descriptor: TaskDescriptor): Task {
    this.record(...this.#additions(run, [descriptor]))
    return known(run.tasks, descriptor.name)
  }

  /** Moves a task from outside its attempts: by the developer's word, or by what became of its claim. */
  settle(task: Task, outcome: Outcome, why: string): void {
    this.settleAll(runOf(this.state, task), [task], outcome, why)
  }

  /** The same for some tasks of one run, in one transaction. */
  settleAll(run: Run, tasks: Task[], outcome: Outcome, why: string): void {
    for (const task of tasks) {
      this.#attempts.get(task)?.abort()
      this.#attempts.delete(task)
      if (outcome.to === 'accepted') this.#options.substrate.deposit(coordinate(run, task))
    }
    this.record(...tasks.map(({ id }) => ({ type: 'task.settled', task: id, outcome, why }) as const))
    this.#align(run)
  }

  /** Notes the files that a task has changed, which link it to its neighbours. */
  touch(task: Task, files: string[]): void {
    if (files.join('\0') === task.touched.join('\0')) return
    this.record({ type: 'task.touched', task: task.id, files })
    this.#align(runOf(this.state, task))
  }

  setSlot(run: Run | undefined, name: string, value: unknown, writer: Task | undefined, ifVersion?: number) {
    const { blackboard } = run ?? this.state
    const stored = checkWrite(blackboard, name, value, ifVersion)
    this.record({ type: 'slot.set', run: run?.id ?? null, name, value: stored, writer: writer?.id ?? null })
    return known(blackboard, name)
  }

  /** A run also reads the slots that belong to none. */
  getSlot(run: Run | undefined, name: string) {
    const slot = run?.blackboard.get(name) ?? this.state.blackboard.get(name)
    if (!slot) throw unknownSlot((run ?? this.state).blackboard, name)
    return restoreSlot(slot, run, this.#readExcerpt)
  }

  record(...events: EngineEvent[]): void {
    this.#options.journal.record(...events)
  }

  #align(run: Run): void {
    for (const notice of alignment(run)) this.record({ type: 'task.notified', ...notice })
  }

  #additions(run: Run, descriptors: TaskDescriptor[]): EngineEvent[] {
    checkTasks(
      run.settings,
      descriptors,
      Array.from(run.tasks.values(), ({ descriptor }) => descriptor),
    )
    return descriptors.map((descriptor) => ({ type: 'task.added', run: run.id, descriptor }))
  }

  /** Decay only ever lowers a pressure, so there is work only after an event or a deposit. */
  #wake(): void {
    if (this.#tickDue) return
    this.#tickDue = true
    void Promise.resolve().then(() => {
      this.#tickDue = false
      if (!this.#closed) this.#tick()
    })
  }

  #tick(): void {
    const { clock, substrate } = this.#options
    const now = clock.now()
    let next = Infinity
    const wakeAt = (time: number) => (next = time > now ? Math.min(next, time) : next)
    for (const run of this.state.waiting) {
      if (run.paused || isFinished(run)) continue
      const outOfTime = run.budget.since + (run.settings.time_budget ?? Infinity)
      if (now >= outOfTime) {
        this.record({ type: 'run.paused', run: run.id, why: 'its time budget is spent', by_budget: true })
        continue
      }
      const scheduler = new PressureScheduler(this.state, run, substrate.field(run.settings.half_life), now)
      for (const { task, pressure, boost } of scheduler.dispatchReady()) {
        this.record({ type: 'task.dispatched', task: task.id, attempt: task.attempt + 1, pressure, boost })
        void this.#attempt(run, task)
      }
      for (const task of run.by_state.pending) wakeAt(heldUntil(this.state, task))
      wakeAt(outOfTime)
    }
    this.#cancelTimer?.()
    this.#cancelTimer =
      next < Infinity ? clock.after(Math.min(next - now, RECHECK_MS), () => this.#wake()) : undefined
  }

  async #attempt(run: Run, task: Task): Promise<void> {
    const { host, substrate } = this.#options
    const controller = new AbortController()
    this.#attempts.set(task, controller)
    const attempt: Attempt = {
      run,
      task,
      data: taskData(run, task, this.#readExcerpt),
      signal: controller.signal,
    }
    const ending = await runAttempt(attempt, {
      host,
      readExcerpt: this.#readExcerpt,
      plugin: async () => {
        const { plugin: name } = task.descriptor
        const plugin = this.#plugins.get(name) ?? (await host.loadPlugin?.(name, attempt))
        if (!plugin) throw new Refusal(`there is no plugin "${name}"`)
        return plugin
      },
      context: () => this.#context(attempt),
      declare: ({ slots = {} }) => {
        for (const [name, schema] of Object.entries(slots)) {
          if (!run.blackboard.get(name)?.schema)
            this.record({ type: 'slot.declared', run: run.id, name, schema })
        }
      },
      observed: (observation, { primary_zone }) => {
        this.record({ type: 'task.observed', task: task.id, attempt: task.attempt, observation })
        this.deposit(observation.pheromone_deposits)
        substrate.deposit([
          { zone: primary_zone, signal: 'coordination', amount: 1 },
          ...coordinate(run, task),
        ])
      },
    })
    if (controller.signal.aborted) return
    this.#attempts.delete(task)
    controller.abort()
    this.#report(run, task, ending)
  }

  #report(run: Run, task: Task, { delegates, ...ending }: Ending): void {
    let added: EngineEvent[] = []
    try {
      if (delegates) added = this.#additions(run, delegates)
    } catch (error) {
      ending = failure(error)
    }
    this.record(...added, { type: 'task.reported', task: task.id, attempt: task.attempt, ...ending })
  }

  /** Adds to the field, as `flk observe` does. */
  deposit(unchecked: Deposit[] | undefined): void {
    const deposits = fromPlugin('deposit', Observed.shape.pheromone_deposits, unchecked) ?? []
    this.#options.substrate.admit(deposits)
    this.#options.substrate.deposit(deposits)
  }

  #context({ run, task, data, signal }: Attempt): PluginContext {
    const { substrate, clock } = this.#options
    return {
      task: task.descriptor,
      attempt: task.attempt,
      data,
      now: clock.now(),
      blackboardGet: async (name) => {
        const { value, version } = this.getSlot(run, name)
        return { value: structuredClone(value), version }
      },
      blackboardSet: async (name, value, ifVersion) => {
        signal.throwIfAborted()
        return this.setSlot(run, name, value, task, ifVersion).version
      },
      deposit: async (deposits) => {
        signal.throwIfAborted()
        this.deposit(deposits)
      },
      perceive: async () => perceive(this.state, task, substrate.field(run.settings.half_life), clock.now()),
    }
  }
}
