import { existsSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { MAX_CONFIG_BYTES } from '../api/limits.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import { didYouMean } from '../api/suggestion.ts'
import { parseManifest, type Manifest } from '../detection/manifest.ts'
import type { Home } from './home.ts'
import { installation } from './installation.ts'
import { readTextFile } from './text-file.ts'

/**
 * The agents that Flock knows: its own, and those in the data folder, which replace any of the same name.
 * Files are read on each use, so a new one needs no restart.
 */
export class AgentManifests {
  readonly #folders: string[]

  constructor(home: Home, builtIn = installation.resource('agents')) {
    this.#folders = [builtIn, home.path('agents')]
  }

  /** Refuses an unknown name, or a file with a mistake in it. */
  get(name: string): Manifest {
    const files = this.#files()
    const file = files.get(name)
    if (file) return read(name, file)
    const known = [...files.keys()]
    throw new Refusal(
      `There is no agent "${name}".${didYouMean(name, known) || ` Flock knows ${known.join(', ')}.`}`,
    )
  }

  /** One bad file does not hide the other agents. */
  all(): { manifests: Manifest[]; problems: string[] } {
    const manifests: Manifest[] = []
    const problems: string[] = []
    for (const [name, file] of this.#files()) {
      try {
        manifests.push(read(name, file))
      } catch (error) {
        problems.push(messageOf(error))
      }
    }
    return { manifests, problems }
  }

  #files(): Map<string, string> {
    return new Map(
      this.#folders.filter(existsSync).flatMap((folder) =>
        readdirSync(folder)
          .filter((file) => /^[^.].*\.toml$/.test(file))
          .sort()
          .map((file) => [basename(file, '.toml'), join(folder, file)] as const),
      ),
    )
  }
}

function read(name: string, file: string): Manifest {
  return parseManifest(name, readTextFile(file, MAX_CONFIG_BYTES), file)
}
