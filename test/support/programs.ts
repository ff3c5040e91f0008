import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Sandbox } from './sandbox.ts'

/** Puts a shell script first on the sandbox's PATH, as the program `name`. */
export function installProgram(box: Sandbox, name: string, script: string) {
  box.write({ 'bin/.keep': '' }, box.root)
  writeFileSync(join(box.root, 'bin', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`
}
