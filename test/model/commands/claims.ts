import { DONE, SKIPPED, type ClaimStep, type Outcome } from '../steps.ts'
import { getLatestClaim, type World } from '../world.ts'

/** Decides on a task's latest claim whatever its state, since refusing is Flock's job. */
export async function executeClaimStep(world: World, { type, task: name }: ClaimStep): Promise<Outcome> {
  const { approvals } = world.oracle
  const claim = await getLatestClaim(world, world.tasks.get(name)!)
  if (!claim) return SKIPPED
  const { id, base, digest } = claim
  if (type === 'approve') approvals.recordApproval(name, { id, base, digest })
  const { state } = await world.call(`claim.${type}`, { claim: id, digest })
  if (type !== 'approve') approvals.recordDecision(name, id, type)
  return { ...DONE, detail: state }
}
