import type { Projection } from '../../api/reducer.ts'
import type { EngineEvent, EngineState, ExcerptIds, Outcome, Task } from '../../engine/engine-state.ts'
import { CHECK_OUTPUT_HEADING } from '../../protocol/feedback.ts'
import type { Excerpts, ExcerptSource } from '../../store/excerpts.ts'
import type { Clock } from '../../api/clock.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'

type EngineJournal = Projection<EngineState, EngineEvent>

interface Dependencies {
  excerpts: Excerpts
  clock: Clock
  panes: Panes
  claims: Claims
}

/** A reason that ends in a line of output, and Flock's own words before that line. */
const QUOTING_REASON = /^(exit code \w+|its turn failed): /
const PRUNED_REASON = 'its reason was pruned with its output'

/** Of an error, the lines after the first are the output of what failed, such as a setup. */
function removeQuote(reason: string): string {
  return QUOTING_REASON.exec(reason)?.[1] ?? reason.split('\n', 1)[0] ?? ''
}

/** Moves the texts of one event that may quote output into excerpts, and leaves a fallback for each. */
class EventExcerpts {
  readonly ids: ExcerptIds = {}
  readonly #dependencies: Dependencies
  readonly #task: Task

  constructor(dependencies: Dependencies, task: Task) {
    this.#dependencies = dependencies
    this.#task = task
  }

  extract(field: keyof ExcerptIds, text: string, fallback: string, sources = () => [this.#getOwnSource()]) {
    if (text !== fallback) this.ids[field] = this.#dependencies.excerpts.save(text, sources())
    return fallback
  }

  extractReason(field: 'why' | 'summary', text: string, fallback = removeQuote(text)): string {
    return this.extract(field, text, fallback, () =>
      text.includes('\n') ? [this.#getOwnSource(), ...this.#findFailedSetups()] : [this.#getOwnSource()],
    )
  }

  /** Feedback on a claim quotes the output of its checks, which belongs to their panes. */
  extractClaimFeedback(text: string): string {
    if (!text.includes(CHECK_OUTPUT_HEADING)) return text
    const { claims, clock } = this.#dependencies
    const { id, run } = this.#task
    const quoted = (claims.ofTask(id)?.checks ?? []).filter(
      ({ output, state }) => state === 'failed' && output.trim() !== '',
    )
    const sources: ExcerptSource[] = []
    let fallback = text
    for (const { output, pane, ended_at } of quoted.toSorted((a, b) => b.output.length - a.output.length)) {
      const quote = `\n${CHECK_OUTPUT_HEADING}\n${output.trim()}`
      const isTruncated = !text.includes(quote) && text.includes('\n(Cut short.')
      if (text.includes(quote) || isTruncated) sources.push({ run, pane, at: ended_at ?? clock.now() })
      fallback = fallback.replaceAll(quote, '')
    }
    // A quote that is left was truncated with the feedback, and so ends it.
    fallback = fallback.split(`\n${CHECK_OUTPUT_HEADING}`, 1)[0] ?? ''
    return this.extract('feedback', text, fallback, () =>
      sources.length > 0 ? sources : [this.#getOwnSource()],
    )
  }

  #getOwnSource(): ExcerptSource {
    const { panes, clock } = this.#dependencies
    const { run, placement } = this.#task
    const pane = placement.pane ?? null
    return { run, pane, at: (pane && panes.byId(pane)?.exited_at) || clock.now() }
  }

  #findFailedSetups(): ExcerptSource[] {
    const { run, since } = this.#task
    return this.#dependencies.panes
      .ofRun(run)
      .flatMap(({ id, purpose, exit_code, exited_at }) =>
        purpose === 'setup' && exit_code !== 0 && exited_at !== null && exited_at >= since
          ? { run, pane: id, at: exited_at }
          : [],
      )
  }
}

function mapFeedback(outcome: Outcome, map: (feedback: string) => string): Outcome {
  return outcome.to === 'pending' && outcome.feedback
    ? { ...outcome, feedback: map(outcome.feedback) }
    : outcome
}

function extractReport(
  event: Extract<EngineEvent, { type: 'task.reported' }>,
  task: Task,
  excerpts: EventExcerpts,
) {
  const { plugin } = task.descriptor
  const { summary, why, outcome } = event
  // A user's plugin may put output anywhere in what it reports.
  const isBuiltIn = plugin === 'command' || plugin === 'agent'
  const isReason = summary === why
  const reasonFallback = isBuiltIn || why === '' ? removeQuote(why) : PRUNED_REASON
  return {
    ...event,
    why: isReason ? excerpts.extractReason('why', why, reasonFallback) : why,
    summary: isReason
      ? excerpts.extractReason('summary', summary, reasonFallback)
      : excerpts.extract('summary', summary, plugin === 'command' ? summary : ''),
    outcome:
      plugin === 'agent' ? outcome : mapFeedback(outcome, (text) => excerpts.extract('feedback', text, '')),
  }
}

function extractTexts(event: EngineEvent, task: Task, excerpts: EventExcerpts): EngineEvent {
  switch (event.type) {
    case 'task.observed': {
      const { output, failure } = event.observation
      const observation = {
        ...event.observation,
        output: excerpts.extract('output', output, ''),
        failure: failure && { ...failure, cause: excerpts.extract('cause', failure.cause, '') },
      }
      return { ...event, observation }
    }
    case 'task.reported':
      return extractReport(event, task, excerpts)
    case 'task.settled':
      return {
        ...event,
        // Any other reason is a claim's, and is compared with it to tell whether the task is up to date.
        why: event.outcome.to === 'asked' ? excerpts.extractReason('why', event.why) : event.why,
        outcome: mapFeedback(event.outcome, (text) => excerpts.extractClaimFeedback(text)),
      }
    case 'task.retried':
      return { ...event, feedback: event.feedback && excerpts.extractClaimFeedback(event.feedback) }
    default:
      return event
  }
}

/** The engine's journal, which keeps pane output out of the hash chain, and so out of the state and its checkpoints. */
export function withExcerpts(journal: EngineJournal, dependencies: Dependencies): EngineJournal {
  const extract = (event: EngineEvent): EngineEvent => {
    const task = 'task' in event ? journal.state.tasks.get(event.task) : undefined
    if (!task) return event
    const excerpts = new EventExcerpts(dependencies, task)
    const stored = extractTexts(event, task, excerpts)
    return Object.keys(excerpts.ids).length > 0 ? Object.assign(stored, { excerpts: excerpts.ids }) : stored
  }
  return { ...journal, record: (...events) => journal.record(...events.map(extract)) }
}
