import type { RunRow } from '../../api/runs.ts'
import { engineReducer } from '../../engine/engine-reducer.ts'
import type { EngineState, Run } from '../../engine/engine-state.ts'
import type { PheromoneField } from '../../engine/pheromone-field.ts'
import { currentRuns, fieldReading, runRow, taskRows, tunedBy, type Moment } from '../../engine/rows.ts'
import { DEFAULT_TUNING, fieldAt } from '../../engine/substrate.ts'
import { readSlots } from '../../engine/task-excerpts.ts'
import type { RunContext } from './run-context.ts'

/** While signals fade, an open window is told about twenty times in each half-life, within these bounds. */
const FADE_STEP_MS = { least: 250, most: 3000 }
/** Once deposits have stopped, steps grow to this share of the quiet so far, or of a half-life if that is less. */
const QUIET_STEP = 1 / 3
/** A flood of deposits must not become a flood of rows. */
const DEPOSIT_STEP_MS = 200

/** What a run's agents, reviewers included, have sent and received. Cached input costs little, and is left out. */
export function tokensOf({ panes, agents }: RunContext, run: Run): number {
  return panes.ofRun(run.id).reduce((sum, { id, task }) => {
    const conversation = task ? agents.conversation(id) : undefined
    const tokens = conversation?.resumed_in ? undefined : conversation?.tokens
    return sum + (tokens ? tokens.input + tokens.output : 0)
  }, 0)
}

export function describeRun(context: RunContext, run: Run): RunRow {
  const branch = context.branches.ledger.state.runs.get(run.id)?.branch ?? null
  return runRow(run, { branch, tokens: tokensOf(context, run) }, context.kernel.excerpts.read)
}

function pastMoment({ kernel, deposits }: RunContext, at: number): Moment {
  const fields = new Map<number, PheromoneField>()
  const field = (halfLife: number) => {
    const known = fields.get(halfLife) ?? fieldAt(deposits.recall, halfLife, at)
    fields.set(halfLife, known)
    return known
  }
  return {
    state: kernel.journal.stateAt(engineReducer, at),
    now: at,
    field,
    readExcerpt: kernel.excerpts.read,
  }
}

/** Shows runs, tasks, slots and the field: to the window and to commands. */
export function showRuns(context: RunContext): void {
  const { kernel, engine, journal, substrate, attention, agents, claims, lookup, moment } = context
  const { views, clock } = kernel
  /** Older runs that Needs you has named. They stay in the window, since opening an item may remove it. */
  const pinnedRuns = new Set<Run>()
  const getShownRuns = (state: EngineState): Run[] => {
    const current = currentRuns(state)
    if (state !== engine.state) return current
    for (const { task = '', held_run } of attention.list()) {
      const run = state.runs.get(held_run?.run ?? state.tasks.get(task)?.run ?? '')
      if (run && !current.includes(run)) pinnedRuns.add(run)
    }
    return [...new Set([...pinnedRuns, ...current])]
  }
  const rows = {
    runs: ({ state }: Moment) => getShownRuns(state).map((run) => describeRun(context, run)),
    tasks: (at: Moment) => getShownRuns(at.state).flatMap((run) => taskRows(at, run)),
    slots: ({ state, readExcerpt }: Moment) => [
      ...state.blackboard.values(),
      ...currentRuns(state).flatMap((run) => readSlots(run, readExcerpt)),
    ],
    field: (at: Moment) => [{ id: 'field' as const, ...fieldReading(at) }],
  }
  const pastRows = {
    ...rows,
    // Tokens and branches have no history, so a past row has none, nor a budget to show them against.
    runs: ({ state, readExcerpt }: Moment) =>
      currentRuns(state).map((run) => ({
        ...runRow(run, { branch: null, tokens: 0 }, readExcerpt),
        token_budget: null,
      })),
  }
  for (const name of ['runs', 'tasks', 'slots', 'field'] as const) {
    views.provide(name, () => rows[name](moment()))
    views.providePast(name, (at) => pastRows[name](pastMoment(context, at)))
  }

  claims.runsInView = (at) =>
    getShownRuns(at === undefined ? engine.state : kernel.journal.stateAt(engineReducer, at)).map(
      ({ id }) => id,
    )

  let next: { at: number; cancel: () => void } | undefined
  const refreshIn = (ms: number) => {
    if (next && next.at <= clock.now() + ms) return
    next?.cancel()
    const cancel = clock.after(ms, () => {
      next = undefined
      views.touch('field', 'tasks')
    })
    next = { at: clock.now() + ms, cancel }
  }
  let depositedAt = clock.now()
  // Asked for only by a window, so with none open nothing ticks.
  views.provide('field', () => {
    const [row] = rows.field(moment())
    const fading = Object.values(row?.zones ?? {}).some((signals) =>
      Object.keys(signals).some((name) => name !== 'accepted'),
    )
    const { half_life } = tunedBy(engine.state)?.settings ?? DEFAULT_TUNING
    const step = Math.min(FADE_STEP_MS.most, Math.max(FADE_STEP_MS.least, half_life / 20))
    if (fading) refreshIn(Math.max(step, QUIET_STEP * Math.min(half_life, clock.now() - depositedAt)))
    return row ? [row] : []
  })
  substrate.deposited.on(() => {
    depositedAt = clock.now()
    if (views.watched) refreshIn(DEPOSIT_STEP_MS)
  })
  journal.on(({ type }) => {
    if (type.startsWith('slot.')) return views.touch('slots')
    if (type === 'run.started' || type === 'task.retried' || type === 'task.added') views.touch('claims')
    views.touch('runs', 'tasks', 'field', ...(type === 'task.observed' ? ['slots' as const] : []))
  })
  attention.raised.on(({ task, held_run }) => (task ?? held_run) && views.touch('runs', 'tasks'))
  agents.changed.on(() => views.touch('runs'))

  const listed = (all: boolean) => (all ? [...engine.state.runs.values()] : currentRuns(engine.state))
  kernel.router.serve({
    'run.list': ({ all }) => listed(all).map((run) => describeRun(context, run)),
    'run.wait': async ({ run }, { signal }) =>
      describeRun(context, await engine.ended(lookup.run(run), signal)),
    'task.list': ({ run, all }, { caller }) => {
      const one = run !== undefined || lookup.taskOf(caller) ? lookup.runFor(caller, run) : undefined
      return (one ? [one] : listed(all)).flatMap((each) => taskRows(moment(), each))
    },
  })
}
