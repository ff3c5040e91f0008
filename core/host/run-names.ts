import { listed } from '../api/listed.ts'
import { Refusal } from '../api/refusal.ts'
import type { Views } from './views.ts'

/** The id of the run that `flk runs` lists with this id, name or branch. Any other word comes back as it is. */
export function runNamed(views: Views, typed: string): string {
  const runs = views.rows('runs')
  if (runs.some(({ id }) => id === typed)) return typed
  const ids = runs.filter(({ name, branch }) => name === typed || branch === typed).map(({ id }) => id)
  if (ids.length > 1) throw new Refusal(`"${typed}" could be the run ${listed(ids, 5)}. Give its id.`)
  return ids[0] ?? typed
}
