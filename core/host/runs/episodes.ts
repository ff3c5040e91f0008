import { availableParallelism } from 'node:os'
import { version } from '../../../package.json'
import { engineReducer } from '../../engine/engine-reducer.ts'
import { runOf, type Run, type Task } from '../../engine/engine-state.ts'
import { readZones } from '../../engine/perception.ts'
import { HALF_LIVES_TO_FADE } from '../../engine/pheromone-field.ts'
import { currentRuns } from '../../engine/rows.ts'
import { isFinished } from '../../engine/run-standing.ts'
import { episodeOf } from '../../evolve/episode.ts'
import { hasEpisode, saveEpisode } from '../../store/episodes.ts'
import type { RunContext } from './run-context.ts'

function write({ kernel, engine, substrate, deposits, claims }: RunContext, run: Run): void {
  const now = kernel.clock.now()
  const { half_life } = run.settings
  const conflictsOf = ({ id }: Task) => {
    const { critiques = [], checks = [] } = claims.ofTask(id) ?? {}
    const onLanding = new Set(checks.filter(({ stage }) => stage === 'landing').map((check) => check.id))
    return critiques.filter((one) => one.source === 'landing' || onLanding.has(one.id)).map(({ at }) => at)
  }
  const episode = episodeOf({
    run,
    deposits: [...deposits.recall(run.started_at - half_life * HALF_LIVES_TO_FADE, now)],
    events: kernel.journal.read(engineReducer.stream, run.seq),
    zones: readZones(engine.state, substrate.field(half_life), now, run.tasks.values()),
    conflictsOf,
    environment: {
      flock: version,
      platform: process.platform,
      arch: process.arch,
      cores: availableParallelism(),
    },
  })
  saveEpisode(kernel.home, episode)
}

/** Leaves an episode for each run that finishes, and again if it is taken up and finishes anew. */
export function writeEpisodes(context: RunContext): void {
  const { kernel, engine, journal } = context
  const due = new Set<Run>()
  const save = (run: Run) => {
    if (due.has(run)) return
    due.add(run)
    // Cancelling a run settles all its tasks in one go, and each would write the whole episode.
    kernel.background(`Writing the episode of ${run.id}`, async () => {
      await kernel.backlog.drained()
      due.delete(run)
      await kernel.setbacks.outlast(async () => isFinished(run) && write(context, run))
    })
  }
  journal.on((event) => {
    if (event.type === 'task.reported' || event.type === 'task.settled')
      save(runOf(engine.state, engine.state.tasks.get(event.task) as Task))
  })
  for (const run of currentRuns(engine.state)) if (!hasEpisode(kernel.home, run.id)) save(run)
}
