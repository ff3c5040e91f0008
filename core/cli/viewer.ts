import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { messageOf, Refusal } from '../api/refusal.ts'
import { installation } from '../store/installation.ts'
import { hasDisplay, openBrowser } from './desktop.ts'
import { electronBinary } from './electron-binary.ts'
import { note } from './progress.ts'

const START_TIMEOUT_MS = 60_000

/** A window on a host that is not the app's own, for as long as one command runs. */
export interface Viewer {
  /** What `--json` prints. A browser gets a spare sign-in URL. */
  shown: { window: 'electron' } | { window: 'browser'; url: string }
  /** Resolves once an Electron window has gone. Nothing can tell that of a browser. */
  closed?: Promise<void>
}

async function openElectron(url: string, signal: AbortSignal): Promise<Viewer> {
  if (!hasDisplay()) throw new Refusal('There is no display for Electron')
  const binary = await electronBinary({ download: false })
  const profile = mkdtempSync(join(tmpdir(), 'flock-window-'))
  const app = spawn(binary, [installation.root, `--viewer=${profile}`], {
    stdio: ['ignore', 'pipe', 'ignore'],
    env: { ...process.env, FLOCK_VIEWER_URL: url, ELECTRON_RUN_AS_NODE: undefined },
    signal,
  })
  // A failure to start is followed by `close` too.
  app.on('error', () => {})
  const closed = new Promise((resolve) => app.on('close', resolve)).then(() =>
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 }),
  )
  const timeout = setTimeout(() => app.kill('SIGKILL'), START_TIMEOUT_MS)
  // It prints a line once the page has loaded.
  const loaded = await Promise.race([once(app.stdout, 'data'), closed])
  clearTimeout(timeout)
  if (!loaded) throw new Refusal('Electron did not start')
  return { shown: { window: 'electron' }, closed }
}

/** Opens Electron where it is at hand, and the browser otherwise. Aborting `signal` closes Electron. */
export async function openViewer(
  signInUrl: () => string | Promise<string>,
  { browser, signal }: { browser?: boolean; signal: AbortSignal },
): Promise<Viewer> {
  if (!browser) {
    try {
      return await openElectron(await signInUrl(), signal)
    } catch (error) {
      signal.throwIfAborted()
      note(`${messageOf(error)}, so Flock runs in the browser.`)
    }
  }
  await openBrowser(await signInUrl())
  return { shown: { window: 'browser', url: await signInUrl() } }
}

/** Runs a command that stays in the foreground. The signal aborts on Ctrl+C, and when the work has ended. */
export async function untilInterrupted(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
  const ending = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => ending.abort())
  await Promise.race([once(ending.signal, 'abort'), work(ending.signal)]).finally(() => ending.abort())
}

/** Resolves when the work does, or the window is closed. */
export function whileOpen({ closed }: Viewer, work: Promise<unknown>): Promise<unknown> {
  return closed ? Promise.race([closed, work]) : work
}
