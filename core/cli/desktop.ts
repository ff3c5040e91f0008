import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { Refusal } from '../api/refusal.ts'
import { findExecutable } from '../panes/executable.ts'
import { daemonPid } from '../store/daemon.ts'
import type { Home } from '../store/home.ts'
import { installation } from '../store/installation.ts'
import { getAppEnvironment } from '../store/node-options.ts'
import { WINDOWS } from '../store/platform.ts'
import { systemProgram } from '../windows/programs.ts'
import { electronBinary } from './electron-binary.ts'

const START_TIMEOUT_MS = 60_000
const POLL_MS = 50
const CHROMIUMS = ['google-chrome', 'chromium', 'chromium-browser']

export const hasDisplay = () =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)

/** Resolves once the app is the host, or has handed the folder to the app that is. Refuses with why not. */
export async function openApp(home: Home, folder: string | undefined): Promise<void> {
  if (!hasDisplay()) throw new Refusal('There is no display for Electron')
  const binary = await electronBinary({ home })
  const logFile = join(home.folder('logs'), 'app.log')
  const log = openSync(logFile, 'a', 0o600)
  const app = spawn(binary, [installation.root, '--from-flk', `--folder=${folder ?? ''}`], {
    cwd: home.root,
    detached: true,
    stdio: ['ignore', log, log],
    env: { ...getAppEnvironment(process.env), FLOCK_HOME: home.root },
  })
  closeSync(log)
  await once(app, 'spawn')
  app.unref()
  for (let waited = 0; waited < START_TIMEOUT_MS && !app.signalCode && !app.exitCode; waited += POLL_MS) {
    if (app.exitCode === 0 || (await daemonPid(home, 'host')) === app.pid) return
    await delay(POLL_MS)
  }
  app.kill()
  throw new Refusal(`Electron did not start (see ${logFile})`)
}

/** A Chromium app window passes on Ctrl+W, Ctrl+N and Ctrl+T, which any browser tab keeps from a terminal. */
function browserCommand(url: string): string[] {
  if (process.env.BROWSER) return [process.env.BROWSER, url]
  // A browser that runs in a terminal would only use up the sign-in code.
  if (!hasDisplay()) return []
  if (process.platform === 'darwin') return ['open', url]
  if (WINDOWS) return [systemProgram('rundll32.exe'), 'url.dll,FileProtocolHandler', url]
  const chromium = CHROMIUMS.map((name) => findExecutable(name, process.cwd(), process.env.PATH ?? '')).find(
    Boolean,
  )
  return chromium ? [chromium, `--app=${url}`] : ['xdg-open', url]
}

/** Whether there was a browser to ask. */
export async function openBrowser(url: string): Promise<boolean> {
  const [opener, ...args] = browserCommand(url)
  if (!opener) return false
  const browser = spawn(opener, args, {
    detached: true,
    stdio: 'ignore',
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined },
  })
  browser.unref()
  return once(browser, 'spawn').then(
    () => true,
    () => false,
  )
}
