import { useMemo } from 'react'
import type { TaskRow } from '../../core/api/runs.ts'
import { useRows } from '../host/view.ts'
import { isUnfinished } from '../runs/task-state.tsx'

/** The runs, newest first. `current` are the unfinished ones and the newest, and `tasks` are theirs. */
export function useShownRuns() {
  const [runRows, taskRows] = [useRows('runs'), useRows('tasks')]
  return useMemo(() => {
    const runs = runRows.toSorted((a, b) => b.started_at - a.started_at)
    const current = runs.filter((run, index) => isUnfinished(run) || index === 0)
    const tasksOf = new Map(runs.map(({ id }) => [id, [] as TaskRow[]]))
    for (const task of taskRows) tasksOf.get(task.run)?.push(task)
    return { runs, current, tasksOf, tasks: current.flatMap(({ id }) => tasksOf.get(id)!) }
  }, [runRows, taskRows])
}
