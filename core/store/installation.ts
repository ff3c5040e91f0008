import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

// The build puts every entry and chunk in out/main, whichever of them this file ends up in.
const main = dirname(fileURLToPath(import.meta.url))

/** This entry names every chunk by its content. Its time would not do: some packagers give all files one. */
const installedBuild = () =>
  // Not imported, since every command would then wait for it to load.
  process
    .getBuiltinModule('node:crypto')
    .createHash('sha256')
    .update(readFileSync(join(main, 'flk.cjs')))
    .digest('hex')
let ownBuild: string | undefined

/** Where the built parts of Flock are. */
export const installation = {
  entry: (name: string) => join(main, `${name}.cjs`),
  root: join(main, '..', '..'),
  preload: join(main, '..', 'preload', 'preload.cjs'),
  renderer: join(main, '..', 'renderer'),
  resource: (...parts: string[]) => join(main, '..', '..', 'resources', ...parts),
  /** Differs between any two builds. A process that may outlive its files asks as it starts. */
  build: () => (ownBuild ??= installedBuild()),
  wasReplaced(): boolean {
    try {
      return installedBuild() !== installation.build()
    } catch {
      return true
    }
  },
}
