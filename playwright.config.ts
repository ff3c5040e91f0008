import { defineConfig } from '@playwright/test'
import { browserOnPath } from './scripts/browser.js'

const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
]

// The timeouts only end a hung test; nothing here is timed.
export default defineConfig<{ shell: 'browser' | 'electron' }>({
  testDir: 'test/e2e',
  timeout: 180_000,
  expect: { timeout: 40_000 },
  // Tests mostly wait for the processes that they start, so files run two at a time.
  workers: 2,
  forbidOnly: true,
  reporter: 'list',
  use: {
    viewport: { width: 1280, height: 800 },
    actionTimeout: 40_000,
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: browserOnPath(), args: [...QUIET, '--disable-gpu'] },
  },
  projects: [
    { name: 'browser', use: { shell: 'browser' }, testIgnore: 'electron.spec.ts' },
    // The same page is in both, so Electron repeats only the tests that are tagged for it.
    { name: 'electron', use: { shell: 'electron' }, grep: /@electron/ },
  ],
})
