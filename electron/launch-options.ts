import { parseArgs } from 'node:util'

/** What `flk` passes to the app. Not strict, since Chromium's own switches stand among them. */
export const launchOptions = parseArgs({ args: process.argv.slice(1), strict: false }).values as {
  folder?: string
  /** The profile folder of a window that has no host of its own. */
  viewer?: string
  'from-flk'?: true
}
