import { defineConfig } from '@playwright/test'
import window from '../../playwright.config.ts'

// The soak sets its own time limit, from its length.
export default defineConfig({
  testDir: '.',
  outputDir: '../../test-results/soak',
  timeout: 600_000,
  expect: window.expect,
  workers: 1,
  forbidOnly: true,
  reporter: 'list',
  use: { launchOptions: window.use.launchOptions },
})
