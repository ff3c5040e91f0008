import { contextBridge, ipcRenderer, webUtils } from 'electron'
import type { Desktop, DesktopRequest } from '../core/api/window.ts'
import { CHOOSE_FOLDER, REQUEST } from './channels.ts'

// The page listens only once it has signed in, so requests wait for it here.
const waiting: DesktopRequest[] = []
let listener: ((request: DesktopRequest) => void) | undefined

ipcRenderer.on(REQUEST, (_, request: DesktopRequest) =>
  listener ? listener(request) : waiting.push(request),
)

contextBridge.exposeInMainWorld('flockDesktop', {
  chooseFolder: () => ipcRenderer.invoke(CHOOSE_FOLDER),
  pathOf: (file) => webUtils.getPathForFile(file as File),
  onRequest(heard) {
    listener = heard
    for (const request of waiting.splice(0)) heard(request)
    return () => void (listener = undefined)
  },
} satisfies Desktop)
