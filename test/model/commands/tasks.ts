import { rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'smol-toml'
import { isSettled } from '../../../core/api/claims.ts'
import { Checkout } from '../checkout.ts'
import { AGENT_NAME, CHECK_COMMAND } from '../project.ts'
import { waitUntil } from '../quiescence.ts'
import { DONE, SKIPPED, type Edit, type Outcome, type TaskAction, type TaskStep } from '../steps.ts'
import { getLatestClaim, getTaskId, type Task, type World } from '../world.ts'
import { applyEdit } from './edits.ts'
import { performAction } from './task-actions.ts'

/** Both kinds wait for Enter, while the driver makes their edits. One attempt, so that Flock retries nothing. */
const DEFINITIONS = {
  agent: { agent: AGENT_NAME, prompt: 'Work', attempts: 1 },
  command: { run: 'read -r line', worktree: true },
}
/** Longer than the 2 s for which Flock debounces a worktree's changes. */
const RESAVE_INTERVAL_MS = 5000

export async function executeTaskStep(world: World, step: TaskStep): Promise<Outcome> {
  if (step.type === 'startRun') return startRun(world, step)
  const task = world.tasks.get(step.task)!
  if (step.type === 'waitForVersion') return waitForVersion(world, task)
  if (task.worktree.exists === (step.type === 'undoArchive')) return SKIPPED
  switch (step.type) {
    case 'work':
      return performWork(world, task, step.actions)
    case 'handEdit':
      return editByHand(world, task, step.edit)
    case 'archive':
      await world.call('worktree.archive', { task: getTaskId(task) })
      task.isRunning = false
      return DONE
    case 'undoArchive':
      await world.call('worktree.restore', { task: getTaskId(task) })
      return DONE
  }
}

async function startRun(world: World, { run: name, base, tasks }: TaskStep & { type: 'startRun' }) {
  const { box, call, oracle } = world
  const definitions = Object.entries(tasks).map(([task, kind]) => [task, DEFINITIONS[kind]])
  // Removed again, so that it is no change of the developer's.
  const file = join(box.project, 'flock.toml')
  box.write({
    'flock.toml': stringify({ flock: { base, check: CHECK_COMMAND }, task: Object.fromEntries(definitions) }),
  })
  const { id, branch } = await call('run.start', { file, env: box.env }).finally(() => rmSync(file))
  const run = { name, id, base }
  world.runs.set(name, run)
  oracle.branches.recordRun(name, branch!, base)
  for (const [taskName, kind] of Object.entries(tasks)) {
    const { pane, folder } = await waitUntil(`${taskName} has a pane`, async () =>
      (await call('task.list', { run: id, all: true })).find((row) => row.name === taskName && row.pane),
    )
    if (kind === 'agent') await call('pane.wait', { pane: pane!, until: ['working'] })
    const worktree = new Checkout(folder!, box.env)
    const flags = { isRunning: true, isAccepted: false, isRebasing: false }
    world.tasks.set(taskName, { name: taskName, run, kind, pane: pane!, worktree, ...flags })
    oracle.recordTask(taskName, name, kind, worktree)
  }
  return DONE
}

async function performWork(world: World, task: Task, actions: TaskAction[]): Promise<Outcome> {
  const { call, oracle } = world
  // The note gives every turn something to claim.
  for (const action of [...actions, 'addNote' as const]) performAction(oracle, task.worktree, action)
  task.isRebasing = task.worktree.getOperation() === 'rebase'
  oracle.recordTaskEdit(task.name)
  if (!task.isRunning) {
    await call('claim.propose', { summary: `Work on ${task.name}`, folder: task.worktree.directory })
    return DONE
  }
  task.isRunning = false
  await call('pane.send', { pane: task.pane, text: '\r' })
  await waitUntil(`${task.name} has a claim`, async () => {
    const rows = await call('task.list', { run: task.run.id, all: true })
    return rows.some(({ name, claim }) => name === task.name && claim)
  })
  return DONE
}

async function editByHand(world: World, task: Task, edit: Edit): Promise<Outcome> {
  const claim = await getLatestClaim(world, task)
  const changes = applyEdit(world.oracle, task.worktree, edit)
  const claimable = Object.entries(changes).filter(([path]) => !path.startsWith('local/'))
  world.oracle.recordHandEdit(task.name, Object.fromEntries(claimable))
  if (claim && claimable.length > 0) task.editedVersion = claim.version
  return DONE
}

async function waitForVersion(world: World, task: Task): Promise<Outcome> {
  const { editedVersion, worktree } = task
  if (editedVersion === undefined) return SKIPPED
  task.editedVersion = undefined
  // Flock starts its watch in the background, so the watch can miss an edit just after Undo.
  const resave = () =>
    worktree.exists && utimesSync(join(worktree.directory, 'check.sh'), new Date(), new Date())
  using _timer = setInterval(resave, RESAVE_INTERVAL_MS)
  await waitUntil(`the claim of ${task.name} has its hand edit`, async () => {
    const claim = (await getLatestClaim(world, task))!
    return isSettled(claim) || claim.version > editedVersion
  })
  return DONE
}
