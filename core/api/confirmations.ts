import { z } from 'zod'
import type { Methods } from './method.ts'

/** An operator's command that was typed in a shell pane, and waits for a key in the window. */
export const Confirmation = z.object({
  id: z.string(),
  pane: z.string(),
  pane_name: z.string(),
  method: z.string(),
  summary: z.string(),
  /** Its parameters, each as a name and a text. */
  details: z.array(z.tuple([z.string(), z.string()])),
})
export type Confirmation = z.infer<typeof Confirmation>

export const confirmationMethods = {
  'confirmation.answer': {
    summary: "Allows or refuses an operator's command that was typed in a shell pane.",
    access: 'operator',
    params: z.strictObject({ id: z.string(), allow: z.boolean() }),
    result: z.void(),
  },
} satisfies Methods
