import { Console } from './console.ts'
import { test as base } from './test.ts'

export { Console } from './console.ts'

export const test = base.extend<{ flock: Console }>({
  flock: async ({ box }, provide) => provide(await new Console(box).connect()),
})
