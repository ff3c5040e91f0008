import { stringify } from 'smol-toml'
import { z } from 'zod'
import { FlockDefinition } from '../api/flock.ts'
import type { Preparation } from '../api/runs.ts'

/** For editors, which then complete and check a flock file. */
export function flockSchema(): object {
  return { ...z.toJSONSchema(FlockDefinition, { io: 'input', target: 'draft-7' }), title: 'flock.toml' }
}

/** A first flock file. As it stands it only runs the repository's own tests, so trying it is safe. */
export function flockTemplate({ setup, check, copy, cache }: Preparation): string {
  const line = (key: string, value: unknown, example: string) =>
    value ? stringify({ [key]: value }).trim() : `# ${key} = ${example}`
  return `# \`flk run\` starts this file, and \`flk run --dry-run\` only checks it.
# \`flk schema\` prints a JSON Schema for your editor.

[flock]
${line('setup', setup, '"npm ci"')}  # prepares each checkout
${line('copy', copy.length > 0 && copy, '[".env"]')}  # ignored files that each checkout needs
${line('cache', cache.length > 0 && cache, '["target"]')}  # compilers' caches, which stay from one check to the next
${line('check', check, '"npm test"')}  # must pass on every claim
parallel = 4

[task.baseline]
${line('run', check ?? 'git status --short', '')}

# [task.feature]
# agent = "claude"
# prompt = "Say what to build."
# needs = ["baseline"]
`
}
