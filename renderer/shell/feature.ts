import type { ComponentType } from 'react'
import type { Command } from '../commands/registry.ts'

/** What one folder of the renderer adds to the window. */
export interface Feature {
  commands?: Command[]
  /** What the palette offers besides commands, such as panes to go to. */
  places?(): Command[]
  /** Across the window, under the top bar. */
  banner?: ComponentType
  /** A `Panel` on the left. */
  left?: ComponentType
  centre?: ComponentType
  /** A `Panel` on the right, where all are in view at once. */
  right?: ComponentType
  /** Under all three columns, as tall as it makes itself. */
  bottom?: ComponentType
  /** Buttons at the right of the top bar. */
  toolbar?: ComponentType
  /** Mounted for as long as the window is signed in, whatever is folded away. */
  resident?: ComponentType
}
