import type { Deposit } from '../api/field.ts'

/** A volatile signal weaker than this reads zero. */
const EPSILON = 0.01

/** The zone that the activity of every pane adds up in. */
export const HERDR = 'herdr'

/** Signals that the engine alone derives, from what has really happened to a task. */
export const RESERVED_SIGNALS = ['completion', 'accepted']

/** Activity saturates at 1. The ceiling on the rest bounds how long any signal takes to fade. */
const ceiling = (signal: string) => (signal === 'activity' ? 1 : 100)

/** After this many half-lives, the strongest signal has left no trace that matters. */
export const HALF_LIVES_TO_FADE = 20

export interface Trace {
  strength: number
  at: number
}

function faded({ strength, at }: Trace, now: number, halfLife: number): number {
  // A clock that was set back must not make a signal grow.
  return strength * 0.5 ** (Math.max(0, now - at) / halfLife)
}

export function decayed(trace: Trace, now: number, halfLife: number): number {
  const left = faded(trace, now, halfLife)
  return left < EPSILON ? 0 : left
}

/** Zone → signal → strength. Decay is worked out on reading, so nothing ticks. */
export class PheromoneField {
  readonly halfLife: number
  readonly #zones = new Map<string, Map<string, Trace>>()
  #size = 0

  constructor(halfLife: number) {
    this.halfLife = halfLife
  }

  /** How many signals it holds, faded ones included until `sweep`. */
  get size(): number {
    return this.#size
  }

  deposit({ zone, signal, amount }: Deposit, now: number): void {
    const signals = this.#zones.get(zone) ?? new Map<string, Trace>()
    const trace = signals.get(signal)
    if (!trace) this.#size += 1
    const strength = Math.min(ceiling(signal), (trace ? faded(trace, now, this.halfLife) : 0) + amount)
    this.#zones.set(zone, signals.set(signal, { strength, at: now }))
  }

  holds({ zone, signal }: Deposit): boolean {
    return this.#zones.get(zone)?.has(signal) ?? false
  }

  read(zone: string, signal: string, now: number): number {
    const trace = this.#zones.get(zone)?.get(signal)
    return trace ? decayed(trace, now, this.halfLife) : 0
  }

  /** Forgets the signals that have faded, and gives the others. */
  sweep(now: number): Deposit[] {
    const alive: Deposit[] = []
    this.#size = 0
    for (const [zone, signals] of this.#zones) {
      for (const [signal, trace] of signals) {
        const amount = faded(trace, now, this.halfLife)
        if (amount >= EPSILON) alive.push({ zone, signal, amount })
        // Small deposits may still add up to something that reads.
        else if (amount < EPSILON / 100) signals.delete(signal)
      }
      this.#size += signals.size
      if (signals.size === 0) this.#zones.delete(zone)
    }
    return alive
  }
}
