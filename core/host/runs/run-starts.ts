import { basename, dirname } from 'node:path'
import { TaskDefinition } from '../../api/flock.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Run, RunDescriptor } from '../../engine/engine-state.ts'
import type { Flock } from '../../engine/flock-definition.ts'
import { parseFlockFile } from '../../engine/flock-file.ts'
import { FlockFault } from '../../engine/flock-rules.ts'
import { describeTask, goalOf, needsApproval } from '../../engine/task-descriptor.ts'
import type { Environment } from '../../panes/environment.ts'
import { readFlockText } from '../../store/flock-files.ts'
import { realFolder, realPath } from '../../store/folders.ts'
import { checkBranch, checkRunnable, openBranch } from './preflight.ts'
import { settingsFor } from './preparations.ts'
import type { RunContext } from './run-context.ts'
import { nameFrom, newRunId } from './run-ids.ts'
import { describeRun } from './run-views.ts'

async function load(
  context: RunContext,
  file: string,
  approve?: 'manual' | 'auto',
  environment?: Environment,
) {
  const { path, text } = readFlockText(file)
  const workspace = realFolder(dirname(path))
  const check = await checkRunnable(context, workspace, environment)
  const flock = parseFlockFile(text, basename(path), (read) => {
    if (read.tasks.length === 0)
      throw new FlockFault([], 'there are no tasks. Add a table such as [task.build].')
    // A task that asks for the developer by name still gets them.
    if (approve) read.settings.approve = approve
    if (approve === 'manual') for (const task of read.tasks) delete task.approve
    check(read)
  })
  return { flock, path, workspace }
}

async function start(
  context: RunContext,
  run: Omit<RunDescriptor, 'id' | 'settings'>,
  flock: Flock,
  environment?: Environment,
): Promise<Run> {
  context.workspaces.admit(run.workspace)
  const described = { ...run, id: newRunId() }
  await context.environments.set(described.id, environment)
  try {
    await openBranch(context, described, flock)
  } catch (error) {
    context.environments.delete(described.id)
    throw error
  }
  context.workspaces.holding(run.workspace)
  return context.engine.start(described, flock)
}

/** Serves the two ways in which the developer starts a run: from a flock file, and from one prompt. */
export function serveRunStarts(context: RunContext): void {
  context.kernel.router.serve({
    'run.preview': async ({ file, approve, env }) => {
      const { flock, workspace } = await load(context, file, approve, env)
      context.workspaces.admit(workspace)
      const id = newRunId()
      await context.environments.provideDuring(id, env, () => checkBranch(context, { id, workspace }, flock))
      return {
        tasks: flock.tasks.map((task) => ({ name: task.name, goal: goalOf(task), needs: task.needs })),
        awaiting_approval: flock.tasks.filter((task) => needsApproval(task, flock)).length,
      }
    },

    'run.start': async ({ file, approve, env }) => {
      const { flock, path, workspace } = await load(context, file, approve, env)
      const run = await start(
        context,
        { name: basename(path), workspace, file: realPath(path), contest: false },
        flock,
        env,
      )
      return describeRun(context, run)
    },

    'run.new': async (
      { agents, prompt, args, branch, base, worktree, approve = 'manual', env, ...params },
      { caller },
    ) => {
      const workspace = realFolder(params.workspace)
      const contest = agents.length > 1
      if (!worktree && (contest || base))
        throw new Refusal('Rivals, and work from another base, need worktrees.')
      const name = nameFrom(prompt)
      const tasks = agents.map((agent, index) => {
        const twin = agents.indexOf(agent) === agents.lastIndexOf(agent) ? '' : `-${index + 1}`
        const task = describeTask(
          contest ? `${name}-${agent}${twin}` : name,
          TaskDefinition.parse({ agent, prompt, args }),
        )
        return worktree ? task : { ...task, folder: workspace }
      })
      const settings = {
        ...settingsFor(context, workspace, caller),
        branch,
        base,
        approve,
        parallel: Math.max(4, agents.length),
      }
      const flock = { settings, tasks, slots: {} }
      ;(await checkRunnable(context, workspace, env))(flock)
      return describeRun(context, await start(context, { name, workspace, file: null, contest }, flock, env))
    },
  })
}
