import type { Claim } from '../../api/claims.ts'
import { TaskDefinition } from '../../api/flock.ts'
import { Refusal } from '../../api/refusal.ts'
import { inFlight, runOf, zoneOf, type Task } from '../../engine/engine-state.ts'
import { describeTask, MANUAL } from '../../engine/task-descriptor.ts'
import { gateOf } from '../../engine/task-gate.ts'
import { locate } from '../../git/repository.ts'
import type { Environment } from '../../panes/environment.ts'
import { isWithin, realFolder } from '../../store/folders.ts'
import type { Caller } from '../caller.ts'
import { Turns } from '../landing/turns.ts'
import { openBranch } from './preflight.ts'
import { settingsFor } from './preparations.ts'
import type { RunContext } from './run-context.ts'
import { nameFrom, newRunId } from './run-ids.ts'
import { proposeFor } from './task-claims.ts'

const unchanged = (root: string) => new Refusal(`There is nothing to claim: ${root} holds no change.`)

/** The task whose checkout this is. In the developer's own, one that has ended has no hold on it. */
function taskAt({ engine, checkouts }: RunContext, root: string): Task | undefined {
  return [...engine.state.tasks.values()].findLast(({ id, state, descriptor, placement }) => {
    if (!descriptor.worktree || !placement.folder || !isWithin(root, placement.folder)) return false
    if (!descriptor.folder) return checkouts.rootOf(id) === root
    const open = ['pending', 'running', 'claimed'].includes(state)
    return open && (checkouts.rootOf(id) ?? root) === root
  })
}

async function claimForTask(
  context: RunContext,
  task: Task,
  root: string,
  summary: string,
  author: Caller,
): Promise<Claim> {
  const { engine, lookup } = context
  const own = lookup.taskOf(author)
  if (own && own !== task && !task.descriptor.folder) {
    throw new Refusal(
      `That is the worktree of "${task.descriptor.name}", and this pane works on "${own.descriptor.name}".`,
    )
  }
  if (task.state === 'cancelled')
    throw new Refusal(`The task "${task.descriptor.name}" was cancelled. Retry it first.`)
  const claim = await proposeFor(context, runOf(engine.state, task), task, { summary, author })
  if (!claim) throw unchanged(root)
  if (!inFlight(task) && task.state !== 'accepted')
    engine.settle(task, { to: 'claimed', claim: claim.id }, 'claimed')
  return claim
}

/** Work outside any task is a run of one task, so that there is one path to a landing. */
async function claimAsNewRun(
  context: RunContext,
  folder: string,
  summary: string,
  author: Caller,
  env: Environment | undefined,
): Promise<Claim> {
  const { engine, baselines, proposals, panes, workspaces } = context
  const pane = author.kind === 'pane' ? panes.require(author.pane) : undefined
  const environment = pane ? await panes.getInheritedEnvironment(pane.id) : env
  const baseline = pane && (await baselines.getForPane(pane.id, folder))
  const { root, base, changed } = await proposals.baseOf(
    folder,
    () => environment ?? panes.environment(),
    baseline,
  )
  if (!changed && baseline) {
    throw new Refusal(
      `There is nothing to claim: ${root} has not changed since this agent started. The developer can claim older work with \`flk propose\`.`,
    )
  }
  if (!changed) throw unchanged(root)
  const name = nameFrom(summary)
  // Critiques go back to an agent. A script or a person reads them on the claim.
  const agent = pane?.task ? undefined : (pane?.status?.agent ?? pane?.agent)
  const definition = TaskDefinition.parse(
    agent ? { agent, prompt: summary } : { plugin: MANUAL, worktree: true },
  )
  const task = { ...describeTask(name, definition), folder: root }
  const flock = { settings: { ...settingsFor(context, root, author), base }, tasks: [task], slots: {} }
  const run = { id: newRunId(), name, workspace: root, file: null, contest: false }
  await context.environments.set(run.id, environment)
  await openBranch(context, run, flock)
  const id = zoneOf(run.id, name)
  if (baseline) baselines.set(id, baseline)
  const claim = await proposals.propose({
    run: run.id,
    task: name,
    folder: root,
    author,
    summary,
    on_behalf: false,
    gate: () => gateOf(task, flock.settings),
  })
  if (!claim) throw unchanged(root)
  const placement = {
    folder: root,
    ...(agent && { pane: pane?.id, turn_seen: pane?.status?.turn?.ended_at }),
  }
  if (!pane?.workspace) workspaces.holding(root)
  engine.start(run, flock, [
    { type: 'task.placed', task: id, placement },
    { type: 'task.settled', task: id, outcome: { to: 'claimed', claim: claim.id }, why: 'claimed' },
  ])
  return claim
}

/** Serves `flk propose`. */
export function serveHandClaims(context: RunContext): void {
  const { kernel, claims, panes } = context
  const turns = new Turns()
  kernel.router.serve({
    'claim.propose': async ({ summary, folder: given, env }, { caller }) => {
      claims.requireDrafter(caller)
      const folder = given ?? (caller.kind === 'pane' ? panes.require(caller.pane).cwd : undefined)
      if (folder === undefined) throw new Refusal('Say which folder to claim.')
      const { root } = await locate(realFolder(folder))
      const { id, digest, version, run } = await turns.take(root, () => {
        const task = taskAt(context, root)
        return task
          ? claimForTask(context, task, root, summary, caller)
          : claimAsNewRun(context, root, summary, caller, env)
      })
      return { id, digest, version, run }
    },
  })
}
