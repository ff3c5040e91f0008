import { app, Notification, type Tray } from 'electron'
import { isNew } from '../core/api/attention.ts'
import type { Host } from '../core/host/host.ts'
import { MACOS } from '../core/store/platform.ts'
import { showAppleScriptNotification } from './apple-script.ts'
import type { FlockWindow } from './window.ts'

/** Notification servers on Linux read the body as markup. */
const asText = (text: string) =>
  process.platform === 'linux' ? text.replaceAll('&', '&amp;').replaceAll('<', '&lt;') : text

/** Keeps notifications, badge and tray in step with Needs you, also while the window is closed. */
export function showAlerts({ kernel, services }: Host, window: FlockWindow, tray: Tray): void {
  // A notification that is garbage collected no longer hears its click.
  const shown = new Map<string, Notification>()
  services.attention.raised.on((item) => {
    if (!services.settings.values.notifications) return
    const showFallback = () => {
      window.requestAttention()
      if (MACOS) showAppleScriptNotification(item.title, item.detail)
    }
    if (!Notification.isSupported()) return showFallback()
    const notification = new Notification({ title: item.title, body: asText(item.detail) })
    shown.set(item.id, notification)
    // macOS refuses the notifications of an unsigned app, although `isSupported` is true.
    notification.on('failed', () => shown.delete(item.id) && showFallback())
    notification.on('click', () => window.show({ type: 'need', id: item.id })).show()
  })

  const count = () => {
    const ids = new Set(
      kernel.views
        .rows('attention')
        .filter(isNew)
        .map(({ id }) => id),
    )
    app.setBadgeCount(ids.size)
    // An app without permission to notify gets no badge on macOS.
    if (MACOS) tray.setTitle(ids.size > 0 ? String(ids.size) : '')
    tray.setToolTip(ids.size > 0 ? `Flock: ${ids.size} waiting for you` : 'Flock')
    for (const [id, notification] of shown) if (!ids.has(id) && shown.delete(id)) notification.close()
  }
  kernel.views.touched.on((name) => name === 'attention' && kernel.clock.after(0, count))
  count()
}
