import { createContext, use, useMemo } from 'react'
import { create } from 'zustand'
import type { Collection, PastView, View, ViewChange } from '../../core/api/view.ts'

type Row = { id: string }
type Table = { rows: Row[]; byId: Map<string, Row> }
type Tables = Partial<Record<Collection, Table>>

const EMPTY: Table = { rows: [], byId: new Map() }
/** What the host last said. */
const live: Tables = {}
/** During a replay, the collections that have a history, as they were at `at`. */
let past: { at: number; tables: Tables } | undefined
const useView = create<{ live: Tables; past?: typeof past }>(() => ({ live: {} }))
const useMoment = create<{ at?: number }>(() => ({}))

/**
 * True in the parts of the window that follow a replay. There, the hooks of this file and `useAnswer` give only
 * what is known of the replay's moment, and a collection with no history is empty. The other parts stay live.
 */
export const FollowsReplay = createContext(false)

let due: ReturnType<typeof setTimeout> | undefined

function publish(): void {
  clearTimeout(due)
  due = undefined
  useView.setState({ live: { ...live }, past })
}

// A hidden page gets its timers late.
document.addEventListener('visibilitychange', publish)

/** A row keeps its place, and its identity for as long as it does not change. */
export function applyChange(change: ViewChange, isSnapshot: boolean): void {
  const tables = Object.entries(change).map(([name, { put, remove }]) => {
    const byId = new Map(isSnapshot ? [] : live[name as Collection]?.byId)
    for (const id of remove) byId.delete(id)
    for (const row of put) byId.set(row.id, row)
    return [name, { rows: [...byId.values()], byId }]
  })
  Object.assign(live, Object.fromEntries(tables))
  // A busy page that rendered each change by itself would fall further and further behind.
  // An animation frame would do too, but costs a frame even where nothing comes to look different.
  if (isSnapshot || document.hidden) publish()
  else due ??= setTimeout(publish)
}

/** The moment that a replay shows, or nothing while the window is live. */
export const replayAt = () => useMoment.getState().at
export const useReplayAt = () => useMoment(({ at }) => at)
export const useReplaying = () => useMoment(({ at }) => at !== undefined)
export const watchReplayAt = (listener: (at: number | undefined) => void) =>
  useMoment.subscribe(({ at }) => listener(at))

export function setReplayAt(at: number | undefined): void {
  const wasReplaying = replayAt() !== undefined
  useMoment.setState({ at })
  if (at !== undefined && wasReplaying) return
  // The live rows go at once, or they would pass for the past until `showPast` is called.
  past = at === undefined ? undefined : { at, tables: {} }
  publish()
}

/** Shows the rows of the moment `at`, for as long as the replay lasts. */
export function showPast(view: PastView, at: number): void {
  if (!past) return
  const before = past.tables
  const tables = Object.entries(view).map(([name, given]) => {
    const shown = before[name as Collection]?.byId
    const rows = (given as Row[]).map((row) => {
      const known = shown?.get(row.id)
      return known && JSON.stringify(known) === JSON.stringify(row) ? known : row
    })
    return [name, { rows, byId: new Map(rows.map((row) => [row.id, row])) }]
  })
  past = { at, tables: Object.fromEntries(tables) }
  publish()
}

/** The past moment whose rows this component shows, or undefined if it shows the present. It trails `replayAt`. */
export function useShownMoment(): number | undefined {
  const followsReplay = use(FollowsReplay)
  return useView((view) => (followsReplay ? view.past?.at : undefined))
}

function useTable<Selected>(name: Collection, select: (table: Table) => Selected): Selected {
  // Settings say how the window looks, at any moment.
  const followsReplay = use(FollowsReplay) && name !== 'settings'
  return useView((view) => select((followsReplay && view.past ? view.past.tables : view.live)[name] ?? EMPTY))
}

export function useRows<Name extends Collection>(name: Name): View[Name][] {
  return useTable(name, ({ rows }) => rows) as View[Name][]
}

/** Whether any row passes the test. It renders again only when the answer changes. */
export function useSomeRow<Name extends Collection>(name: Name, test: (row: View[Name]) => boolean): boolean {
  return useTable(name, ({ rows }) => (rows as View[Name][]).some(test))
}

export function useRow<Name extends Collection>(name: Name, id: string | null | undefined) {
  return useTable(name, ({ byId }) => byId.get(id ?? '')) as View[Name] | undefined
}

/** What a component shows of a row, as plain data. It renders again only when that changes. */
export function useRowAs<Name extends Collection, Shown>(
  name: Name,
  id: string,
  show: (row: View[Name]) => Shown,
): Shown | undefined {
  const json = useTable(name, ({ byId }) => {
    const row = byId.get(id) as View[Name] | undefined
    return row && JSON.stringify(show(row))
  })
  return useMemo(() => json && JSON.parse(json), [json])
}

/** For commands, which run outside React: the past table during a replay if there is one, or else the live one. */
const getTable = (name: Collection, view = useView.getState()) =>
  view.past?.tables[name] ?? view.live[name] ?? EMPTY

export function rowsOf<Name extends Collection>(name: Name): View[Name][] {
  return getTable(name).rows as View[Name][]
}

export function rowOf<Name extends Collection>(name: Name, id: string | null | undefined) {
  return getTable(name).byId.get(id ?? '') as View[Name] | undefined
}

export function watchRows<Name extends Collection>(name: Name, listener: (rows: View[Name][]) => void) {
  return useView.subscribe(
    (view, before) => getTable(name, view) !== getTable(name, before) && listener(rowsOf(name)),
  )
}
