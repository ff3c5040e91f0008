import type { Clock } from '../api/clock.ts'
import { Emitter } from '../api/emitter.ts'
import { isolateErrors } from '../api/isolate-errors.ts'
import type { Collection, PastView, View, ViewChange } from '../api/view.ts'

/** Changes within one frame or two go out together. */
const BATCH_MS = 25

type Row = { id: string }

/** Keeps windows up to date. With no window open, nothing is computed. */
export class Views {
  /** A collection that may have changed, heard at once and with no window too. */
  readonly touched = new Emitter<Collection>()
  readonly #clock: Clock
  readonly #providers = new Map<Collection, () => Row[]>()
  readonly #pastProviders = new Map<Collection, (at: number) => Row[]>()
  readonly #sent = new Map<Collection, Map<string, string>>()
  readonly #stale = new Set<Collection>()
  readonly #changes = new Emitter<ViewChange>()
  #cancel: (() => void) | undefined

  constructor(clock: Clock) {
    this.#clock = clock
  }

  get watched(): boolean {
    return this.#changes.heard
  }

  provide<Name extends Collection>(name: Name, rows: () => View[Name][]): void {
    this.#providers.set(name, rows)
  }

  /** Gives the replay a collection's rows as they were at a moment. */
  providePast<Name extends Collection>(name: Name, rows: (at: number) => View[Name][]): void {
    this.#pastProviders.set(name, rows)
  }

  past(at: number): PastView {
    return Object.fromEntries([...this.#pastProviders].map(([name, rows]) => [name, rows(at)]))
  }

  rows<Name extends Collection>(name: Name): View[Name][] {
    return (this.#providers.get(name)?.() ?? []) as View[Name][]
  }

  touch(...names: Collection[]): void {
    for (const name of names) {
      this.#stale.add(name)
      this.touched.emit(name)
    }
    if (this.watched) this.#cancel ??= this.#clock.after(BATCH_MS, () => this.#flush())
  }

  watch(listener: (change: ViewChange) => void): () => void {
    const names = [...this.#providers.keys()]
    for (const name of names) this.#stale.add(name)
    listener(this.#flush())
    return this.#changes.on(listener)
  }

  /** Tells the watchers what has changed, and gives all the rows of each collection that it looked at. */
  #flush(): ViewChange {
    this.#cancel?.()
    this.#cancel = undefined
    const change: Record<string, { put: Row[]; remove: string[] }> = {}
    const whole: typeof change = {}
    const stale = [...this.#stale]
    this.#stale.clear()
    const diffCollection = (name: Collection) => {
      const rows: Row[] = this.rows(name)
      const before = this.#sent.get(name) ?? new Map<string, string>()
      const now = new Map(rows.map((row) => [row.id, JSON.stringify(row)]))
      const put = rows.filter(({ id }) => now.get(id) !== before.get(id))
      const remove = [...before.keys()].filter((id) => !now.has(id))
      this.#sent.set(name, now)
      whole[name] = { put: rows, remove: [] }
      if (put.length + remove.length > 0) change[name] = { put, remove }
    }
    for (const name of stale) isolateErrors(diffCollection, name)
    if (Object.keys(change).length > 0) this.#changes.emit(change)
    return whole
  }
}
