import { BellRing, Inbox, SkipForward } from 'lucide-react'
import { useState } from 'react'
import { byUrgency, isNew } from '../../core/api/attention.ts'
import { CommandButton } from '../commands/command-button.tsx'
import { desktop } from '../host/desktop.ts'
import { useSettings } from '../host/settings.ts'
import { useRows } from '../host/view.ts'
import type { Feature } from '../shell/feature.ts'
import { showSide, useSides } from '../shell/sides.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { Panel } from '../ui/panel.tsx'
import { Alerts } from './alerts.tsx'
import { NeedRow } from './need-row.tsx'
import styles from './needs-you.module.css'
import { goToNext, isAwake, queueOf } from './queue.ts'

/** A browser asks about notifications only on a click. */
function AllowNotifications() {
  const [permission, setPermission] = useState(() => globalThis.Notification?.permission)
  const { notifications } = useSettings()
  if (desktop || !notifications || permission !== 'default') return null
  return (
    <IconButton
      icon={BellRing}
      label="Allow notifications"
      onClick={() => Notification.requestPermission().then(setPermission)}
    />
  )
}

function NeedsYou() {
  const items = useRows('attention')
  const queue = queueOf(items)
  const snoozed = items.filter((item) => !isAwake(item)).sort(byUrgency)
  const badge = queue.length > 0 && (
    <Badge tone={queue.some(isNew) ? 'accent' : 'neutral'}>{queue.length}</Badge>
  )
  const actions = (
    <>
      <AllowNotifications />
      {queue.length > 0 && <CommandButton command="needs.next" />}
    </>
  )
  return (
    <Panel title="Needs you" className={styles.panel} badge={badge} actions={actions}>
      {queue.length === 0 && (
        <p className={styles.none}>Nothing for now. Questions, failures and finished work will wait here.</p>
      )}
      <ul>
        {queue.map((item) => (
          <NeedRow key={item.id} item={item} />
        ))}
      </ul>
      {snoozed.length > 0 && (
        <details className={styles.snoozed}>
          <summary>{snoozed.length} snoozed</summary>
          <ul>
            {snoozed.map((item) => (
              <NeedRow key={item.id} item={item} />
            ))}
          </ul>
        </details>
      )}
    </Panel>
  )
}

function focusQueue(): void {
  showSide('left')
  requestAnimationFrame(() => {
    const panel = document.querySelector<HTMLElement>(`.${styles.panel}`)
    ;(panel?.querySelector<HTMLElement>('[data-row]') ?? panel)?.focus()
  })
}

function FoldedCount() {
  const count = useRows('attention').filter(isAwake).length
  const folded = useSides((sides) => !sides.left)
  if (!folded || count === 0) return null
  return (
    <Button small variant="ghost" onClick={focusQueue}>
      Needs you <Badge tone="accent">{count}</Badge>
    </Button>
  )
}

const group = 'Agents'

export const needsYouFeature: Feature = {
  left: NeedsYou,
  toolbar: FoldedCount,
  resident: Alerts,
  commands: [
    {
      id: 'needs.next',
      title: 'Go to the next that needs you',
      group,
      icon: SkipForward,
      key: 'Mod+J',
      run: goToNext,
    },
    {
      id: 'needs.focus',
      title: 'Focus Needs you',
      group,
      icon: Inbox,
      key: 'Mod+Semicolon',
      run: focusQueue,
    },
  ],
}
