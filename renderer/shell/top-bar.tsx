import { Search } from 'lucide-react'
import type { ReactNode } from 'react'
import { CommandButton, useKeyLabel } from '../commands/command-button.tsx'
import { runCommand } from '../commands/registry.ts'
import { useRow } from '../host/view.ts'
import { ConnectionStatus, MachineBadge } from './machine.tsx'
import { useNavigation } from './navigation.ts'
import styles from './shell.module.css'
import { useSides } from './sides.ts'

export function TopBar({ children }: { children: ReactNode }) {
  const sides = useSides()
  const workspace = useRow(
    'workspaces',
    useNavigation((navigation) => navigation.workspace),
  )
  return (
    <header className={styles.bar}>
      <div>
        <CommandButton command="side.left" aria-pressed={sides.left} />
        <MachineBadge />
        <h1 className="truncate" title={workspace?.id}>
          {workspace?.name ?? 'Flock'}
        </h1>
        <ConnectionStatus />
      </div>
      <button type="button" className={styles.search} onClick={() => runCommand('palette.open')}>
        <Search aria-hidden />
        Commands
        <small aria-hidden>{useKeyLabel('palette.open')}</small>
      </button>
      <div>
        {children}
        <CommandButton command="side.bottom" aria-pressed={sides.bottom} />
        <CommandButton command="side.right" aria-pressed={sides.right} />
        <CommandButton command="settings.open" />
      </div>
    </header>
  )
}
