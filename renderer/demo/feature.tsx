import { ArrowRight, Bird, Eye, MousePointerClick } from 'lucide-react'
import { useEffect } from 'react'
import { TOUR_STEPS, type TourStop } from '../../core/api/demo.ts'
import { call } from '../host/connection.ts'
import { useMachine } from '../host/machine.ts'
import { setReplayAt, useReplaying, useRow } from '../host/view.ts'
import type { Feature } from '../shell/feature.ts'
import { closePage, revealPane } from '../shell/navigation.ts'
import { showSide } from '../shell/sides.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { WithCode } from '../ui/with-code.tsx'
import styles from './demo.module.css'
import { Introduction } from './introduction.tsx'

function endDemo(): Promise<void> {
  setReplayAt(undefined)
  return call('host.stop', {})
}

function Next({ stop: { step, button, todo } }: { stop: TourStop }) {
  const replaying = useReplaying()
  if (step === TOUR_STEPS && !todo && !button) return null
  if (button && !replaying) {
    return (
      <ActionButton small={false} variant="primary" run={() => call('demo.move', { move: button.move })}>
        {button.label}
        <ArrowRight aria-hidden />
      </ActionButton>
    )
  }
  const asked = replaying ? 'This is a replay. Return to live to go on.' : todo
  return (
    <p className={asked ? styles.todo : styles.watch}>
      {asked ? <MousePointerClick aria-hidden /> : <Eye aria-hidden />}
      {asked ?? 'Just watch.'}
    </p>
  )
}

function Guide({ stop }: { stop: TourStop }) {
  const { step, title, text, spot, pane } = stop
  useEffect(() => void (pane && revealPane(pane)), [pane])
  useEffect(() => {
    if (spot) showSide(spot === 'needs' ? 'left' : 'right')
    // A claim's page covers that panel.
    if (spot === 'field') closePage()
  }, [spot])
  return (
    <section className={styles.guide} aria-label="Demo guide" data-spot={spot}>
      <div className={styles.place}>
        <strong>Demo</strong>
        <span>
          Step {step} of {TOUR_STEPS}
        </span>
        <progress value={step} max={TOUR_STEPS} aria-hidden />
      </div>
      <div className={styles.told} aria-live="polite">
        <div>
          <h2>{title}</h2>
          <p>
            <WithCode text={text} />
          </p>
        </div>
        <Next stop={stop} />
      </div>
      <ActionButton variant="ghost" run={endDemo}>
        End the demo
      </ActionButton>
    </section>
  )
}

function Tour() {
  const stop = useRow('tour', 'tour')
  const ended = useMachine(({ answer }) => answer === 'none')
  if (!stop) return null
  if (!ended) return <Guide stop={stop} />
  return (
    <div className={styles.ended} role="alert">
      <EmptyState icon={Bird} title="The demo has ended">
        You can close this window. For a real agent, run <code>flk new "Your task"</code> in a repository of
        your own, and <code>flk</code> to watch it.
      </EmptyState>
    </div>
  )
}

/** The guide of `flk demo`. Any other host has no tour, and this shows nothing. */
export const demoFeature: Feature = { banner: Tour, centre: Introduction }
