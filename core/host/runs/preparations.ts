import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { FlockSettings } from '../../api/flock.ts'
import { Preparation } from '../../api/runs.ts'
import { parseFlockFile } from '../../engine/flock-file.ts'
import { FLOCK_FILE, readFlockText } from '../../store/flock-files.ts'
import { realFolder } from '../../store/folders.ts'
import type { Caller } from '../caller.ts'
import type { RunContext } from './run-context.ts'
import { suggestPreparation } from './suggestions.ts'

const keyOf = (workspace: string) => `preparation/${workspace}`

function fromFile(workspace: string): FlockSettings | undefined {
  if (!existsSync(join(workspace, FLOCK_FILE))) return undefined
  const { path, text } = readFlockText(workspace)
  return parseFlockFile(text, path).settings
}

/**
 * The settings for work that starts from no flock file. A repository's own file counts only at the
 * developer's word: for a pane, it is the file as it was when the developer last ran it.
 */
export function settingsFor(
  { kernel, engine }: RunContext,
  workspace: string,
  caller: Caller,
): FlockSettings {
  const started = [...engine.state.runs.values()].findLast(
    (run) => run.workspace === workspace && run.file !== null,
  )
  const { setup, check, copy, cache, check_timeout }: Partial<FlockSettings> =
    (caller.kind === 'operator' ? fromFile(workspace) : started?.settings) ??
    kernel.documents.get<Preparation>(keyOf(workspace)) ??
    {}
  return {
    ...FlockSettings.parse({ copy, cache }),
    setup: setup || undefined,
    check: check || undefined,
    check_timeout,
  }
}

export function servePreparations({ kernel: { router, documents } }: RunContext): void {
  router.serve({
    'preparation.get': async (params) => {
      const workspace = realFolder(params.workspace)
      const file = fromFile(workspace)
      if (file)
        return {
          setup: file.setup,
          check: file.check,
          copy: file.copy,
          cache: file.cache,
          source: 'flock.toml',
        }
      const saved = documents.get<Preparation>(keyOf(workspace))
      return saved
        ? { ...Preparation.parse(saved), source: 'saved' }
        : { ...(await suggestPreparation(workspace)), source: 'suggested' }
    },
    'preparation.set': ({ workspace, ...preparation }) =>
      documents.set(keyOf(realFolder(workspace)), preparation),
  })
}
