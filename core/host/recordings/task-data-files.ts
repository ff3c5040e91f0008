import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { TaskData } from '../../plugins/plugin.ts'
import type { Home } from '../../store/home.ts'
import { keepFile } from '../../store/keep-file.ts'

function parseTaskData(text: string): TaskData | undefined {
  try {
    const data = JSON.parse(text)
    return typeof data.dependencies === 'object' ? data : undefined
  } catch {
    return undefined
  }
}

/**
 * Removes feedback and summaries from the files behind `FLOCK_TASK_DATA` in one run. The rest stays, since a check
 * or a resumed agent may still read the payload and the slots.
 */
export function removeFromTaskData(
  home: Home,
  run: string,
  isPruned: (task: string, text: string) => boolean,
): void {
  const directory = home.path('tasks', run)
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    const path = join(directory, name)
    const task = `${run}/${basename(name, '.json')}`
    const text = name.endsWith('.json') ? readFileSync(path, 'utf8') : ''
    const data = parseTaskData(text)
    if (!data) {
      // A crash cut it short. An empty one may be being written.
      if (text !== '' && isPruned(task, text)) rmSync(path)
      continue
    }
    if (data.feedback && isPruned(task, data.feedback)) delete data.feedback
    for (const dependency of Object.values(data.dependencies))
      if (isPruned(task, dependency.summary)) dependency.summary = ''
    keepFile(path, JSON.stringify(data))
  }
}
