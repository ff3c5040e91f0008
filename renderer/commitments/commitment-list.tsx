import { CircleCheck, Ellipsis, SquareTerminal, TimerReset, Unlink } from 'lucide-react'
import { useState } from 'react'
import type { Commitment } from '../../core/api/commitments.ts'
import { count } from '../../core/api/count.ts'
import { call } from '../host/connection.ts'
import { useReplaying, useRow } from '../host/view.ts'
import { revealPane } from '../shell/navigation.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { Menu } from '../ui/menu.tsx'
import { Notice } from '../ui/notice.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import sheet from '../ui/sheet.module.css'
import styles from './commitments.module.css'

const SHOWN_AT_FIRST = 20

export const isOutstanding = ({ ended_at }: Commitment) => ended_at === null
const isTroubled = ({ state, liveness, deadlock }: Commitment) =>
  state === 'overdue' || liveness !== 'alive' || deadlock !== null
const release = ({ id }: Commitment) => call('commitment.cancel', { commitment: id })

function CommitmentRow({ commitment }: { commitment: Commitment }) {
  const { id, owner, condition, state, liveness, due_at, recovery, why } = commitment
  const hasPane = useRow('panes', owner.id) !== undefined
  const replaying = useReplaying()
  const items = [
    hasPane && {
      label: 'Go to its pane',
      icon: SquareTerminal,
      run: () => revealPane(owner.id),
    },
    owner.id === 'operator' &&
      commitment.key === null && {
        label: 'Mark as done',
        icon: CircleCheck,
        run: () => call('commitment.satisfy', { commitment: id }),
      },
    {
      label: 'Start the deadline afresh',
      icon: TimerReset,
      run: () => call('commitment.extend', { commitment: id }),
    },
    { label: 'Release its owner', icon: Unlink, run: () => release(commitment) },
  ]
  return (
    <li className={styles.commitment}>
      <div>
        <strong className="truncate">{owner.name}</strong>
        {liveness === 'suspected' && (
          <Badge tone="amber" title="It is silent past its deadline, but its process lives.">
            suspected
          </Badge>
        )}
        {liveness === 'dead' && (
          <Badge tone="red" title="Its process has exited.">
            dead
          </Badge>
        )}
        <small title={`At the deadline: ${recovery}`}>
          {due_at === null ? (
            state
          ) : (
            <>
              due <RelativeTime at={due_at} />
            </>
          )}
        </small>
        <Menu items={items}>
          <IconButton icon={Ellipsis} label={`Actions for ${owner.name}`} disabled={replaying} data-row />
        </Menu>
      </div>
      <p className={`${sheet.small} truncate`} title={condition}>
        {condition}
      </p>
      {(state !== 'active' || liveness !== 'alive' || commitment.waits_for.length > 0) && (
        <p className={`${sheet.small} faint`}>{why}</p>
      )}
    </li>
  )
}

/** Each cycle once, though every commitment in it names it. */
export function Deadlocks({ commitments }: { commitments: Commitment[] }) {
  const cycles = new Map<string, Commitment[]>()
  for (const commitment of commitments) {
    if (!commitment.deadlock) continue
    const key = JSON.stringify([...new Set(commitment.deadlock.cycle)].sort())
    cycles.set(key, [...(cycles.get(key) ?? []), commitment])
  }
  return [...cycles].map(([key, members]) => (
    <Notice
      key={key}
      tone="red"
      role="alert"
      action={members.map((member) => (
        <ActionButton key={member.id} title={member.condition} run={() => release(member)}>
          Release {member.owner.name}
        </ActionButton>
      ))}
    >
      <strong>Deadlock: {members[0]!.deadlock!.cycle.join(' → ')}</strong>
      {'\n'}Each waits for the next. Release one from its commitment, and the others can go on.
    </Notice>
  ))
}

export function CommitmentList({ commitments }: { commitments: Commitment[] }) {
  const [most, setMost] = useState(SHOWN_AT_FIRST)
  if (commitments.length === 0) return null
  const ordered = commitments.toSorted((a, b) => Number(isTroubled(b)) - Number(isTroubled(a)))
  return (
    <>
      <h3 className={styles.heading}>Owners and deadlines</h3>
      <ul aria-label="Owners and deadlines">
        {ordered.slice(0, most).map((commitment) => (
          <CommitmentRow key={commitment.id} commitment={commitment} />
        ))}
      </ul>
      {ordered.length > most && (
        <Button small variant="ghost" onClick={() => setMost(most + SHOWN_AT_FIRST)}>
          {count(ordered.length - most, 'more commitment')}
        </Button>
      )}
    </>
  )
}
