import { expect } from 'vitest'
import { z } from 'zod'
import { test } from '../support/test.ts'
import { formatHistory, playSequence } from './driver.ts'
import { generateSteps } from './generator/generator.ts'

const Count = z.coerce.number().int().positive()
const settings = z
  .object({
    FLOCK_MODEL_SEED: Count.default(6),
    FLOCK_MODEL_SEED_COUNT: Count.default(1),
    FLOCK_MODEL_STEPS: Count.default(130),
    FLOCK_MODEL_VERBOSE: z.stringbool().default(false),
  })
  .parse(process.env)
const stepCount = settings.FLOCK_MODEL_STEPS
/** It only ends a hung test. */
const STEP_TIMEOUT_MS = 10_000

for (let index = 0; index < settings.FLOCK_MODEL_SEED_COUNT; index++) {
  const seed = settings.FLOCK_MODEL_SEED + index
  test(
    `invariants 1, 2 and 4 hold after each of ${stepCount} steps from seed ${seed}`,
    { timeout: 60_000 + stepCount * STEP_TIMEOUT_MS },
    async ({ box }) => {
      const { history, verdictCounts } = await playSequence(box, `Seed ${seed}`, (world) =>
        generateSteps(seed, world).take(stepCount),
      )
      const countOutcomes = (type: string, result: string) =>
        history.filter(
          ({ step, outcome }) => step.type === type && [outcome?.status, outcome?.detail].includes(result),
        ).length
      const coverage = {
        landings: countOutcomes('approve', 'committed'),
        merges: countOutcomes('merge', 'merged'),
        refusedMerges: countOutcomes('merge', 'refused'),
        passingTrees: verdictCounts.passed,
        failingTrees: verdictCounts.failed,
      }
      if (settings.FLOCK_MODEL_VERBOSE)
        console.log(`${formatHistory(history)}\nSeed ${seed}: ${JSON.stringify(coverage)}`)
      // A host that refused everything would keep every invariant. Only the default sequence is known to reach all.
      if (process.env.FLOCK_MODEL_SEED || process.env.FLOCK_MODEL_STEPS || index > 0) return
      for (const [name, count] of Object.entries(coverage)) expect(count, name).toBeGreaterThan(0)
    },
  )
}
