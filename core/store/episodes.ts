import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf, Refusal } from '../api/refusal.ts'
import { Episode } from '../evolve/episode.ts'
import type { Home } from './home.ts'
import { keepFile } from './keep-file.ts'

export function hasEpisode(home: Home, run: string): boolean {
  return existsSync(home.path('episodes', `${run}.json`))
}

export function saveEpisode(home: Home, episode: Episode): void {
  keepFile(home.path('episodes', `${episode.run}.json`), JSON.stringify(episode))
}

/** The episodes that the runs of one flock file have left. */
export function readEpisodes(home: Home, file: string): Episode[] {
  const folder = home.folder('episodes')
  return readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => {
      try {
        const json = JSON.parse(readFileSync(join(folder, name), 'utf8'))
        return json.file === file ? Episode.parse(json) : []
      } catch (error) {
        throw new Refusal(`${join(folder, name)} is no episode that this Flock can read: ${messageOf(error)}`)
      }
    })
}
