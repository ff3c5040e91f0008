import { defineConfig } from '@playwright/test'
import browserTests from '../../playwright.config.ts'

// The timeouts only end a hung test; nothing here is timed.
export default defineConfig({
  testMatch: '*.spec.ts',
  outputDir: '../../test-results/agents',
  timeout: 900_000,
  expect: { timeout: 180_000 },
  workers: browserTests.workers,
  forbidOnly: true,
  reporter: 'list',
  use: browserTests.use,
})
