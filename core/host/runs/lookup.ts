import { Refusal } from '../../api/refusal.ts'
import { didYouMean } from '../../api/suggestion.ts'
import { runOf, type EngineState, type Run, type Task } from '../../engine/engine-state.ts'
import { isFinished } from '../../engine/run-standing.ts'
import type { Caller } from '../caller.ts'
import type { Panes } from '../panes/panes.ts'
import { runNamed } from '../run-names.ts'
import type { Views } from '../views.ts'

/** Finds the run or task that a caller means. */
export class Lookup {
  readonly #state: EngineState
  readonly #panes: Panes
  readonly #views: Views

  constructor(state: EngineState, panes: Panes, views: Views) {
    this.#state = state
    this.#panes = panes
    this.#views = views
  }

  run(id: string): Run {
    const run = this.#state.runs.get(id) ?? this.#state.runs.get(runNamed(this.#views, id))
    if (run) return run
    throw new Refusal(
      `There is no run "${id}".${didYouMean(id, this.#state.runs.keys()) || ' `flk runs` lists them.'}`,
    )
  }

  /** The run that is named, or else the caller's own, or else the latest. */
  runFor(caller: Caller, id: string | undefined): Run | undefined {
    if (id !== undefined) return this.run(id)
    const own = this.taskOf(caller)
    return own ? runOf(this.#state, own) : [...this.#state.runs.values()].at(-1)
  }

  /** By id, or by name: in the one unfinished run that has such a task, or else in the latest that has. */
  task(idOrName: string): Task {
    const exact = this.#state.tasks.get(idOrName)
    if (exact) return exact
    const runs = [...this.#state.runs.values()].filter(({ tasks }) => tasks.has(idOrName))
    const live = runs.filter((run) => !isFinished(run))
    if (live.length > 1) {
      throw new Refusal(
        `Several runs have that task. Say which: ${live.map(({ id }) => `${id}/${idOrName}`).join(', ')}.`,
      )
    }
    const task = (live[0] ?? runs.at(-1))?.tasks.get(idOrName)
    if (task) return task
    const names = [...this.#state.tasks.values()].map(({ id, descriptor }) =>
      idOrName.includes('/') ? id : descriptor.name,
    )
    throw new Refusal(`There is no task "${idOrName}".${didYouMean(idOrName, names)}`)
  }

  /** The task that a caller works for, itself or through the pane that started it. */
  taskOf(caller: Caller): Task | undefined {
    let pane = caller.kind === 'pane' ? this.#panes.get(caller.pane) : undefined
    for (; pane; pane = pane.started_by ? this.#panes.get(pane.started_by) : undefined) {
      const task = this.#state.tasks.get(pane.task ?? '') ?? this.#state.panes.get(pane.id)
      if (task) return task
    }
    return undefined
  }

  /** The same, for a caller that is to act in its task's name, which a check or a reviewer may not. */
  workerOf(caller: Caller): Task | undefined {
    const pane = caller.kind === 'pane' ? this.#panes.get(caller.pane) : undefined
    if (pane && !pane.roles.includes('drafter')) throw new Refusal('Only a drafter may act for a task.')
    return this.taskOf(caller)
  }
}
