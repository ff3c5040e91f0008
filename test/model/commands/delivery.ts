import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DONE, SKIPPED, type DeliveryStep, type Outcome } from '../steps.ts'
import type { Run, World } from '../world.ts'

export async function executeDeliveryStep(world: World, step: DeliveryStep): Promise<Outcome> {
  const { call, oracle } = world
  const run = world.runs.get(step.run)!
  switch (step.type) {
    case 'update':
      return { ...DONE, detail: (await call('branch.update', { run: run.id, from: step.from })).outcome }
    case 'preview':
      run.preview = await call('diff.run', { run: run.id, into: step.into })
      oracle.branches.recordPreview(run.name, step.into ?? run.base, run.preview.to)
      return DONE
    case 'merge':
      return mergeRun(world, run, step)
  }
}

async function mergeRun({ call, project }: World, run: Run, step: DeliveryStep & { type: 'merge' }) {
  const preview = step.isPreviewed ? run.preview : undefined
  if (step.isPreviewed && !preview) return SKIPPED
  const branch = preview?.target?.branch ?? step.into ?? run.base
  const lockFile = join(project.directory, '.git/refs/heads', `${branch}.lock`)
  if (step.isLocked) writeFileSync(lockFile, '')
  try {
    const request = preview ? { tip: preview.tip, target: preview.target! } : { into: step.into }
    const { already } = await call('branch.merge', { run: run.id, ...request })
    return { ...DONE, detail: already ? 'already merged' : 'merged' }
  } finally {
    // This throws if Flock has removed a lock that is not its own.
    if (step.isLocked) rmSync(lockFile)
  }
}
