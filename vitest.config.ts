import { defineConfig } from 'vitest/config'

// The timeouts only end a hung test; nothing here is timed.
export default defineConfig({
  test: {
    include: ['test/{unit,integration,model}/**/*.test.ts'],
    // Tests mostly wait for the processes that they start, so no core is kept for Vitest itself.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 40_000, interval: 100 } },
  },
})
