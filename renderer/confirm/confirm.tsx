import { useEffect, useState, type KeyboardEvent } from 'react'
import type { Confirmation } from '../../core/api/confirmations.ts'
import { call } from '../host/connection.ts'
import { useRows } from '../host/view.ts'
import type { Feature } from '../shell/feature.ts'
import { Button } from '../ui/button.tsx'
import { Dialog, DialogActions } from '../ui/dialog.tsx'
import { attempt } from '../ui/toasts.tsx'
import styles from './confirm.module.css'

/** The dialog takes the keyboard unasked, so a key that was meant for a terminal must not allow anything. */
const QUIET_MS = 500

function Question({ asked }: { asked: Confirmation }) {
  const [keys, setKeys] = useState(0)
  const [quietSince, setQuietSince] = useState<number>()
  const armed = quietSince === keys
  useEffect(() => {
    const timer = setTimeout(() => setQuietSince(keys), QUIET_MS)
    return () => clearTimeout(timer)
  }, [keys])

  const answer = (allow: boolean) => attempt(call('confirmation.answer', { id: asked.id, allow }))
  const onKeyDown = ({ key }: KeyboardEvent) => {
    if (armed && key.toLowerCase() === 'y') answer(true)
    else if (key.length === 1 && key !== ' ') setKeys(keys + 1)
  }
  return (
    <Dialog title="Run this as you?" size="small" onClose={() => answer(false)}>
      <div role="presentation" className={styles.question} onKeyDown={onKeyDown}>
        <p className="muted">
          A command in <strong>{asked.pane_name}</strong> needs your authority. Allow it only if you typed it.
        </p>
        <div className={styles.call}>
          <code>{asked.method}</code>
          <p className="muted">{asked.summary}</p>
          <dl>
            {asked.details.map(([name, text]) => (
              <div key={name}>
                <dt className="faint">{name}</dt>
                <dd>{text}</dd>
              </div>
            ))}
          </dl>
        </div>
        <DialogActions>
          <Button autoFocus onClick={() => answer(false)}>
            Refuse <kbd>Esc</kbd>
          </Button>
          <Button variant="primary" disabled={!armed} onClick={() => answer(true)}>
            Allow <kbd>Y</kbd>
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  )
}

function Confirmations() {
  const [asked] = useRows('confirmations')
  return asked && <Question key={asked.id} asked={asked} />
}

export const confirmFeature: Feature = { resident: Confirmations }
