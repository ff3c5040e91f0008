// The repository on which every sequence starts.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Sandbox } from '../support/sandbox.ts'

export const DEVELOPER_BRANCHES = ['main', 'release', 'topic', 'hotfix']
export const CHECK_COMMAND = 'sh check.sh'
export const AGENT_NAME = 'scripted-agent'

/**
 * A stale build/library.txt masks the deletion of library.txt. Two migrations with one number pass alone and fail
 * together. Each execution that ends appends its tree and exit code to $CHECK_LOG.
 */
const CHECK_SCRIPT = `set -e
tree=$(git rev-parse 'HEAD^{tree}')
mkdir -p build
if test -e library.txt; then cp library.txt build/; fi
code=0
test -e build/library.txt || code=1
seen=
for file in migrations/*; do
  read -r number rest < "$file"
  case "$seen" in *" $number "*) code=1 ;; esac
  seen="$seen $number "
done
echo "$tree $code" >> "$CHECK_LOG"
exit $code
`

export function createProject(box: Sandbox): void {
  box.repository({
    '.gitignore': 'build/\nlocal/\n',
    'check.sh': CHECK_SCRIPT,
    'library.txt': 'initial\n',
    'shared.txt': 'initial\n',
    'migrations/initial.txt': '0 initial\n',
    'notes/initial.txt': 'initial\n',
  })
  // So that an amend never rewrites the root commit, after which every merge is refused.
  box.git('commit', '--allow-empty', '-m', 'Second commit')
  for (const branch of DEVELOPER_BRANCHES.slice(1)) box.git('branch', branch)
  box.write({ 'checks.log': '' }, box.root)
  box.env.CHECK_LOG = join(box.root, 'checks.log')
  installAgent(box)
}

function installAgent(box: Sandbox): void {
  const source = fileURLToPath(new URL(AGENT_NAME, import.meta.url))
  const binDirectory = join(box.root, 'bin')
  box.write({ [`agents/${AGENT_NAME}.toml`]: readFileSync(`${source}.toml`) }, box.home)
  mkdirSync(binDirectory)
  writeFileSync(join(binDirectory, AGENT_NAME), `#!/bin/sh\nexec node '${source}.js'\n`, { mode: 0o755 })
  box.env.PATH = `${binDirectory}:${box.env.PATH}`
}
