import { uniformInt } from 'pure-rand/distribution/uniformInt'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'

export class Random {
  readonly #generator

  constructor(seed: number) {
    this.#generator = xoroshiro128plus(seed)
    // Consecutive seeds would otherwise start with similar values.
    this.#generator.jump()
  }

  /** Both bounds are inclusive. */
  drawInteger(min: number, max: number): number {
    return uniformInt(this.#generator, min, max)
  }

  drawBoolean(probability = 0.5): boolean {
    return this.drawInteger(0, 999) < probability * 1000
  }

  pick<const T>(items: readonly T[]): T {
    return items[this.drawInteger(0, items.length - 1)]!
  }

  shuffle<T>(items: readonly T[]): T[] {
    const remaining = [...items]
    return items.flatMap(() => remaining.splice(this.drawInteger(0, remaining.length - 1), 1))
  }
}
