import logo from '../../resources/icons/flock.svg'
import { useRow, useRows } from '../host/view.ts'
import styles from './demo.module.css'

/** In the demo, the introduction stands where the panes will be, until there is one. */
export function useIntroducing(): boolean {
  const step = useRow('tour', 'tour')?.step
  return useRows('panes').length === 0 && step !== undefined && step <= 2
}

export function Introduction() {
  if (!useIntroducing()) return null
  return (
    <div className={styles.introduction}>
      <img src={logo} alt="" />
      <h2>Flock in five minutes</h2>
      <p>
        The agents in this demo are scripted stand-ins, at work in a scratch repository. All else is the real
        Flock, kept apart from your own work and data.
      </p>
      <dl>
        <dt>Needs you</dt>
        <dd>Left: who is waiting for an answer</dd>
        <dt>Panes</dt>
        <dd>Here: each agent’s terminal</dd>
        <dt>Field</dt>
        <dd>Right: tasks, and why they wait or wake</dd>
        <dt>Commitments</dt>
        <dd>Right: finished work, for you to approve</dd>
        <dt>Timeline</dt>
        <dd>Below: a recording of all of it</dd>
      </dl>
      <p>The guide above waits for you at each step. Begin with its button.</p>
    </div>
  )
}
