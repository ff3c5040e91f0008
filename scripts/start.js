import { join } from 'node:path'
import { installAndBuild, ROOT, run } from './set-up.js'

installAndBuild()
// npm moves to the package's folder, and a relative path is meant from where the developer stood.
run(process.execPath, [join(ROOT, 'out/main/flk.cjs'), ...process.argv.slice(2)], {
  cwd: process.env.INIT_CWD,
})
