import type { Signal } from '../../api/flock.ts'
import { MAX_DEPOSITS_PER_SECOND } from '../../api/limits.ts'
import { Refusal } from '../../api/refusal.ts'
import { engineReducer } from '../../engine/engine-reducer.ts'
import { runOf } from '../../engine/engine-state.ts'
import { HALF_LIVES_TO_FADE, PheromoneField, RESERVED_SIGNALS } from '../../engine/pheromone-field.ts'
import { readZones } from '../../engine/perception.ts'
import { fieldReading, tunedBy } from '../../engine/rows.ts'
import { DEFAULT_TUNING } from '../../engine/substrate.ts'
import type { RunContext } from '../runs/run-context.ts'
import type { DepositRate } from './deposit-rate.ts'
import { MAX_PANE_AMOUNT } from './pane-deposits.ts'

const keyOf = ({ zone, signal }: Signal) => JSON.stringify([zone, signal])

export function serveField(
  { kernel, engine, substrate, deposits: log, lookup, messages, moment }: RunContext,
  rate: DepositRate,
): void {
  kernel.router.serve({
    'field.read': ({ run }, { caller }) => {
      const own = lookup.taskOf(caller)
      return fieldReading(
        moment(),
        own ? runOf(engine.state, own) : run === undefined ? undefined : lookup.run(run),
        own,
      )
    },

    'field.observe': ({ observation }, { caller }) => {
      const most = caller.kind === 'pane' ? MAX_PANE_AMOUNT : Infinity
      const deposits = (observation.pheromone_deposits ?? []).map((one) => ({
        ...one,
        amount: Math.min(one.amount, most),
      }))
      if (caller.kind === 'pane') {
        // One with no deposits goes into the journal all the same.
        const cost = Math.max(1, deposits.length)
        if (cost > rate.room(caller.pane)) {
          throw new Refusal(
            `A pane makes at most ${MAX_DEPOSITS_PER_SECOND} deposits a second. Try again in one.`,
          )
        }
        rate.spend(caller.pane, cost)
      }
      substrate.admit(deposits)
      const { id } = messages.observe(caller, observation)
      substrate.deposit(deposits)
      log.flush()
      return { id, deposited: deposits.length }
    },

    'field.history': ({ signals, span_ms, samples, run, until: at }) => {
      const until = at ?? kernel.clock.now()
      const state = at === undefined ? engine.state : kernel.journal.stateAt(engineReducer, at)
      const { half_life } = (run === undefined ? tunedBy(state) : lookup.run(run))?.settings ?? DEFAULT_TUNING
      const times = Array.from(
        { length: samples },
        (_, index) => until - span_ms * (1 - index / (samples - 1)),
      )
      const wanted = new Set(signals.map(keyOf))
      const past = []
      for (const deposit of log.recall(until - span_ms - half_life * HALF_LIVES_TO_FADE, until)) {
        if (wanted.has(keyOf(deposit))) past.push(deposit)
      }
      past.reverse()
      const field = new PheromoneField(half_life)
      const series = signals.map((): number[] => [])
      for (const time of times) {
        for (let next = past.at(-1); next && next.at <= time; next = past.at(-1)) {
          field.deposit(next, next.at)
          past.pop()
        }
        signals.forEach(({ zone, signal }, index) => {
          const task = RESERVED_SIGNALS.includes(signal) ? state.tasks.get(zone) : undefined
          const since = (signal === 'accepted' ? task?.since : task?.completion?.at) ?? Infinity
          const derived =
            task && time >= since && readZones(state, field, time, [task], () => false)[zone]?.[signal]
          series[index]?.push(derived || field.read(zone, signal, time))
        })
      }
      return { times, series }
    },
  })
}
