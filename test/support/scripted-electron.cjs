// The `electron` module, scripted from its documentation, for a machine on which Electron cannot run.
// Run as a program, this file stands in for the binary: it loads the built app.
const { EventEmitter } = require('node:events')
const { appendFileSync } = require('node:fs')
const Module = require('node:module')
const { join } = require('node:path')

const ignore = () => {}
const recordDialog = (title) => appendFileSync(join(process.env.HOME, 'dialogs'), `${title}\n`)

class BrowserWindow extends EventEmitter {
  static latest
  isVisible = false
  fullScreen = false
  requestedFullScreen = false
  webContents = Object.assign(new EventEmitter(), {
    send: ignore,
    setWindowOpenHandler: ignore,
    session: {
      setPermissionCheckHandler: ignore,
      setPermissionRequestHandler: ignore,
      flushStorageData: ignore,
    },
  })
  constructor() {
    super()
    BrowserWindow.latest = this
  }
  loadURL = async () => {}
  getNormalBounds = () => ({ width: 1440, height: 900 })
  isMinimized = () => false
  isFullScreen = () => this.fullScreen
  setFullScreen = (flag) => (this.requestedFullScreen = flag)
  show = () => (this.isVisible = true)
  hide = () => (this.isVisible = false)
  close = () => this.emit('close', { preventDefault: ignore })
  /** Ends the animation that `setFullScreen` starts on macOS. */
  finishTransition() {
    this.fullScreen = this.requestedFullScreen
    this.emit(this.fullScreen ? 'enter-full-screen' : 'leave-full-screen')
  }
}

class Notification extends EventEmitter {
  static instances = []
  static isSupported = () => true
  show = () => Notification.instances.push(this)
  close = ignore
}

class Tray extends EventEmitter {
  title = ''
  constructor() {
    super()
    if (process.env.SCRIPTED_TRAY_ERROR) throw new Error(process.env.SCRIPTED_TRAY_ERROR)
  }
  setContextMenu = ignore
  setToolTip = ignore
  setTitle = (title) => (this.title = title)
}

const electron = {
  app: Object.assign(new EventEmitter(), {
    commandLine: { hasSwitch: () => false },
    dock: { bounce: ignore },
    enableSandbox: ignore,
    exit: (code) => process.exit(code),
    requestSingleInstanceLock: () => true,
    setBadgeCount: ignore,
    setName: ignore,
    setPath: ignore,
    whenReady: async () => {},
  }),
  BrowserWindow,
  dialog: {
    /** Blocks the thread, as the real one does until it is closed. */
    showErrorBox(title) {
      recordDialog(title)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
    },
  },
  ipcMain: { handle: ignore },
  Menu: { buildFromTemplate: (template) => template, setApplicationMenu: ignore },
  nativeTheme: {},
  Notification,
  Tray,
}
module.exports = electron

if (require.main === module) {
  Module.registerHooks({
    resolve: (specifier, context, next) => next(specifier === 'electron' ? __filename : specifier, context),
  })
  // What a packaged Electron does to its main process before the app loads.
  if (process.env.NODE_OPTIONS) process.env.NODE_OPTIONS = ''
  process.on('uncaughtException', (error) => {
    if (process.listenerCount('uncaughtException') === 1) electron.dialog.showErrorBox(error.message)
  })
  process.on('SIGUSR2', () => {
    void Promise.reject(new Error('scripted rejection'))
    throw new Error('scripted exception')
  })
  require(join(process.argv[2], 'out/main/electron.cjs'))
}
