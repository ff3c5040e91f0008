import { BrowserWindow, nativeTheme, shell, type Rectangle } from 'electron'
import { installation } from '../core/store/installation.ts'

export type Size = Pick<Rectangle, 'width' | 'height'>

/** Copy and Paste in a pane's menu, and the notifications of a page that has no preload script. */
const PERMISSIONS = new Set(['clipboard-read', 'clipboard-sanitized-write', 'notifications'])

/** A page that crashes again this soon is reloaded only when the developer comes back to it. */
const CRASH_LOOP_MS = 10_000

/** A window, not yet shown, that can hold the page of one origin and go nowhere else. */
export function confinedWindow(origin: string, { size, preload }: { size?: Size; preload?: string } = {}) {
  const window = new BrowserWindow({
    ...(size ?? { width: 1440, height: 900 }),
    minWidth: 820,
    minHeight: 480,
    show: false,
    title: 'Flock',
    icon: installation.resource('icons', 'flock.png'),
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#111216' : '#ffffff',
    webPreferences: {
      ...(preload && { preload }),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      // The spell checker would download dictionaries.
      spellcheck: false,
    },
  })
  const { webContents } = window
  const isOwn = (url: string) => URL.parse(url)?.origin === origin
  webContents.on('will-frame-navigate', (event) => isOwn(event.url) || event.preventDefault())
  webContents.on('will-redirect', (event) => isOwn(event.url) || event.preventDefault())
  webContents.setWindowOpenHandler(({ url }) => {
    if (/^https?:\/\//i.test(url)) shell.openExternal(url).catch(console.error)
    return { action: 'deny' }
  })
  webContents.session.setPermissionCheckHandler(
    (_, permission, from) => isOwn(from) && PERMISSIONS.has(permission),
  )
  webContents.session.setPermissionRequestHandler((_, permission, answer, { requestingUrl }) =>
    answer(isOwn(requestingUrl) && PERMISSIONS.has(permission)),
  )
  // The panes are in another process, so a reload loses nothing.
  let crashedAt = -Infinity
  webContents.on('render-process-gone', () => {
    if (performance.now() - crashedAt > CRASH_LOOP_MS) window.reload()
    crashedAt = performance.now()
  })
  window.on('focus', () => webContents.isCrashed() && window.reload())
  return window
}
