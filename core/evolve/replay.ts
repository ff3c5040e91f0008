import { coordinate } from '../engine/boids.ts'
import { known, type Outcome, type Task } from '../engine/engine-state.ts'
import type { Flock } from '../engine/flock-definition.ts'
import { memoryJournal } from '../engine/memory-journal.ts'
import { HERDR, PheromoneField } from '../engine/pheromone-field.ts'
import { PressureScheduler } from '../engine/pressure-scheduler.ts'
import type { Episode, Try } from './episode.ts'

const RUN = 'replay'

interface Span {
  task: string
  start: number
  work_end: number
  end: number
  ended: Try['ended']
}

export interface Replay {
  /** Whether every task was accepted. One may be left waiting for activity that never comes. */
  complete: boolean
  duration_ms: number
  /** The work of the attempts that had to be made again. */
  rework_ms: number
  conflicts: number
  retries: number
  spans: Span[]
}

function lifeOf({ attempts }: Episode['tasks'][string]): [number, number] {
  const last = attempts.at(-1)
  return [attempts[0]?.start ?? 0, last ? last.start + last.work_ms + last.claim_ms : 0]
}

/**
 * The pairs of tasks that conflict if one lands while the other is under way: all that changed a common file,
 * but for those which this episode shows to have merged cleanly.
 */
export function clashesOf({ tasks }: Episode): [string, string][] {
  const entries = Object.entries(tasks).filter(([, { files }]) => files.length > 0)
  return entries.flatMap(([name, task], index) => {
    const files = new Set(task.files)
    return entries.slice(index + 1).flatMap(([otherName, other]): [string, string][] => {
      if (!other.files.some((file) => files.has(file))) return []
      const [[start, end], [otherStart, otherEnd]] = [lifeOf(task), lifeOf(other)]
      const later = end > otherEnd ? task : other
      const merged =
        start < otherEnd && otherStart < end && !later.attempts.some(({ ended }) => ended === 'conflict')
      return merged ? [] : [[name, otherName]]
    })
  })
}

/** A task's attempts with its conflicts taken out, and what resolving one costs. */
function script({ attempts }: Episode['tasks'][string]): { tries: Try[]; resolution: Try | undefined } {
  const tries: Try[] = []
  let resolution: Try | undefined
  attempts.forEach((one, index) => {
    const before = tries.at(-1)
    if (!before || attempts[index - 1]?.ended !== 'conflict') return void tries.push({ ...one })
    resolution = one
    before.ended = one.ended
  })
  return { tries, resolution: resolution ?? tries.at(-1) }
}

/** Plays an episode's recorded work through the real reducer and scheduler, in virtual time, as tuned by `flock`. */
export function replay(flock: Flock, episode: Episode, clashes = clashesOf(episode)): Replay {
  let now = 0
  const journal = memoryJournal({ now: () => now })
  const { settings } = flock
  journal.record(
    { type: 'run.started', run: { id: RUN, name: RUN, workspace: '', file: null, settings, contest: false } },
    ...flock.tasks.map((descriptor) => ({ type: 'task.added', run: RUN, descriptor }) as const),
  )
  const run = known(journal.state.runs, RUN)
  const field = new PheromoneField(settings.half_life)
  const scripts = new Map(Object.entries(episode.tasks).map(([name, task]) => [name, script(task)]))
  const spans: Span[] = []

  /** What is yet to happen, the soonest last. */
  const agenda: { at: number; happen: () => void }[] = []
  const schedule = (at: number, happen: () => void) =>
    agenda.splice(agenda.findLastIndex((item) => item.at > at) + 1, 0, { at, happen })
  for (const deposit of episode.pheromone_snapshot.deposits.toReversed()) {
    schedule(Math.max(0, deposit.t), () => field.deposit(deposit, deposit.t))
  }
  const near = (task: Task) => coordinate(run, task).forEach((deposit) => field.deposit(deposit, now))

  /** When each task's worktree last took in what had landed. */
  const based = new Map<string, number>()
  const conflicts = (name: string) =>
    clashes.some((pair) => {
      const other = pair.includes(name) ? run.tasks.get(pair[0] === name ? pair[1] : pair[0]) : undefined
      return other?.state === 'accepted' && other.since > (based.get(name) ?? 0)
    })

  function attempt(task: Task): void {
    const { name, worktree } = task.descriptor
    const { tries, resolution } = known(scripts, name)
    const one = tries.shift() ?? resolution
    if (!one) return
    if (!based.has(name)) based.set(name, now)
    const span: Span = {
      task: name,
      start: now,
      work_end: now + one.work_ms,
      end: now + one.work_ms + one.claim_ms,
      ended: 'retry',
    }
    spans.push(span)
    for (const [after, amount] of one.activity)
      schedule(now + after, () => field.deposit({ zone: HERDR, signal: 'activity', amount }, now))
    const verdict = (): Outcome => {
      if (tries.length === 0) span.ended = worktree && conflicts(name) ? 'conflict' : 'accepted'
      if (span.ended === 'conflict') based.set(name, now)
      return { to: span.ended === 'accepted' ? 'accepted' : 'pending' }
    }
    schedule(span.work_end, () => {
      const outcome: Outcome = worktree ? { to: 'claimed', claim: name } : verdict()
      journal.record({
        type: 'task.reported',
        task: task.id,
        attempt: task.attempt,
        outcome,
        summary: '',
        why: '',
      })
      near(task)
      if (!worktree) return
      schedule(span.end, () => {
        journal.record({ type: 'task.settled', task: task.id, outcome: verdict(), why: '' })
        if (task.state === 'accepted') near(task)
      })
    })
  }

  while (run.by_state.accepted.size < run.tasks.size) {
    while (agenda.at(-1)?.at === now) agenda.pop()?.happen()
    for (const { task, pressure, boost } of new PressureScheduler(
      journal.state,
      run,
      field,
      now,
    ).dispatchReady()) {
      journal.record({ type: 'task.dispatched', task: task.id, attempt: task.attempt + 1, pressure, boost })
      attempt(task)
    }
    const next = agenda.at(-1)
    if (!next) break
    now = next.at
  }

  const again = spans.filter(({ ended }) => ended !== 'accepted')
  return {
    complete: run.by_state.accepted.size === run.tasks.size,
    duration_ms: spans.reduce((last, { end }) => Math.max(last, end), 0),
    rework_ms: again.reduce((sum, { start, work_end }) => sum + work_end - start, 0),
    conflicts: again.filter(({ ended }) => ended === 'conflict').length,
    retries: again.filter(({ ended }) => ended === 'retry').length,
    spans,
  }
}
