import { Refusal } from '../../../core/api/refusal.ts'
import { Disconnected } from '../../../core/api/rpc.ts'
import { isDeveloperStep, type Outcome, type Step } from '../steps.ts'
import type { World } from '../world.ts'
import { executeClaimStep } from './claims.ts'
import { executeDeliveryStep } from './delivery.ts'
import { executeDeveloperStep } from './developer.ts'
import { executeTaskStep } from './tasks.ts'

/** A refusal is an outcome. Any other error of the host's fails the sequence. */
export async function executeStep(world: World, step: Step): Promise<Outcome> {
  try {
    return await dispatchStep(world, step)
  } catch (error) {
    if (!(error instanceof Refusal) || error instanceof Disconnected || step.type === 'startRun') throw error
    return { status: 'refused', detail: error.message }
  }
}

function dispatchStep(world: World, step: Step): Outcome | Promise<Outcome> {
  if (isDeveloperStep(step)) return executeDeveloperStep(world, step)
  switch (step.type) {
    case 'approve':
    case 'freeze':
    case 'unfreeze':
    case 'reject':
      return executeClaimStep(world, step)
    case 'update':
    case 'preview':
    case 'merge':
      return executeDeliveryStep(world, step)
    default:
      return executeTaskStep(world, step)
  }
}
