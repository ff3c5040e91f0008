import { byStart, isChore, Purpose, runOf, type Pane, type PaneState } from '../api/panes.ts'
import { Refusal } from '../api/refusal.ts'
import { didYouMean } from '../api/suggestion.ts'
import type { PaneTable } from '../recording/pane-table.ts'

const ID = /^p\d{1,9}$/
/** The window keeps the latest so many of the exited panes that no one has closed. */
export const RECENT_EXITED = 200

/** Exited comes before paused, and paused before whatever the agent was doing. */
export function stateOf({ exited_at, status }: Pane, paused: boolean): PaneState {
  return exited_at !== null ? 'exited' : paused ? 'paused' : (status?.state ?? 'unknown')
}

/**
 * Every pane that there has been. The pane host keeps the original, and the host a mirror. Each holds the live
 * ones and those that it has been given, and reads any other from the table when it is first asked for.
 */
export class PaneRows {
  readonly #table: PaneTable
  readonly #held = new Map<string, Pane>()
  readonly #live = new Map<string, Pane>()
  /** Those that are neither closed nor a chore that has exited. */
  readonly #open = new Map<string, Pane>()
  readonly #idByKey = new Map<string, string>()
  readonly #idByMark = new Map<number, string>()
  readonly #idsByRun = new Map<string, Set<string>>()
  /** The `latest` for which those have been read. */
  #openRead = 0
  #lastNumber: number | undefined

  constructor(table: PaneTable) {
    this.#table = table
  }

  /** Reads the live panes, and gives the cursor after which every change has to be `put`. */
  load(): number {
    const cursor = this.#table.cursor()
    for (const pane of this.#table.live().sort(byStart)) this.put(pane)
    return cursor
  }

  put(pane: Pane): void {
    const { id, key, mark, closed, exited_at } = pane
    this.#held.set(id, pane)
    if (key !== undefined) this.#idByKey.set(key, id)
    this.#idByMark.set(mark, id)
    this.#idsByRun.get(runOf(pane) ?? '')?.add(id)
    if (exited_at === null) this.#live.set(id, pane)
    else this.#live.delete(id)
    if (!closed && (exited_at === null || !isChore(pane))) this.#open.set(id, pane)
    // An older one may now be among the latest.
    else if (this.#open.delete(id) && !isChore(pane) && this.#openRead < Infinity) this.#openRead = 0
  }

  /** The row as it was last put or read, with no look at the table. */
  held(id: string): Pane | undefined {
    return this.#held.get(id)
  }

  listHeld(): Pane[] {
    return [...this.#held.values()]
  }

  /** Makes the next lookups ask the table again. */
  forgetQueries(): void {
    this.#openRead = 0
    this.#idsByRun.clear()
  }

  live(): Pane[] {
    return [...this.#live.values()]
  }

  /**
   * The panes that are not closed, less the chores that have exited. Those of tasks and reviews pile up by
   * themselves and ask for nothing once they have exited, so all but the latest of them may be missing.
   */
  recent(latest = RECENT_EXITED): Pane[] {
    if (this.#openRead < latest) {
      for (const purpose of Purpose.options.filter((one) => !isChore({ purpose: one }))) {
        this.#read(this.#table.open(purpose, purpose === 'task' || purpose === 'review' ? latest : Infinity))
      }
      this.#openRead = latest
    }
    return [...this.#open.values()].sort(byStart)
  }

  /** The panes that were running at some time after a moment. */
  since(moment: number): Pane[] {
    this.#read(this.#table.exitedSince(moment))
    return [...this.#held.values()].filter(({ exited_at }) => (exited_at ?? Infinity) >= moment).sort(byStart)
  }

  /** This reads the whole history. */
  all(): Pane[] {
    return this.since(-Infinity)
  }

  ofRun(run: string): Pane[] {
    let ids = this.#idsByRun.get(run)
    if (!ids) {
      const held = [...this.#held.values()].flatMap((pane) => (runOf(pane) === run ? pane.id : []))
      this.#idsByRun.set(run, (ids = new Set([...this.#table.ofRun(run), ...held])))
    }
    return this.#read([...ids]).sort(byStart)
  }

  byId(id: string): Pane | undefined {
    return this.#held.get(id) ?? this.#read([id])[0]
  }

  byKey(key: string): Pane | undefined {
    return this.byId(this.#idByKey.get(key) ?? this.#table.with('key', key)[0] ?? '')
  }

  /** The pane whose latest run has this mark. */
  byMark(mark: number): Pane | undefined {
    const pane = this.byId(this.#idByMark.get(mark) ?? this.#table.with('mark', mark)[0] ?? '')
    return pane?.mark === mark ? pane : undefined
  }

  /** A name stands for the live pane that has it, or else for the last one that did. */
  get(idOrName: string): Pane | undefined {
    const named = ({ name }: Pane) => name === idOrName
    const found = this.byId(idOrName) ?? this.live().find(named)
    if (found || idOrName === '') return found
    // The table may not have heard yet that some were renamed.
    for (let limit = 1; ; limit *= 2) {
      const stored = this.#read(this.#table.named(idOrName, limit))
      if (stored.length < limit || stored.some(named)) break
    }
    return [...this.#held.values()].filter(named).sort(byStart).at(-1)
  }

  require(idOrName: string): Pane {
    const pane = this.get(idOrName)
    if (pane) return pane
    const names = this.recent().map(({ name }) => name)
    throw new Refusal(
      `There is no pane "${idOrName}".${didYouMean(idOrName, names) || ' `flk pane list --all` shows them.'}`,
    )
  }

  /** A pane that is named like an unused id gets that id, so that the two cannot mean different panes. */
  newId(name: string): string {
    if (ID.test(name) && !this.byId(name)) return name
    this.#lastNumber ??= this.#table.count()
    while (this.byId(`p${this.#lastNumber + 1}`)) this.#lastNumber += 1
    return `p${this.#lastNumber + 1}`
  }

  /** The name for pane `id`: the wanted one if it is free. Otherwise it is numbered or, if `exact`, refused. */
  nameFor(id: string, wanted: string, exact: boolean): string {
    const taken = new Set(this.live().flatMap((pane) => (pane.id === id ? [] : pane.name)))
    const problem =
      (taken.has(wanted) && `A pane named "${wanted}" is already running. Choose another name.`) ||
      (ID.test(wanted) &&
        wanted !== id &&
        `"${wanted}" has the form of another pane's id. Choose another name.`)
    if (!problem) return wanted
    if (exact) throw new Refusal(problem)
    let number = 2
    while (taken.has(`${wanted}-${number}`)) number += 1
    return `${wanted}-${number}`
  }

  #read(ids: string[]): Pane[] {
    const unread = ids.filter((id) => !this.#held.has(id) && ID.test(id))
    if (unread.length > 0) for (const pane of this.#table.rows(unread)) this.put(pane)
    return ids.flatMap((id) => this.#held.get(id) ?? [])
  }
}
