import { setImmediate as drained } from 'node:timers/promises'
import { readFlock } from '../../../core/engine/flock-definition.ts'
import { FlockEngine } from '../../../core/engine/flock-engine.ts'
import { memoryJournal } from '../../../core/engine/memory-journal.ts'
import { taskRows } from '../../../core/engine/rows.ts'
import { Substrate } from '../../../core/engine/substrate.ts'

/** A clock that moves only when a test moves it. */
class VirtualClock {
  time = 0
  #timers = new Set<{ at: number; callback: () => void }>()

  now = () => this.time

  after = (ms: number, callback: () => void) => {
    const timer = { at: this.time + ms, callback }
    this.#timers.add(timer)
    return () => void this.#timers.delete(timer)
  }

  get timers() {
    return this.#timers.size
  }

  /** Fires every timer up to a time, or until there is none, and calls `look` whenever all is at rest. */
  async advance(ms = Infinity, look = () => {}) {
    const end = this.time + ms
    for (;;) {
      await drained()
      look()
      const [next] = [...this.#timers].sort((a, b) => a.at - b.at)
      if (!next || next.at > end) break
      this.#timers.delete(next)
      this.time = Math.max(this.time, next.at)
      next.callback()
    }
    if (end < Infinity) this.time = end
  }
}

export const exit = (exit_code: number) => ({ outcome: 'exited', exit_code, output: '' })

/** The real engine on a virtual clock. `work` gives how long an attempt takes and what comes of it. */
export function virtualEngine(
  goal,
  work = (_task, _work): [number, object] => [1000, exit(0)],
  plugins = {},
) {
  const clock = new VirtualClock()
  const journal = memoryJournal(clock)
  const deposits = []
  const substrate = new Substrate(clock, () => deposits)
  substrate.deposited.on((made) => deposits.push(...made))
  const started = new Map<string, Promise<object>>()
  const host = {
    spawn(given, { task }) {
      const key = `${task.descriptor.name}#${task.attempt}`
      if (!started.has(key)) {
        const [ms, observation] = work(task, given)
        started.set(key, new Promise((resolve) => clock.after(ms, () => resolve(observation))))
      }
      return started.get(key)
    },
    propose: async ({ task }) => `claim of ${task.id}`,
  }
  const options = {
    host,
    clock,
    journal,
    substrate,
    plugins,
    newRunId: () => 'r',
  } as any
  const world = {
    clock,
    journal,
    engine: new FlockEngine(options),
    /** Each attempt that was started, in order. */
    started: () => [...started.keys()],
    row: (name: string) => taskRows(world.engine.moment(), run).find((row) => row.name === name),
    task: (name: string) => run.tasks.get(name),
    restart() {
      world.engine.close()
      world.engine = new FlockEngine(options)
      world.engine.recover()
    },
  }
  const run = world.engine.start(
    { id: 'r', name: 'r', workspace: '.', file: null, contest: false },
    readFlock(goal),
  )
  return Object.assign(world, { run })
}
