import type { DockviewApi, IDockviewPanel } from 'dockview-react'
import { create } from 'zustand'
import { isChore, type Pane } from '../../core/api/panes.ts'
import type { Split } from '../shell/navigation.ts'
import { focusTerminal } from '../terminal/terminal-view.tsx'
import { isSpent } from './pane-state.tsx'

export type Direction = 'left' | 'right' | 'up' | 'down'

/** The dock of the workspace in view. */
export const useDock = create<{ api?: DockviewApi; zoomed: boolean }>(() => ({ zoomed: false }))

/** The panes whose terminals are on screen. */
export const useShownPanes = create<string[]>(() => [])

function add(api: DockviewApi, { id, name }: Pane): IDockviewPanel {
  return api.addPanel({ id, title: name, component: 'pane', inactive: api.totalPanels > 0 })
}

/** Gives each pane of a workspace a tab and takes away the tabs of the rest. The keyboard stays put. */
export function matchPanes(api: DockviewApi, panes: Pane[]): void {
  const shown = new Set(api.groups.map(({ activePanel }) => activePanel?.id))
  const kept = panes.filter((pane) => !isSpent(pane) || shown.has(pane.id))
  const ids = new Set(kept.map(({ id }) => id))
  const gone = api.panels.filter(({ id }) => !ids.has(id))
  for (const panel of gone) api.removePanel(panel)
  const panels = new Map(api.panels.map((panel) => [panel.id, panel]))
  for (const pane of kept) {
    const panel = panels.get(pane.id)
    if (!panel && !isChore(pane)) add(api, pane)
    else if (panel && panel.title !== pane.name) panel.api.setTitle(pane.name)
  }
  // The keyboard was in a pane that went, or in a neighbour that the dock then rebuilt.
  if (gone.length > 0 && document.activeElement === document.body) focusTerminal(api.activePanel?.id)
}

function activate(api: DockviewApi, panel: IDockviewPanel): void {
  if (!panel.group.api.isMaximized()) api.exitMaximizedGroup()
  panel.api.setActive()
  focusTerminal(panel.id)
}

export function showPane(api: DockviewApi, pane: Pane, split?: Split): void {
  const group = api.activeGroup
  const panel = api.getPanel(pane.id) ?? add(api, pane)
  if (split && group?.panels.some((other) => other !== panel)) {
    api.exitMaximizedGroup()
    panel.api.moveTo({ group, position: split === 'below' ? 'bottom' : 'right' })
  }
  activate(api, panel)
}

function neighbour(api: DockviewApi, direction: Direction) {
  api.exitMaximizedGroup()
  const id = api.activeGroup && api.adjacentGroupInDirection(api.activeGroup, direction)?.id
  return api.groups.find((group) => group.id === id)
}

export function focusNeighbour(api: DockviewApi, direction: Direction): void {
  const panel = neighbour(api, direction)?.activePanel ?? api.activePanel
  if (panel) activate(api, panel)
}

const EDGES = { left: 'left', right: 'right', up: 'top', down: 'bottom' } as const

/** Into the group on that side, or into a new split where there is none. */
export function moveActivePane(api: DockviewApi, direction: Direction): void {
  const panel = api.activePanel
  if (!panel) return
  const group = neighbour(api, direction)
  if (group) panel.api.moveTo({ group })
  else if (panel.group.size > 1) panel.api.moveTo({ group: panel.group, position: EDGES[direction] })
  activate(api, panel)
}

export function resizeActiveGroup(api: DockviewApi, side: 'width' | 'height', pixels: number): void {
  api.activeGroup?.api.setSize({ [side]: api.activeGroup[side] + pixels })
}

export function toggleZoom(api: DockviewApi): void {
  if (api.hasMaximizedGroup()) api.exitMaximizedGroup()
  else api.activePanel?.api.maximize()
  focusTerminal(api.activePanel?.id)
}
