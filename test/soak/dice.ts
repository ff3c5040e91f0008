import { setTimeout as delay } from 'node:timers/promises'
import { uniformInt } from 'pure-rand/distribution/uniformInt'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'

/** Seeded choices. Each actor has a `lane` of its own, so that its choices do not depend on the others' speed. */
export class Dice {
  readonly #generator

  constructor(seed: number, lane: number) {
    this.#generator = xoroshiro128plus(seed)
    for (let jumps = 0; jumps <= lane; jumps++) this.#generator.jump()
  }

  between(least: number, most: number): number {
    return uniformInt(this.#generator, least, most)
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1
  }

  pause(least: number, most: number): Promise<void> {
    return delay(this.between(least, most))
  }

  shuffled<T>(items: T[]): T[] {
    const left = [...items]
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0])
  }
}
