import { Server } from 'lucide-react'
import { useConnection } from '../host/connection.ts'
import { useMachine } from '../host/machine.ts'
import { Badge } from '../ui/badge.tsx'
import styles from './shell.module.css'

export function MachineBadge() {
  const { name } = useMachine()
  if (!name) return null
  return (
    <span className={styles.machine} title={`All that you see runs on ${name}`}>
      <Server aria-label="Machine" />
      <span className="truncate">{name}</span>
    </span>
  )
}

export function ConnectionStatus() {
  const { status } = useConnection()
  const { name, answer } = useMachine()
  const remote = answer === 'none' ? 'Disconnected' : 'Reconnecting…'
  return (
    <span role="status">
      {status === 'reconnecting' && (
        <Badge tone="amber">{name ? remote : 'The host is away. Reconnecting…'}</Badge>
      )}
    </span>
  )
}
