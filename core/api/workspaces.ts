import { z } from 'zod'
import type { Methods } from './method.ts'

/** A folder that the developer has opened. Its id is its real, absolute path. */
export const Workspace = z.object({ id: z.string(), name: z.string(), opened_at: z.number() })
export type Workspace = z.infer<typeof Workspace>

export const workspaceMethods = {
  'workspace.open': {
    summary: 'Opens a folder in the window.',
    access: 'operator',
    params: z.strictObject({ path: z.string().min(1) }),
    result: Workspace,
  },
  'workspace.close': {
    summary: 'Takes a folder out of the window. Nothing in it is ended or deleted.',
    access: 'operator',
    params: z.strictObject({ id: z.string() }),
    result: z.void(),
  },
} satisfies Methods
