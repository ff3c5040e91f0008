import { KeyRound, Unplug } from 'lucide-react'
import { useCallback, useState } from 'react'
import { useConnection } from '../host/connection.ts'
import { useMachine } from '../host/machine.ts'
import { FollowsReplay } from '../host/view.ts'
import { DialogOutlet } from '../ui/dialog.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { ContextMenuOutlet } from '../ui/menu.tsx'
import { Toasts } from '../ui/toasts.tsx'
import { FaultBoundary } from './fault-boundary.tsx'
import type { Feature } from './feature.ts'
import { useNavigation } from './navigation.ts'
import { Page } from './page.tsx'
import styles from './shell.module.css'
import { useSides } from './sides.ts'
import { Splitter } from './splitter.tsx'
import { TopBar } from './top-bar.tsx'

function partsFor(features: Feature[], slot: Exclude<keyof Feature, 'commands' | 'places'>) {
  return features.flatMap(({ [slot]: Part }, index) =>
    Part
      ? [
          <FaultBoundary key={index}>
            <Part />
          </FaultBoundary>,
        ]
      : [],
  )
}

function Shell({ features }: { features: Feature[] }) {
  const sides = useSides()
  const page = useNavigation((navigation) => navigation.page)
  const covered = sides.right && page?.width === 'wide'
  // A narrow window makes the side narrower than `sides.rightWidth`.
  const [actualRightWidth, setActualRightWidth] = useState(sides.rightWidth)
  const observeRightWidth = useCallback((side: HTMLElement) => {
    const observer = new ResizeObserver(() => setActualRightWidth(side.getBoundingClientRect().width))
    observer.observe(side)
    return () => observer.disconnect()
  }, [])
  const [upper, ...lower] = partsFor(features, 'right')
  return (
    <div className={styles.shell}>
      <TopBar>{partsFor(features, 'toolbar')}</TopBar>
      {partsFor(features, 'banner')}
      <div className={styles.columns}>
        {sides.left && (
          <>
            <nav
              className={styles.side}
              style={{ width: sides.leftWidth }}
              aria-label="Agents and workspaces"
            >
              {partsFor(features, 'left')}
            </nav>
            <Splitter sets="leftWidth" />
          </>
        )}
        <main className={styles.centre}>
          <div inert={page !== undefined}>{partsFor(features, 'centre')}</div>
          {page && <Page key={page.title} {...page} beyond={covered ? actualRightWidth + 1 : 0} />}
        </main>
        {sides.right && upper && (
          <>
            {covered ? <span className={styles.splitter} /> : <Splitter sets="rightWidth" />}
            <aside
              ref={observeRightWidth}
              inert={covered}
              className={styles.side}
              style={{ width: sides.rightWidth }}
              aria-label="Field and commitments"
            >
              <div className={styles.stack} style={{ flex: sides.rightSplit }}>
                <FollowsReplay value>{upper}</FollowsReplay>
              </div>
              <Splitter sets="rightSplit" />
              <div className={styles.stack} style={{ flex: 100 - sides.rightSplit }}>
                <FollowsReplay value>{lower}</FollowsReplay>
              </div>
            </aside>
          </>
        )}
      </div>
      {sides.bottom && <div className={styles.bottom}>{partsFor(features, 'bottom')}</div>}
      {partsFor(features, 'resident')}
      <FaultBoundary>
        <DialogOutlet />
      </FaultBoundary>
      <ContextMenuOutlet />
      <Toasts />
    </div>
  )
}

export function App({ features }: { features: Feature[] }) {
  const { status } = useConnection()
  const { name, answer } = useMachine()
  if (status === 'connecting') {
    return (
      answer === 'unreachable' && (
        <EmptyState icon={Unplug} title={`The link to ${name} is down`}>
          Flock is reconnecting. The terminal that runs <code>flk connect</code> says why.
        </EmptyState>
      )
    )
  }
  if (status !== 'signed_out') return <Shell features={features} />
  return (
    <EmptyState icon={KeyRound} title="This browser is not signed in">
      Run <code>{name ? `flk connect ${name}` : 'flk'}</code> in a terminal. It opens Flock with a link that
      signs one browser in, once.
    </EmptyState>
  )
}
