import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test as base } from 'vitest'
import { Studio } from './studio.ts'

export { START } from './studio.ts'

export const test = base.extend<{ studio: Studio }>({
  studio: async ({}, provide) => {
    const studio = new Studio(mkdtempSync(join(tmpdir(), 'flock-test-')))
    await provide(studio)
    studio.close()
    rmSync(studio.home.root, { recursive: true })
  },
})
