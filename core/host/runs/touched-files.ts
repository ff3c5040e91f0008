import { unlanded } from '../../engine/boids.ts'
import { runOf, type Run, type Task } from '../../engine/engine-state.ts'
import type { RunContext } from './run-context.ts'

const LEAST_PAUSE_MS = 2000
/** In a large repository the pause grows, so that looking takes about a twentieth of the time. */
const PAUSE_PER_LOOK = 20

/** Keeps the engine told of the files that each task has changed, for as long as it has neighbours. */
export function watchTouchedFiles({
  kernel,
  engine,
  journal,
  checkouts,
  claims,
  messages,
}: RunContext): void {
  const watched = new Set<Run>()
  const look = async (task: Task) => {
    // A snapshot can fail while an agent is in the middle of a git command. The next look will do.
    const files = await checkouts.changedFiles(task.id).catch(() => undefined)
    if (files && !kernel.closing.aborted && task.state !== 'accepted') engine.touch(task, files)
  }
  const working = (run: Run) =>
    unlanded(run).filter(({ state, descriptor }) => state === 'running' && descriptor.worktree)
  const watch = (run: Run, pause = LEAST_PAUSE_MS) => {
    if (watched.has(run) || run.paused || run.tasks.size < 2 || working(run).every(({ asked }) => asked))
      return
    watched.add(run)
    kernel.clock.after(pause, () =>
      kernel.background(`Looking at the files of ${run.id}`, async () => {
        const began = kernel.clock.now()
        for (const task of working(run)) await look(task)
        watched.delete(run)
        watch(run, Math.max(LEAST_PAUSE_MS, PAUSE_PER_LOOK * (kernel.clock.now() - began)))
      }),
    )
  }

  journal.on((event) => {
    if (event.type === 'task.dispatched' || event.type === 'task.notified') {
      const task = engine.state.tasks.get(event.task) as Task
      watch(runOf(engine.state, task))
      if (event.type === 'task.notified' && task.placement.pane)
        messages.tell(task.placement.pane, event.text)
    } else if (event.type === 'run.resumed') watch(runOf(engine.state, event))
  })
  const seen = new Map<string, string>()
  claims.changed.on(({ task_id, digest }) => {
    const task = engine.state.tasks.get(task_id)
    if (!task || seen.get(task_id) === digest) return
    seen.set(task_id, digest)
    if (runOf(engine.state, task).tasks.size > 1)
      kernel.background(`Looking at the files of ${task_id}`, () => look(task))
  })
  for (const run of engine.state.runs.values()) watch(run)
}
