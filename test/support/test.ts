import { test as base } from 'vitest'
import { Sandbox } from './sandbox.ts'

export const test = base.extend<{ box: Sandbox }>({
  box: async ({}, provide) => {
    const box = new Sandbox()
    await provide(box)
    await box.dispose()
  },
})
