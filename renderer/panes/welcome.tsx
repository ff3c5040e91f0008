import logo from '../../resources/icons/flock.svg'
import { useKeyLabel } from '../commands/command-button.tsx'
import { findCommand, runCommand } from '../commands/registry.ts'
import { useIntroducing } from '../demo/introduction.tsx'
import styles from './panes.module.css'

function Step({ command: id }: { command: string }) {
  const command = findCommand(id)
  const key = useKeyLabel(id)
  if (!command) return null
  return (
    <button type="button" onClick={() => runCommand(id)}>
      {command.icon && <command.icon aria-hidden />}
      {command.title}
      <small aria-hidden>{key}</small>
    </button>
  )
}

export function NoWorkspace() {
  return (
    <div className={styles.welcome}>
      <img src={logo} alt="" />
      <h2>Open a folder to begin</h2>
      <p>
        Flock runs your coding agents side by side, shows which one needs you, and checks what they call done.
      </p>
      <Step command="workspace.open" />
      <Step command="settings.open" />
      <p>
        New here? <code>flk demo</code>, in a terminal, is a five-minute tour that needs no account.
      </p>
    </div>
  )
}

export function NoPanes() {
  if (useIntroducing()) return null
  return (
    <div className={styles.welcome}>
      <h2>Nothing is running here</h2>
      <p>Start an agent or a shell. Panes keep running when you close this window.</p>
      <Step command="agent.new" />
      <Step command="pane.shell" />
      <Step command="workspace.open" />
    </div>
  )
}
