import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Placement, Run, Task } from '../../engine/engine-state.ts'
import type { Attempt } from '../../engine/run-host.ts'
import { downstreamOfClaim } from '../../engine/zone-graph.ts'
import type { PaneStart } from '../panes/panes.ts'
import { freePort } from './ports.ts'
import type { WorkContext } from './run-context.ts'

export function place({ journal }: WorkContext, task: Task, placement: Placement): void {
  const changed = Object.entries(placement).some(
    ([key, value]) => task.placement[key as keyof Placement] !== value,
  )
  if (changed) journal.record({ type: 'task.placed', task: task.id, placement })
}

/** The variables of a task's pane, setup and check. */
export function taskEnv(
  { kernel }: WorkContext,
  { id, run, descriptor, placement }: Task,
): Record<string, string> {
  return {
    ...(placement.port && { PORT: String(placement.port), FLOCK_PORT: String(placement.port) }),
    FLOCK_RUN: run,
    FLOCK_TASK: descriptor.name,
    FLOCK_TASK_DATA: kernel.home.path('tasks', `${id}.json`),
    ...descriptor.env,
  }
}

export async function folderFor(
  context: WorkContext,
  run: Run,
  task: Task,
  signal?: AbortSignal,
): Promise<string> {
  const { name, folder, worktree } = task.descriptor
  const options = {
    run: run.id,
    task: name,
    env: taskEnv(context, task),
    signal,
  }
  if (folder) return folder
  if (worktree) return context.checkouts.worktree(options)
  return downstreamOfClaim(run, task) ? context.checkouts.ofRun(options) : run.workspace
}

function resumed({ journal }: WorkContext, { run, signal }: Attempt): Promise<void> {
  return new Promise((resolve) => {
    if (!run.paused) return resolve()
    const stop = journal.on(() => {
      if (run.paused && !signal.aborted) return
      stop()
      resolve()
    })
  })
}

export const attemptKey = ({ id, attempt }: Task) => `${id}#${attempt}`

/** Makes ready the folder, port and data of an attempt, and gives what its pane is started with. */
export async function prepare(
  context: WorkContext,
  attempt: Attempt,
): Promise<Omit<PaneStart, 'command' | 'purpose'>> {
  const { run, task, data, signal } = attempt
  const { name, worktree } = task.descriptor
  const environment = await context.environments.of(run.id, signal)
  if (worktree && !task.placement.port) place(context, task, { port: await freePort(context.journal.state) })
  await writeFile(join(context.kernel.home.folder('tasks', run.id), `${name}.json`), JSON.stringify(data), {
    mode: 0o600,
  })
  const cwd = await folderFor(context, run, task, signal)
  if (task.descriptor.folder && !task.placement.folder)
    await context.baselines.captureForTask(task.id, cwd, () => environment)
  signal.throwIfAborted()
  place(context, task, { folder: cwd })
  do {
    // The run may have been paused while its checkout was set up, or while the journal took no write.
    await resumed(context, attempt)
    // A host that knew nothing of this attempt would make its checkout anew.
    await context.kernel.backlog.drained()
    signal.throwIfAborted()
  } while (run.paused)
  const workspace = context.workspaces.holding(context.branches.getWorkspace(run.id) ?? run.workspace).id
  return {
    cwd,
    name,
    key: attemptKey(task),
    task: task.id,
    workspace,
    environment,
    env: taskEnv(context, task),
  }
}
