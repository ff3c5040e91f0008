import { posix } from 'node:path'
import type { ChangedFile } from '../../api/landing.ts'

/** Files that configure a test runner, whichever command starts it. */
const RUNNER_SETTINGS =
  /^(flock\.toml|conftest\.py|pytest\.ini|tox\.ini|noxfile\.py|\.mocharc.*|\.rspec|(vitest|jest|playwright|cypress|karma)\.(config|setup|workspace|conf)\..+)$/

/** Programs, and the files that say what they do. */
const DEFINITIONS: [program: RegExp, file: RegExp][] = [
  [
    /^(npm|npx|pnpm|yarn|bun|turbo|nx)$/,
    /^(package\.json|\.npmrc|pnpm-workspace\.yaml|turbo\.json|nx\.json)$/,
  ],
  [/^make$/, /^(GNUm|M|m)akefile$/],
  [/^just$/, /^\.?justfile$/i],
  [/^(pytest|tox|uv|poetry|hatch|python[\d.]*)$/, /^(pyproject\.toml|setup\.cfg)$/],
  [/^cargo$/, /^Cargo\.toml$/],
  [/^(gradlew?|mvnw?)$/, /^(build\.gradle(\.kts)?|pom\.xml)$/],
]

const TEST =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e)\/|(^|\/)test_[^/]*$|[._-](test|spec)\.[^/]+$|Tests?\.\w+$/

/**
 * Tells of each file whether changing it could make `commands` easier to pass. It goes by names, so it
 * prompts a closer look and proves nothing. `prefix` leads to the folder in which they run.
 */
export function checkEdits(
  commands: string[],
  prefix: string,
): (file: ChangedFile) => ChangedFile['affects'] {
  const words = commands.flatMap((command) =>
    [...command.matchAll(/"([^"]*)"|'([^']*)'|([^\s;&|()<>="']+)/g)].map(([, a, b, c]) => a ?? b ?? c ?? ''),
  )
  const named = new Set(words.map((word) => posix.join(prefix, word)))
  const used = DEFINITIONS.filter(([program]) => words.some((word) => program.test(posix.basename(word))))
  const settings = commands.length > 0 ? [RUNNER_SETTINGS, ...used.map(([, file]) => file)] : []
  return ({ path, old_path = path, status }) => {
    const defines = (name: string) =>
      named.has(name) || settings.some((file) => file.test(posix.basename(name)))
    if (defines(path) || defines(old_path)) return 'check'
    return status !== 'added' && TEST.test(old_path) ? 'tests' : undefined
  }
}
