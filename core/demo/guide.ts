import { join } from 'node:path'
import type { TourMove } from '../api/demo.ts'
import type { RunRow } from '../api/runs.ts'
import type { Collection } from '../api/view.ts'
import { OPERATOR } from '../host/caller.ts'
import type { Host } from '../host/host.ts'
import { DISCOUNT, SHIPPING, STAND_IN } from './parts.ts'
import { tourStop, type Situation, type Work } from './tour.ts'

const FOLLOWED: Collection[] = ['runs', 'tasks', 'claims', 'panes', 'branches']

/** Starts the shop's flock file, and serves the tour of it. It makes the calls that a developer would. */
export async function startGuide({ kernel, services }: Host, shop: string): Promise<void> {
  const { views, router } = kernel
  const call = (name: string, params: object) =>
    router.call(name, params, { caller: OPERATOR, signal: kernel.closing, notify() {} })
  const { id: run } = (await call('run.start', { file: join(shop, 'flock.toml') })) as RunRow

  const taskNamed = (name: string) => views.rows('tasks').find(({ id }) => id === `${run}/${name}`)
  const workOf = (name: string): Work | undefined => {
    const task = taskNamed(name)
    return (
      task && {
        task,
        pane: services.panes.get(task.pane ?? ''),
        claim: services.claims.get(task.claim ?? ''),
        reviewer: services.panes.live().find((pane) => pane.task === task.id && pane.purpose === 'review'),
      }
    )
  }
  const situation = (): Situation => ({
    run: views.rows('runs').find(({ id }) => id === run),
    lint: taskNamed('lint'),
    first: workOf(DISCOUNT.name),
    second: workOf(SHIPPING.name),
    merged: views.rows('branches').some(({ id, merged }) => id === run && merged),
  })
  views.provide('tour', () => [{ id: 'tour', ...tourStop(situation()) }])
  views.touched.on((name) => FOLLOWED.includes(name) && views.touch('tour'))

  const add = ({ name, prompt }: typeof DISCOUNT, more: object = {}) =>
    call('task.add', { run, name, definition: { agent: STAND_IN, prompt, ...more } })
  const moves: Record<TourMove, () => Promise<unknown>> = {
    first: () => add(DISCOUNT),
    second: () => add(SHIPPING, { needs: [DISCOUNT.name], review: [STAND_IN] }),
    retry: () => call('task.retry', { task: (taskNamed(SHIPPING.name) ?? taskNamed(DISCOUNT.name))?.id }),
    resume: () => call('run.resume', {}),
  }
  router.serve({ 'demo.move': async ({ move }) => void (await moves[move]()) })
}
