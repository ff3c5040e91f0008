import { statSync } from 'node:fs'
import { join } from 'node:path'
import { vi } from 'vitest'
import { isSettled, type Claim } from '../../core/api/claims.ts'
import { getTaskId, type Task, type World } from './world.ts'

/** The timeout only ends a hung sequence. */
const POLL_OPTIONS = { timeout: 60_000, interval: 20 }

/** Polls until `condition` gives a truthy value, and returns that. */
export async function waitUntil<T>(description: string, condition: () => T | Promise<T>) {
  return vi.waitUntil(condition, POLL_OPTIONS).catch((cause: unknown) => {
    throw new Error(`Failed while waiting until ${description}: ${cause}`, { cause })
  })
}

/** Waits for all that a step has set off in the host, so that a seed always gives the same sequence. */
export async function waitForQuiescence(world: World): Promise<Claim[]> {
  const { call, tasks } = world
  await waitUntil('every prompt is delivered', async () => (await call('prompt.list', {})).length === 0)
  await waitUntil('every agent is idle', () => areAgentsIdle(world))
  const claims = await waitUntil('every claim is checked', async () => {
    const listed = await call('claim.list', {})
    return listed.every(isAtRest) && listed
  })
  for (const claim of claims) {
    const task = tasks.get(claim.task)
    if (!task || task.isAccepted || claim.state !== 'committed') continue
    task.isAccepted = true
    if (task.kind === 'command') await waitForRemoval(world, task)
  }
  return claims
}

function isAtRest(claim: Claim): boolean {
  const checks = claim.checks.filter(({ version }) => version === claim.version)
  const isChecked = checks.length > 0 && checks.every(({ state }) => state !== 'running')
  return isSettled(claim) || (isChecked && !claim.revising && claim.landing?.state !== 'landing')
}

async function areAgentsIdle({ box, call, tasks }: World): Promise<boolean> {
  const panes = await call('pane.list', {})
  return tasks.values().every(({ kind, isRunning, run, name, pane: id }) => {
    const pane = panes.find((candidate) => candidate.id === id)
    if (kind !== 'agent' || isRunning || !pane || pane.state === 'exited') return true
    const turnCount = statSync(join(box.root, 'home', `${run.id}-${name}.turns`)).size
    return pane.state === 'idle' && pane.status?.turn?.count === turnCount
  })
}

/** The worktree of an accepted command is removed in the background, unless it is in mid-rebase. */
async function waitForRemoval({ call, project }: World, task: Task): Promise<void> {
  const { worktree } = task
  // This changes nothing in a worktree that exists, and queues behind the attempt to remove it.
  if (task.isRebasing) return void (await call('worktree.restore', { task: getTaskId(task) }))
  await waitUntil(
    `${worktree.directory} is removed`,
    () => !project.runGit(['worktree', 'list']).includes(`${worktree.directory} `),
  )
}
