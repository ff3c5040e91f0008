import type { IDockviewPanelProps } from 'dockview-react'
import { History, Play, RotateCw } from 'lucide-react'
import { useEffect, useState, useSyncExternalStore } from 'react'
import type { Pane } from '../../core/api/panes.ts'
import { call } from '../host/connection.ts'
import { useRow } from '../host/view.ts'
import { revealPane } from '../shell/navigation.ts'
import { TerminalView } from '../terminal/terminal-view.tsx'
import { Button } from '../ui/button.tsx'
import { attempt } from '../ui/toasts.tsx'
import { useShownPanes } from './arrangement.ts'
import { closePane, paneMenu, restartPane, resumeConversation, togglePause } from './pane-actions.ts'
import { standingOf, StateIcon } from './pane-state.tsx'
import styles from './panes.module.css'
import { isRestartable, useRestartRefusal } from './restart-refusal.ts'

function Ended({ pane }: { pane: Pane }) {
  const conversation = useRow('conversations', pane.id)
  const successor = useRow('panes', conversation?.resumed_in)
  const resumable = conversation?.resumable === true
  const restartRefusal = useRestartRefusal(pane)
  return (
    <div className={styles.notice}>
      <StateIcon standing={standingOf(pane)} />
      <p role="status">
        {pane.interrupted
          ? 'Interrupted when Flock or the machine stopped.'
          : `Exited with code ${pane.exit_code}.`}
        {restartRefusal && ` ${restartRefusal}`}
      </p>
      {resumable && (
        <Button small variant="primary" icon={History} onClick={() => attempt(resumeConversation(pane))}>
          Resume conversation
        </Button>
      )}
      {successor && (
        <Button small onClick={() => revealPane(successor.id)}>
          Continues in {successor.name}
        </Button>
      )}
      {isRestartable(pane) && (
        <Button
          small
          icon={RotateCw}
          disabled={restartRefusal !== undefined}
          onClick={() => attempt(restartPane(pane))}
        >
          Restart
        </Button>
      )}
      <Button small variant="ghost" onClick={() => attempt(closePane(pane))}>
        Close
      </Button>
    </div>
  )
}

function Paused({ pane }: { pane: Pane }) {
  return (
    <div className={styles.notice} data-floating>
      <StateIcon standing={standingOf(pane)} />
      <p role="status">Paused. Its processes are stopped.</p>
      <Button small variant="primary" icon={Play} onClick={() => attempt(togglePause(pane))}>
        Resume
      </Button>
    </div>
  )
}

function ShownPane({ pane }: { pane: Pane }) {
  const { id } = pane
  useEffect(() => {
    useShownPanes.setState((shown) => [...shown, id], true)
    return () => useShownPanes.setState((shown) => shown.filter((other) => other !== id), true)
  }, [id])
  // As in any terminal, leaving a shell closes it. One that ended unseen, or badly, stays to be read.
  const left = pane.purpose === 'shell' && pane.exit_code === 0
  const [leftBefore] = useState(left)
  useEffect(() => {
    if (left && !leftBefore) void attempt(call('pane.close', { pane: id }))
  }, [id, left, leftBefore])
  return (
    <section className={styles.pane} aria-label={`Pane ${pane.name}`}>
      <TerminalView pane={id} name={pane.name} menu={() => paneMenu(pane)} />
      {pane.state === 'exited' && <Ended pane={pane} />}
      {pane.state === 'paused' && <Paused pane={pane} />}
    </section>
  )
}

/** A pane behind another tab has no terminal at all: the pane host keeps its screen. */
export function PaneView({ api }: IDockviewPanelProps) {
  const pane = useRow('panes', api.id)
  const visible = useSyncExternalStore(
    (changed) => {
      const listening = api.onDidVisibilityChange(changed)
      return () => listening.dispose()
    },
    () => api.isVisible,
  )
  return pane && visible ? <ShownPane pane={pane} /> : null
}
