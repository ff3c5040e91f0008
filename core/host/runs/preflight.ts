import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { didYouMean } from '../../api/suggestion.ts'
import type { RunDescriptor } from '../../engine/engine-state.ts'
import type { Flock } from '../../engine/flock-definition.ts'
import { taskFault } from '../../engine/flock-rules.ts'
import { MANUAL } from '../../engine/task-descriptor.ts'
import { checkTaskGate } from '../../engine/task-gate.ts'
import type { Environment } from '../../panes/environment.ts'
import type { RunServices } from './run-context.ts'

type Tasks = Pick<Flock, 'settings' | 'tasks'>

/** Gives the check of what tasks ask of this machine: their agents, their plugins and their gates. */
export async function checkRunnable(
  { agents }: RunServices,
  workspace: string,
  environment: Environment | undefined,
) {
  const known = await agents.known(environment)
  const installed = new Map(known.map(({ name, path }) => [name, path !== null]))
  return ({ settings, tasks }: Tasks): void => {
    for (const task of tasks) {
      for (const key of ['agent', 'review', 'optional_review'] as const) {
        for (const agent of [task[key] ?? []].flat()) {
          if (key !== 'agent' && known.some(({ name, mcp }) => name === agent && !mcp)) {
            throw taskFault(
              task,
              key,
              `names "${agent}", which cannot review: Flock has no way to give it the tools to vote.`,
            )
          }
          if (installed.get(agent) || (key === 'agent' && task.env.PATH && installed.has(agent))) continue
          const hint =
            didYouMean(agent, installed.keys()) || ` Flock knows ${[...installed.keys()].join(', ')}.`
          const cause = installed.has(agent) ? 'which is not on the PATH.' : `which is no known agent.${hint}`
          throw taskFault(task, key, `names "${agent}", ${cause}`)
        }
      }
      const path = resolve(workspace, task.plugin)
      if (
        !['command', 'agent', MANUAL].includes(task.plugin) &&
        !statSync(path, { throwIfNoEntry: false })?.isFile()
      ) {
        throw taskFault(task, 'plugin', `names the plugin ${path}, which is no file.`)
      }
      checkTaskGate(task, settings)
    }
  }
}

type Place = Pick<RunDescriptor, 'id' | 'workspace'>

/** A run needs a branch, and so a repository, only once it has a task that claims. */
function branchFor({ id, workspace }: Place, { settings, tasks }: Tasks) {
  const { base, branch, setup, copy, cache } = settings
  return tasks.some(({ worktree }) => worktree) && { run: id, workspace, base, branch, setup, copy, cache }
}

export async function checkBranch({ branches }: RunServices, run: Place, tasks: Tasks) {
  const wanted = branchFor(run, tasks)
  if (wanted) await branches.plan(wanted)
}

export async function openBranch({ branches }: RunServices, run: Place, tasks: Tasks) {
  const wanted = branchFor(run, tasks)
  if (wanted) await branches.open(wanted)
}
