import { isSettled } from '../../api/claims.ts'
import { isChore, runOf as runOfPane, type Pane } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { RUN_CANCELLED_REASON } from '../../api/run-outcome.ts'
import { runOf, type Run } from '../../engine/engine-state.ts'
import { isFinished } from '../../engine/run-standing.ts'
import { isPausedByHold } from './environment-holds.ts'
import type { RunContext } from './run-context.ts'
import { describeRun, tokensOf } from './run-views.ts'
import { cancelTasks } from './task-actions.ts'

/** Serves pausing, resuming and cancelling, and pauses a run whose tokens are spent. */
export function serveRunControls(context: RunContext): void {
  const { kernel, engine, lookup, panes, agents, claims, environments } = context
  // A paused check would run into its timeout, and it spends no tokens.
  const panesOf = (id: string | undefined): Pane[] =>
    panes
      .live()
      .filter((pane) => !isChore(pane))
      .filter(({ task, agent, status }) =>
        id === undefined ? (task ?? agent ?? status?.agent) : task?.startsWith(`${id}/`),
      )
  const runsOf = (id: string | undefined): Run[] =>
    id === undefined
      ? [...engine.state.runs.values()].filter((run) => run.paused || !isFinished(run))
      : [lookup.run(id)]

  async function pause(id: string | undefined, why: string, by_budget: boolean): Promise<Run[]> {
    const runs = runsOf(id)
    for (const run of runs)
      if (!run.paused || isPausedByHold(run))
        engine.record({ type: 'run.paused', run: run.id, why, by_budget })
    await panes.pause(...panesOf(id && runs[0]?.id).map((pane) => pane.id))
    return runs
  }

  agents.changed.on(({ id }) => {
    const task = engine.state.tasks.get(panes.get(id)?.task ?? '')
    const run = task && runOf(engine.state, task)
    if (!run?.settings.token_budget || run.paused || isFinished(run)) return
    if (tokensOf(context, run) - run.budget.tokens < run.settings.token_budget) return
    kernel.background(`Pausing ${run.id}`, () => pause(run.id, 'its token budget is spent', true))
  })

  kernel.router.serve({
    'run.pause': async ({ run }) =>
      (await pause(run, 'you paused it', false)).map((one) => describeRun(context, one)),
    'run.resume': async ({ run: id, ...options }) => {
      if (id === undefined && (options.adopt_env || options.drop_env))
        throw new Refusal('--adopt-env and --drop-env apply to one run. Name it: `flk runs resume RUN`.')
      const runs = runsOf(id)
      // A run that stays held does not keep the others from resuming.
      const refusals = new Map<string | null, string>()
      for (const run of runs) {
        try {
          if (id !== undefined) await environments.resume(run.id, options)
          else if (!isFinished(run)) await environments.require(run.id, options.env)
          if (run.paused) engine.record({ type: 'run.resumed', run: run.id, tokens: tokensOf(context, run) })
        } catch (error) {
          if (!(error instanceof Refusal)) throw error
          refusals.set(run.id, error.message)
        }
      }
      const paused = panesOf(id && runs[0]?.id).filter((pane) => pane.state === 'paused')
      await panes.resume(...paused.flatMap((pane) => (refusals.has(runOfPane(pane)) ? [] : pane.id)))
      if (refusals.size > 0) throw new Refusal([...refusals.values()].join('\n'))
      return runs.map((run) => describeRun(context, run))
    },
    'run.cancel': async ({ run: id }) => {
      const run = lookup.run(id)
      const { pending, running, claimed, failed } = run.by_state
      // A task that has failed its check keeps its claim, which could still land.
      const open = [...failed].filter(({ id: task }) => {
        const claim = claims.ofTask(task)
        return claim && !isSettled(claim)
      })
      const tasks = [...pending, ...running, ...claimed, ...open]
      if (tasks.length > 0) await cancelTasks(context, run, tasks, RUN_CANCELLED_REASON)
      return describeRun(context, run)
    },
  })
}
