import { noteLatency, range } from './figures.ts'
import { withFlock } from './supervisors.ts'

const PENDING = 10_000
const LINKS = 100

/** Each link of a chain wakes the next, while the other tasks wait for one that never starts. */
export const dispatch = () =>
  withFlock(async ({ box, window }) => {
    box.write({
      'flock.toml': [
        'task.never = { run = "true", when = [{ zone = "nowhere", signal = "go" }] }',
        'task.link0 = { run = "sleep 1" }',
        ...range(LINKS).map((n) => `task.link${n + 1} = { run = "true", needs = ["link${n}"] }`),
        ...range(PENDING).map((n) => `task.t${n} = { run = "true", needs = ["never"] }`),
      ].join('\n'),
    })
    const times: number[] = []
    let accepted: number | undefined
    const done = new Promise<void>((resolve) =>
      window.peer.on('event', ({ type, at }) => {
        if (type === 'task.reported') accepted = at
        if (type === 'task.dispatched' && accepted && times.push(at - accepted) === LINKS) resolve()
      }),
    )
    for (const type of ['task.reported', 'task.dispatched']) await window.call('events.watch', { type })
    await box.json('run')
    await done
    noteLatency('Accepted to dispatched, with 10,000 pending', times)
  })
