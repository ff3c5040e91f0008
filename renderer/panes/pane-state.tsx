import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleOff,
  CirclePause,
  CircleDot,
  SquareTerminal,
  type LucideIcon,
} from 'lucide-react'
import { isChore, type Pane } from '../../core/api/panes.ts'
import { useSomeRow } from '../host/view.ts'
import type { Tone } from '../ui/theme.ts'
import styles from './panes.module.css'

export const agentOf = (pane: Pane) => pane.status?.agent ?? pane.agent
export const isLive = (pane: Pane) => pane.state !== 'exited'
export const isLiveAgent = (pane: Pane) => isLive(pane) && agentOf(pane) !== undefined
/** A run decides when the pane of one of its tasks starts again. */
export const isOwnedByRun = ({ purpose }: Pane) => !['shell', 'agent', 'command'].includes(purpose)
/** A run can leave hundreds of these, and none of them needs a look. */
export const isSpent = (pane: Pane) => isOwnedByRun(pane) && pane.exit_code === 0
export const workspaceOf = (pane: Pane) => pane.workspace ?? pane.cwd
export const listedIn = (workspace: string) => (pane: Pane) =>
  workspaceOf(pane) === workspace && !isChore(pane)

export interface Standing {
  word: string
  tone: Tone
  icon: LucideIcon
}

/** A pane's state in the developer's words. `unseen` is a turn that finished while they looked elsewhere. */
export function standingOf(pane: Pane, unseen = false): Standing {
  switch (pane.state) {
    case 'working':
      return { word: 'Working', tone: 'accent', icon: CircleDot }
    case 'blocked':
      return { word: 'Blocked', tone: 'amber', icon: CircleHelp }
    case 'failed':
      return { word: 'Failed', tone: 'red', icon: CircleAlert }
    case 'paused':
      return { word: 'Paused', tone: 'neutral', icon: CirclePause }
    case 'idle':
      if (unseen) return { word: 'Finished', tone: 'green', icon: CircleCheck }
      if (pane.status?.background) return { word: 'In background', tone: 'accent', icon: CircleDashed }
      return { word: 'Idle', tone: 'neutral', icon: agentOf(pane) ? Circle : SquareTerminal }
    case 'unknown':
      if (agentOf(pane)) return { word: 'Unknown', tone: 'neutral', icon: CircleDashed }
      return { word: pane.purpose === 'shell' ? 'Shell' : 'Running', tone: 'neutral', icon: SquareTerminal }
    case 'exited':
      if (pane.interrupted) return { word: 'Interrupted', tone: 'amber', icon: CircleOff }
      if (pane.exit_code) return { word: `Exited ${pane.exit_code}`, tone: 'red', icon: CircleOff }
      return { word: 'Exited', tone: 'neutral', icon: CircleOff }
  }
}

export function useStanding(pane: Pane): Standing {
  return standingOf(
    pane,
    useSomeRow('attention', (item) => item.pane === pane.id && item.kind === 'finished'),
  )
}

/** States differ in shape as well as colour, and none of them moves. */
export function StateIcon({ standing: { icon: Icon, tone } }: { standing: Pick<Standing, 'icon' | 'tone'> }) {
  return <Icon className={styles.state} data-tone={tone} aria-hidden />
}
