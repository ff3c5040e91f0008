import type { Clock } from '../api/clock.ts'
import type { Detector } from '../detection/detector.ts'

/** If other keys follow an Enter, the input box must clear within this time for that Enter to be the cause. */
const ENTER_EFFECT_MS = 1500

/** When a person, or `flk pane send`, last wrote to a pane. */
export interface KeyTimes {
  lastKeyAt(): number
  lastEnterAt(): number
}

/** A prompt that was pasted and not submitted. It is tracked until the developer submits or clears it. */
export class UnsubmittedPrompt {
  state: 'pending' | 'submitted' | 'cleared' = 'pending'

  constructor(detector: Detector, keys: KeyTimes, clock: Clock, pastedAt: number) {
    // An Enter up to this time preceded the paste or went to a dialog.
    let ignoreUntil = pastedAt
    let turnsBefore = detector.turnsBegun
    const updateState = () => {
      const { draft, menu } = detector.sight
      const enterAt = keys.lastEnterAt()
      const isEnterLatest = enterAt >= keys.lastKeyAt() || clock.now() - enterAt < ENTER_EFFECT_MS
      const followsEnter = enterAt > ignoreUntil && isEnterLatest
      // The turn may open a dialog before the empty box is seen.
      const isConsumed = draft === '' || (draft === undefined && detector.turnsBegun > turnsBefore)
      if (followsEnter && isConsumed) this.state = 'submitted'
      else if (draft === '') this.state = 'cleared'
      if (!followsEnter) turnsBefore = detector.turnsBegun
      if (menu || detector.status.state === 'blocked') ignoreUntil = clock.now()
      if (this.state !== 'pending') unsubscribe()
    }
    const unsubscribe = detector.looked.on(updateState)
    updateState()
  }
}
