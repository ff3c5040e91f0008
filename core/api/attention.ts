import { z } from 'zod'
import { Dialog, Failure } from './agent-status.ts'
import type { Methods } from './method.ts'

/** Most urgent first, which is the order of the queue. */
const NEED_KINDS = ['blocked', 'failed', 'claim', 'commitment', 'task', 'finished', 'notice'] as const

/** Something that waits for the developer, as its source describes it. */
export const Need = z.object({
  /** Names one event: the next dialog, turn or claim version has another id, and notifies again. */
  id: z.string(),
  kind: z.enum(NEED_KINDS),
  /** Who or what, such as the name of a pane or task. */
  title: z.string(),
  /** The question, the cause or the summary. */
  detail: z.string(),
  since: z.number(),
  workspace: z.string().optional(),
  /** Where a jump to it goes. */
  pane: z.string().optional(),
  claim: z.string().optional(),
  task: z.string().optional(),
  last_reply: z.string().optional(),
  /** Answered with `pane.answer`. */
  dialog: Dialog.optional(),
  failure: Failure.optional(),
  /** The id of a prompt that waits or has failed. Its notice stays until it is delivered or cancelled. */
  prompt: z.string().optional(),
  /** A run that waits for variables of its environment. Answered with `run.resume`. */
  held_run: z.object({ run: z.string(), variables: z.array(z.string()) }).optional(),
})
export type Need = z.infer<typeof Need>

/**
 * A row of Needs you. A `finished` or `notice` item leaves once it is seen; any other stays until its
 * cause is gone. The badge counts those that are `unread` and not snoozed.
 */
export const AttentionItem = Need.extend({ unread: z.boolean(), snoozed_until: z.number().optional() })
export type AttentionItem = z.infer<typeof AttentionItem>

/** In `flk events` once for each new item and each ended snooze, but never for a pane in view. */
export type AttentionEvent = { type: 'attention.raised'; at: number; item: AttentionItem }

/** What the badge counts. */
export const isNew = (item: AttentionItem) => item.unread && item.snoozed_until === undefined

export function byUrgency(a: Need, b: Need): number {
  return NEED_KINDS.indexOf(a.kind) - NEED_KINDS.indexOf(b.kind) || a.since - b.since
}

const MAX_SNOOZE_MS = 30 * 24 * 60 * 60 * 1000

export const attentionMethods = {
  'attention.list': {
    summary: 'Lists what waits for the developer, most urgent first.',
    access: 'anyone',
    params: z.strictObject({}),
    result: z.array(AttentionItem),
  },
  'attention.viewing': {
    summary: 'Says which panes this window has in view while it has the focus. Their items count as seen.',
    access: 'operator',
    params: z.strictObject({ panes: z.array(z.string()) }),
    result: z.void(),
  },
  'attention.see': {
    summary: 'Marks an item as seen.',
    access: 'operator',
    params: z.strictObject({ id: z.string() }),
    result: z.void(),
  },
  'attention.mark_unread': {
    summary: 'Marks an item as unread, given its id or that of a pane whose last turn was seen.',
    access: 'operator',
    params: z.strictObject({ id: z.string() }),
    result: z.void(),
  },
  'attention.snooze': {
    summary: 'Sets an item aside for a time, after which it is raised again. 0 ends a snooze.',
    access: 'operator',
    params: z.strictObject({ id: z.string(), ms: z.number().min(0).max(MAX_SNOOZE_MS) }),
    result: z.void(),
  },
} satisfies Methods
