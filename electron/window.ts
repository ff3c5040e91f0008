import { app, dialog, ipcMain, nativeTheme, type BrowserWindow, type MessageBoxOptions } from 'electron'
import type { DesktopRequest } from '../core/api/window.ts'
import type { Host } from '../core/host/host.ts'
import { installation } from '../core/store/installation.ts'
import { MACOS } from '../core/store/platform.ts'
import { CHOOSE_FOLDER, REQUEST } from './channels.ts'
import { confinedWindow, type Size } from './confined-window.ts'

const SIZE = 'window_size'

/** The one window. It shows the host's own page and can go nowhere else. Closing it only hides it. */
export class FlockWindow {
  readonly #window: BrowserWindow
  readonly #loaded: Promise<void>
  #isHidePending = false

  constructor(host: Host) {
    const { documents } = host.kernel
    const { settings } = host.services
    const followTheme = () => (nativeTheme.themeSource = settings.values.theme)
    settings.changed.on(followTheme)
    followTheme()

    const url = host.signInUrl()
    const { origin } = new URL(url)
    const window = confinedWindow(origin, { size: documents.get<Size>(SIZE), preload: installation.preload })
    this.#window = window
    window.on('close', (event) => {
      event.preventDefault()
      // A hidden full-screen window would leave a black Space. macOS leaves full screen asynchronously.
      this.#isHidePending = MACOS && (this.#isHidePending || window.isFullScreen())
      if (this.#isHidePending) window.setFullScreen(false)
      else window.hide()
    })
    window.on('leave-full-screen', () => {
      if (this.#isHidePending) window.hide()
      this.#isHidePending = false
    })
    const rememberSize = () => {
      const { width, height } = window.getNormalBounds()
      documents.set(SIZE, { width, height })
    }
    host.kernel.onClose(rememberSize)

    this.#offerFolderDialog(origin)
    this.#loaded = window.loadURL(url).catch(console.error)
  }

  /** Brings the window to the front, and passes a request on to its page. */
  show(request?: DesktopRequest): void {
    this.#isHidePending = false
    if (this.#window.isMinimized()) this.#window.restore()
    this.#window.show()
    if (request) void this.#loaded.then(() => this.#window.webContents.send(REQUEST, request))
  }

  /** Bounces the Dock icon once, or flashes the taskbar button. */
  requestAttention(): void {
    if (MACOS) app.dock?.bounce()
    else if (!this.#window.isFocused()) this.#window.flashFrame(true)
  }

  /** Gives the button that was chosen. On macOS a dialog with no window would hold up the host until it closed. */
  async ask(options: MessageBoxOptions): Promise<number> {
    this.show()
    return (await dialog.showMessageBox(this.#window, options)).response
  }

  quit(): void {
    // `app.exit` does not wait for local storage to be written.
    this.#window.webContents.session.flushStorageData()
    app.exit(0)
  }

  #offerFolderDialog(origin: string): void {
    ipcMain.handle(CHOOSE_FOLDER, async ({ senderFrame }) => {
      if (senderFrame?.origin !== origin) return undefined
      const chosen = await dialog.showOpenDialog(this.#window, {
        properties: ['openDirectory', 'createDirectory'],
      })
      return chosen.filePaths[0]
    })
  }
}
