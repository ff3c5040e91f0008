#!/usr/bin/env node
// Loads `flk` through Node's compile cache, which saves a fifth of a short command's time.
import { disableAsarSupport } from '../store/asar.ts'
import { useCompileCache } from '../store/compile-cache.ts'

// npm only warns of an older Node, on which SQLite would crash without a word.
if (Number.parseInt(process.versions.node) < 26) {
  console.error(`flk: Flock needs Node 26 or later, and ${process.execPath} is ${process.versions.node}.`)
  process.exit(1)
}

disableAsarSupport()
useCompileCache()
void import('./main.ts')
