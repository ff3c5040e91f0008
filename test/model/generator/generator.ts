import type { Step } from '../steps.ts'
import type { World } from '../world.ts'
import { Choices } from './choices.ts'
import { Random } from './random.ts'
import { SCENARIOS, type Script } from './scenarios.ts'

const CONCURRENT_SCENARIO_COUNT = 2
/** Each seed draws its share of single steps from these: few leave scenarios intact, and many find other states. */
const SINGLE_STEP_PROBABILITIES = [0.15, 0.3, 0.6]

/** An endless sequence: the scenarios in random order, interleaved with each other and with single random steps. */
export function* generateSteps(seed: number, world: World): Generator<Step> {
  const random = new Random(seed)
  const choices = new Choices(random, world)
  const singleStepProbability = random.pick(SINGLE_STEP_PROBABILITIES)
  const queue: typeof SCENARIOS = []
  const scripts = new Set<Script>()
  for (;;) {
    if (world.tasks.size > 0 && random.drawBoolean(singleStepProbability)) {
      yield* [choices.drawSteps()].flat()
      continue
    }
    while (scripts.size < CONCURRENT_SCENARIO_COUNT) {
      if (queue.length === 0) queue.push(...random.shuffle(SCENARIOS))
      scripts.add(queue.pop()!(choices))
    }
    const script = random.pick([...scripts])
    const { done, value } = script.next()
    if (done) scripts.delete(script)
    else yield* [value].flat()
  }
}
