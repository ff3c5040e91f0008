import { z } from 'zod'
import type { Methods } from './method.ts'

export const TOUR_STEPS = 6

/** What the guide of `flk demo` says now. Only the demo's host has this row. */
export interface TourStop {
  id: 'tour'
  step: number
  title: string
  /** What has happened, and why. */
  text: string
  /** What to click. With neither this nor a button, there is only something to watch. */
  todo?: string
  button?: { label: string; move: TourMove }
  /** The panel to point at. */
  spot?: 'needs' | 'field' | 'claims'
  /** The pane to bring into view. */
  pane?: string
}

export const TourMove = z.enum(['first', 'second', 'retry', 'resume'])
export type TourMove = z.infer<typeof TourMove>

export const demoMethods = {
  'demo.move': {
    summary: "Does what the button in the demo's guide offers.",
    access: 'operator',
    params: z.strictObject({ move: TourMove }),
    result: z.void(),
  },
} satisfies Methods
