import type { QueuedPrompt } from './agent-status.ts'
import type { Conversation } from './agents.ts'
import type { AttentionItem } from './attention.ts'
import type { FieldRow } from './field.ts'
import type { Claim } from './claims.ts'
import type { Commitment } from './commitments.ts'
import type { Confirmation } from './confirmations.ts'
import type { TourStop } from './demo.ts'
import type { Pane, PaneUsage } from './panes.ts'
import type { RunRow, TaskRow } from './runs.ts'
import type { Slot } from './slots.ts'
import type { SettingsRow } from './settings.ts'
import type { Branch, Landing } from './landing.ts'
import type { SavedLayout } from './window.ts'
import type { Workspace } from './workspaces.ts'

/** What the window shows: collections of rows, each row with an `id`. */
export interface View {
  settings: SettingsRow
  attention: AttentionItem
  claims: Claim
  commitments: Commitment
  confirmations: Confirmation
  prompts: QueuedPrompt
  workspaces: Workspace
  field: FieldRow
  runs: RunRow
  tasks: TaskRow
  slots: Slot
  panes: Pane
  pane_usage: PaneUsage
  layouts: SavedLayout
  branches: Branch
  landings: Landing
  conversations: Conversation
  tour: TourStop
}

export type Collection = keyof View

/** The first change after `view.watch` holds every row of every collection. */
export type ViewChange = { [Name in Collection]?: { put: View[Name][]; remove: string[] } }

/** The collections that have a history, as they were at some moment. */
export type PastView = { [Name in Collection]?: View[Name][] }
