import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Sandbox } from './sandbox.ts'

export const read = (...path: string[]) => readFileSync(join(...path), 'utf8')

/** Commits these files, and no others, in the project. */
export function commitFiles(box: Sandbox, files: Record<string, string>) {
  box.write(files)
  box.git('add', ...Object.keys(files))
  box.git('commit', '-m', 'Move on')
}

/** Writes an executable shell script at an absolute path. */
export function writeScript(file: string, script: string) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 })
}

/** All that a refused merge must leave as it was: refs, index and files, ignored ones too. */
export function readCheckoutState(box: Sandbox) {
  const files = box.git('ls-files', '--cached', '--others').split('\n')
  return {
    branches: box.git('for-each-ref', 'refs/heads'),
    index: box.git('ls-files', '--stage'),
    status: box.git('status', '--porcelain', '--branch', '--ignored'),
    contents: files.map((file) => existsSync(join(box.project, file)) && read(box.project, file)),
  }
}
