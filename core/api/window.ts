import { z } from 'zod'
import type { Methods } from './method.ts'

/** Room for a layout of a few thousand panes. */
const MAX_LAYOUT_LENGTH = 1_000_000
export const MAX_COMPLETIONS = 200

/** Under `flk connect`, names the machine that the page shows. */
export const MACHINE_HEADER = 'Flock-Machine'

/** The last layout that a window saved since the host started. Its `id` is the workspace's. */
export interface SavedLayout {
  id: string
  layout: string
  window_id?: string
}

export const windowMethods = {
  'layout.get': {
    summary: "Gives the arrangement of a workspace's panes, as the window last saved it.",
    access: 'operator',
    params: z.strictObject({ workspace: z.string() }),
    result: z.object({ layout: z.string().nullable() }),
  },
  'layout.save': {
    summary: "Keeps the arrangement of a workspace's panes. Only the window reads it.",
    access: 'operator',
    params: z.strictObject({
      workspace: z.string(),
      layout: z.string().max(MAX_LAYOUT_LENGTH),
      window_id: z.string().max(100).optional(),
    }),
    result: z.void(),
  },
  'pane.busy': {
    summary: 'Says whether closing a pane would end more than a shell at its prompt.',
    access: 'operator',
    slow_read: true,
    params: z.strictObject({ pane: z.string() }),
    result: z.boolean(),
  },
  'folder.complete': {
    summary: 'Lists the folders whose paths begin as typed.',
    access: 'operator',
    slow_read: true,
    params: z.strictObject({ typed: z.string() }),
    result: z.array(z.string()),
  },
} satisfies Methods

/** What Electron's main process asks of the window. */
export type DesktopRequest =
  | { type: 'command'; id: string }
  | { type: 'workspace'; id: string }
  | { type: 'need'; id: string }

/** All that the preload script gives the page. In a browser there is none. */
export interface Desktop {
  chooseFolder(): Promise<string | undefined>
  /** The path of a file that was dropped on the window. */
  pathOf(file: object): string
  onRequest(listener: (request: DesktopRequest) => void): () => void
}
