import { BadgeCheck } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { count } from '../../core/api/count.ts'
import { CommandButton } from '../commands/command-button.tsx'
import { useRows } from '../host/view.ts'
import { useNavigation } from '../shell/navigation.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { Panel } from '../ui/panel.tsx'
import { isUndecided } from './claim-actions.tsx'
import { ClaimCard } from './claim-card.tsx'
import { CommitmentList, Deadlocks, isOutstanding } from './commitment-list.tsx'
import styles from './commitments.module.css'

const UNFOLDED_CARDS = 3
const UNDECIDED_AT_FIRST = 30
const DECIDED_AT_FIRST = 5
const MORE_AT_ONCE = 30

/** Outlives the panel, which must not take the keyboard again each time that its side is unfolded. */
let revealed: unknown

export function CommitmentsPanel() {
  const claims = useRows('claims')
  const commitments = useRows('commitments').filter(isOutstanding)
  const wanted = useNavigation((navigation) => navigation.wantedClaim)
  const [more, setMore] = useState(0)
  const list = useRef<HTMLDivElement>(null)
  useEffect(() => {
    if (wanted === revealed) return
    revealed = wanted
    const card = list.current?.querySelector<HTMLElement>(`[data-claim="${CSS.escape(wanted?.id ?? '')}"]`)
    card?.scrollIntoView({ block: 'nearest' })
    card?.focus({ preventScroll: true })
  }, [wanted])

  // Oldest first whatever their state, so that no card moves from under the pointer until it is decided.
  const undecided = claims.filter((claim) => isUndecided(claim) || claim.needs_you)
  const decided = claims
    .filter((claim) => !isUndecided(claim) && !claim.needs_you)
    .sort((a, b) => b.updated_at - a.updated_at)
  const cards = (some: typeof claims, most: number) =>
    some
      .filter(({ id }, index) => index < most + more || id === wanted?.id)
      .map((claim, index) => (
        <ClaimCard
          key={claim.id}
          claim={claim}
          unfolded={some === undecided && (index < UNFOLDED_CARDS || claim.id === wanted?.id)}
        />
      ))
  const [upper, lower] = [cards(undecided, UNDECIDED_AT_FIRST), cards(decided, DECIDED_AT_FIRST)]
  const hidden = claims.length - upper.length - lower.length
  const waiting = undecided.filter(({ needs_you }) => needs_you).length
  return (
    <Panel
      title="Commitments"
      badge={waiting > 0 && <Badge tone="accent">{waiting} to decide</Badge>}
      actions={<CommandButton command="metrics.open" />}
    >
      {claims.length + commitments.length === 0 ? (
        <EmptyState icon={BadgeCheck} title="Nothing is claimed yet">
          When an agent says that it is done, its diff and check result come here for you to approve. To claim
          your own changes, run <code>flk propose</code>.
        </EmptyState>
      ) : (
        <div ref={list} className={styles.list}>
          <Deadlocks commitments={commitments} />
          {/* One list, so that a card keeps the keyboard when it is decided and moves down. */}
          {[
            ...upper,
            <CommitmentList key="commitments" commitments={commitments} />,
            lower.length > 0 && (
              <h3 key="decided" className={styles.heading}>
                Decided
              </h3>
            ),
            ...lower,
          ]}
          {hidden > 0 && (
            <Button small variant="ghost" onClick={() => setMore(more + MORE_AT_ONCE)}>
              {count(hidden, 'more claim')}
            </Button>
          )}
        </div>
      )}
    </Panel>
  )
}
