import { useEffect, useState } from 'react'
import { isNew, type AttentionEvent, type AttentionItem } from '../../core/api/attention.ts'
import { call, hostEvents, useConnected } from '../host/connection.ts'
import { desktop } from '../host/desktop.ts'
import { useMachine } from '../host/machine.ts'
import { currentSettings } from '../host/settings.ts'
import { useRow, useRows } from '../host/view.ts'
import { useNavigation } from '../shell/navigation.ts'
import { attempt } from '../ui/toasts.tsx'
import { goTo } from './queue.ts'
import { useViewingReport } from './viewing.ts'

function useBadge(): void {
  const count = useRows('attention').filter(isNew).length
  const name = useRow(
    'workspaces',
    useNavigation(({ workspace }) => workspace),
  )?.name
  const machine = useMachine().name
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ''}${name ? `${name} – ` : ''}Flock${machine ? ` on ${machine}` : ''}`
  }, [count, name, machine])
}

/** In Electron the main process notifies, since it runs with the window closed too. */
function notify(item: AttentionItem): void {
  if (desktop || !currentSettings().notifications || globalThis.Notification?.permission !== 'granted') return
  // The tag makes one notification of the same event in several tabs.
  new Notification(item.title, { body: item.detail, tag: item.id }).addEventListener('click', () => {
    focus()
    void attempt(goTo(item))
  })
}

export function Alerts() {
  const connected = useConnected()
  const [latest, setLatest] = useState<AttentionItem>()
  useViewingReport()
  useBadge()
  useEffect(() => {
    if (!connected) return
    call('events.watch', { type: 'attention.raised' }).catch(() => {})
    return hostEvents.on((event) => {
      if (event.type !== 'attention.raised') return
      const { item } = event as AttentionEvent
      setLatest(item)
      notify(item)
    })
  }, [connected])
  return (
    <div className="visually-hidden" aria-live="polite">
      {latest && <p key={latest.id}>{`Needs you: ${latest.title}. ${latest.detail}`}</p>}
    </div>
  )
}
