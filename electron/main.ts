import { app, dialog } from 'electron'
import { messageOf } from '../core/api/refusal.ts'
import { takeOverHost } from '../core/cli/client.ts'
import { startHost, type Host } from '../core/host/host.ts'
import { disableAsarSupport } from '../core/store/asar.ts'
import { Home } from '../core/store/home.ts'
import { restoreNodeOptions } from '../core/store/node-options.ts'
import { showAlerts } from './alerts.ts'
import { leaveAppImage } from './app-image.ts'
import { launchOptions } from './launch-options.ts'
import { createTray, setApplicationMenu } from './menus.ts'
import { handleUncaughtErrors } from './uncaught-errors.ts'
import { startViewer } from './viewer.ts'
import { FlockWindow } from './window.ts'

let startedHost: Host | undefined

async function run(home: Home, folder: string): Promise<void> {
  const started = (async () => {
    await app.whenReady()
    const host = await takeOverHost(home, () => startHost({ home, uncaughtErrors }))
    startedHost = host
    return { host, window: new FlockWindow(host) }
  })()
  const open = async (path: string) => {
    const { host, window } = await started
    window.show(path ? { type: 'workspace', id: host.services.workspaces.open(path).id } : undefined)
  }
  const openOrSay = (path: string) =>
    open(path).catch(async (error: unknown) =>
      (await started).window.ask({
        type: 'error',
        message: 'Flock cannot open that',
        detail: messageOf(error),
      }),
    )
  app.on('second-instance', (_event, _argv, _cwd, data) => openOrSay((data as { folder: string }).folder))
  app.on('open-file', (event, path) => (event.preventDefault(), openOrSay(path)))
  app.on('activate', () => openOrSay(''))

  const { host, window } = await started
  setApplicationMenu(host, window)
  showAlerts(host, window, createTray(host, window))
  // Quitting closes the host first, and a host that `flk stop` has closed takes the app with it.
  app.on('before-quit', (event) => {
    event.preventDefault()
    void host.close()
  })
  void host.closed.then(() => window.quit())
  await openOrSay(folder)
}

async function startApp(home: Home): Promise<void> {
  if (leaveAppImage(home, process)) return app.exit(0)
  // After that, since an AppImage starts Electron a second time.
  restoreNodeOptions(process.env)
  const { folder = '' } = launchOptions
  // The single-instance lock lies in this folder, which makes it one app to a data folder.
  app.setPath('userData', home.folder('electron'))
  // Without a listener, Electron quits with its last window.
  app.on('window-all-closed', () => {})

  if (!app.requestSingleInstanceLock({ folder })) return app.exit(0)
  await run(home, folder)
}

async function giveUp(error: unknown): Promise<void> {
  console.error(messageOf(error))
  // The dialog blocks this process, so a host that stayed open would leave `flk` calls unanswered.
  await startedHost?.close().catch(console.error)
  // `flk` says why itself, and opens the browser instead.
  if (!launchOptions['from-flk'] && !launchOptions.viewer) {
    // Any sooner, Linux would show no dialog.
    await app.whenReady()
    dialog.showErrorBox('Flock cannot start', messageOf(error))
  }
  app.exit(1)
}

disableAsarSupport()
const ownHome = new Home()
const uncaughtErrors = handleUncaughtErrors(launchOptions.viewer ? undefined : ownHome)
// This call would drop the switch, which an AppImage adds where the system has no sandbox to offer.
if (!app.commandLine.hasSwitch('no-sandbox')) app.enableSandbox()
app.setName('Flock')
const starting = launchOptions.viewer ? startViewer(launchOptions.viewer) : startApp(ownHome)
starting.catch(giveUp)
