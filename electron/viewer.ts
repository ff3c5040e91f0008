import { writeSync } from 'node:fs'
import { app, Menu } from 'electron'
import { confinedWindow } from './confined-window.ts'

/**
 * The window of `flk connect` and `flk demo`, which has no host of its own and quits when it is closed. With no
 * preload script the page does as in a browser, and so asks its host, not this machine, for folders.
 */
export async function startViewer(profile: string): Promise<void> {
  const url = process.env.FLOCK_VIEWER_URL ?? ''
  app.setPath('userData', profile)
  // Away from macOS the stock menu would take Ctrl+C, Ctrl+R and Ctrl+W from the panes.
  Menu.setApplicationMenu(
    process.platform === 'darwin'
      ? Menu.buildFromTemplate([{ role: 'appMenu' }, { role: 'editMenu' }, { role: 'windowMenu' }])
      : null,
  )
  await app.whenReady()
  const window = confinedWindow(new URL(url).origin)
  // The page guards against a browser's Ctrl+W. Here that would keep the window open without a word.
  window.webContents.on('will-prevent-unload', (event) => event.preventDefault())
  await window.loadURL(url)
  window.show()
  // `flk` waits for this, and otherwise opens the browser.
  writeSync(1, 'shown\n')
}
