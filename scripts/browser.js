import { existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { ROOT, run, succeeds } from './set-up.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable']

/** The Chromium that the tests drive. With none on PATH, Playwright uses its own. */
export function browserOnPath() {
  const folders = (process.env.PATH ?? '').split(delimiter)
  return NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync)
}

export const hasDisplay = () =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)

/** What a program with a cleared environment needs to reach the display. */
export function displayVariables() {
  const names = ['DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY', 'XDG_RUNTIME_DIR']
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.includes(name)))
}

/** Electron's binary, if it has been downloaded. Importing the package would download it. */
export function electronBinary() {
  const name = join(ROOT, 'node_modules/electron/path.txt')
  return existsSync(name)
    ? join(ROOT, 'node_modules/electron/dist', readFileSync(name, 'utf8').trim())
    : undefined
}

export async function ensureBrowser() {
  if (browserOnPath()) return
  const { chromium } = await import('@playwright/test')
  if (existsSync(chromium.executablePath()) || succeeds('npx', ['playwright', 'install', 'chromium'])) return
  if (process.getuid?.() !== 0) {
    console.error('The tests need Chromium or Chrome on PATH, and Playwright could not download its own.')
    process.exit(1)
  }
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
  succeeds('apt-get', ['update'], { env })
  run('apt-get', ['install', '--yes', '--no-install-recommends', 'chromium'], { env })
}
