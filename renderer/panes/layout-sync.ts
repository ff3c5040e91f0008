import type { DockviewApi, SerializedDockview } from 'dockview-react'
import type { SavedLayout } from '../../core/api/window.ts'
import { call } from '../host/connection.ts'
import { focusTerminal } from '../terminal/terminal-view.tsx'

type GridNode = SerializedDockview['grid']['root']
type Group = Exclude<GridNode['data'], unknown[]>

/** Tells this window's saves from another's. `crypto.randomUUID` needs a secure context. */
const WINDOW_ID = crypto.getRandomValues(new Uint32Array(2)).join('-')

const listGroups = ({ data }: GridNode): Group[] => (Array.isArray(data) ? data.flatMap(listGroups) : [data])

const sumSizes = (nodes: GridNode[]) => nodes.reduce((sum, { size = 0 }) => sum + size, 0)

/** The splits, their proportions in percent and their tabs: all that two windows share. */
function describeSplits({ grid }: SerializedDockview): string {
  const describeNode = ({ data }: GridNode): unknown => {
    if (!Array.isArray(data)) return data.views
    const totalSize = sumSizes(data)
    return data.map((child) => [Math.round((100 * (child.size ?? 0)) / totalSize), describeNode(child)])
  }
  return JSON.stringify([grid.orientation, describeNode(grid.root)])
}

/** Gives each split under `target` the proportions of its counterpart under `source`, if it has one. */
function copyProportions({ data: source }: GridNode, { data: target }: GridNode): void {
  if (!Array.isArray(source) || !Array.isArray(target) || source.length !== target.length) return
  const scale = sumSizes(target) / sumSizes(source)
  for (const [index, child] of source.entries()) {
    if (child.size && scale) target[index]!.size = Math.round(child.size * scale)
    copyProportions(child, target[index]!)
  }
}

/**
 * Keeps a dock and its workspace's saved layout equal. It saves only the developer's changes: every window makes
 * the automatic ones by itself, and saving one would race with a split in another window.
 */
export class LayoutSync {
  readonly api: DockviewApi
  readonly #workspace: string
  /** The dock's layout when it last had no unsaved change. Undefined after a failed save. */
  #baseline: string | undefined
  #receivedLayout: string | undefined
  /** The grid that was last saved, by any window. A small dock cannot show its proportions: a group has a minimum size. */
  #savedGrid: SerializedDockview['grid'] | undefined

  constructor(api: DockviewApi, workspace: string, layout: string | null) {
    this.api = api
    this.#workspace = workspace
    if (layout) this.#loadLayout(layout, (saved) => api.fromJSON(saved))
    this.#baseline = this.#serializeLayout()
  }

  saveChanges(): void {
    const [previous, current] = [this.#baseline, this.#serializeLayout()]
    if (current === previous) return
    this.#baseline = current
    const saved: SerializedDockview = JSON.parse(current)
    const hasSameSplits = previous && describeSplits(JSON.parse(previous)) === describeSplits(saved)
    if (hasSameSplits && this.#savedGrid?.orientation === saved.grid.orientation)
      copyProportions(this.#savedGrid.root, saved.grid.root)
    this.#savedGrid = saved.grid
    const layout = JSON.stringify(saved)
    call('layout.save', { workspace: this.#workspace, layout, window_id: WINDOW_ID }).catch(
      () => (this.#baseline = undefined),
    )
  }

  applyAutomaticChange(change: () => void): void {
    const hasUnsavedChange = this.#serializeLayout() !== this.#baseline
    change()
    if (!hasUnsavedChange) this.#baseline = this.#serializeLayout()
  }

  /** Takes the splits that another window saved, and keeps this window's visible tabs, active pane and zoom. */
  adoptLayout({ layout, window_id }: SavedLayout): void {
    // A reconnection delivers the same row again, which must not undo a change made meanwhile.
    const isKnown = window_id === WINDOW_ID || layout === this.#receivedLayout
    this.#receivedLayout = layout
    if (isKnown) return
    const { api } = this
    this.#loadLayout(layout, (saved) => {
      if (describeSplits(saved) === describeSplits(api.toJSON())) return
      const activeId = api.activePanel?.id
      const visibleIds = [activeId, ...api.groups.map(({ activePanel }) => activePanel?.id)]
      for (const group of listGroups(saved.grid.root)) {
        group.activeView = visibleIds.find((id) => id && group.views.includes(id)) ?? group.activeView
        if (group.activeView === activeId) saved.activeGroup = group.id
      }
      const wasZoomed = api.hasMaximizedGroup()
      api.exitMaximizedGroup()
      api.fromJSON(saved, { reuseExistingPanels: true })
      api.exitMaximizedGroup()
      api.getPanel(activeId ?? '')?.api.setActive()
      if (wasZoomed) api.activePanel?.api.maximize()
      if (document.activeElement === document.body) focusTerminal(api.activePanel?.id)
    })
    this.#baseline = this.#serializeLayout()
  }

  #serializeLayout(): string {
    return JSON.stringify(this.api.toJSON())
  }

  #loadLayout(layout: string, load: (saved: SerializedDockview) => void): void {
    try {
      const saved: SerializedDockview = JSON.parse(layout)
      load(saved)
      this.#savedGrid = saved.grid
    } catch {
      // The layout is malformed. The panes come back as tabs.
      this.api.clear()
    }
  }
}
