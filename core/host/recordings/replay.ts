import { byStart, isChore, type Pane } from '../../api/panes.ts'
import type { Lane, Reel, Timeline } from '../../api/recordings.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Messages } from '../protocol/messages.ts'
import { marksOf } from './marks.ts'
import type { Recordings } from './recordings.ts'

/** SIGHUP, SIGKILL and SIGTERM, with which Flock closes a pane. That is no failure of its program. */
const CLOSING_CODES = new Set<number | null>([129, 137, 143])

const byTime = (a: { at: number }, b: { at: number }) => a.at - b.at

/** Serves the timeline, and what the window needs to show a past moment. */
export class Replay {
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #recordings: Recordings
  readonly #claims: Claims
  readonly #messages: Messages

  constructor(kernel: Kernel, panes: Panes, recordings: Recordings, claims: Claims, messages: Messages) {
    this.#kernel = kernel
    this.#panes = panes
    this.#recordings = recordings
    this.#claims = claims
    this.#messages = messages
    kernel.router.serve({
      'replay.timeline': (scope) =>
        recordings.retryAfterRepair(async () => {
          await panes.host.call('save', {})
          return 'run' in scope ? this.#ofRun(scope.run) : this.#between(scope.from, scope.to)
        }),
      'replay.reel': ({ pane, at }) => recordings.retryAfterRepair(() => this.#reel(panes.require(pane), at)),
      'replay.view': ({ at }) => kernel.views.past(at),
    })
  }

  #lanes(panes: Pane[], from: number, to: number): Lane[] {
    const { reader } = this.#recordings
    return panes.flatMap((pane) => {
      const spans = reader.spans(pane.id, from, Math.min(to, this.#kernel.clock.now()))
      if (spans.length === 0) return []
      const { id, name, closed, exit_code } = pane
      return {
        pane: id,
        name,
        chore: isChore(pane),
        live: pane.exited_at === null,
        spans,
        gaps: reader.gaps(id),
        exit_code: closed && CLOSING_CODES.has(exit_code) ? null : exit_code,
      }
    })
  }

  #between(from: number, to: number): Timeline {
    const marks = this.#claims
      .changedBetween(from, to)
      .filter((claim) => claim.updated_at >= from)
      .flatMap((claim) => marksOf(claim, this.#messages.ledger))
      .filter(({ at }) => at >= from && at <= to)
    return { lanes: this.#lanes(this.#panes.since(from), from, to), marks: marks.sort(byTime) }
  }

  #ofRun(run: string): Timeline {
    const claims = this.#claims.ofRun(run)
    const marks = claims.flatMap((claim) => marksOf(claim, this.#messages.ledger)).sort(byTime)
    const speakers = marks.flatMap(({ pane }) => this.#panes.byId(pane ?? '') ?? [])
    const panes = [...new Set([...this.#panes.ofRun(run), ...speakers])].sort(byStart)
    return { lanes: this.#lanes(panes, 0, Infinity), marks }
  }

  async #reel(pane: Pane, at: number): Promise<Reel> {
    const flushed_at = this.#kernel.clock.now()
    if (pane.state !== 'exited') await this.#recordings.flush()
    const { reader } = this.#recordings
    const events = reader.readSeekChunk(pane.id, at)
    return {
      events: events.map(({ data, ...event }) => ({ ...event, bytes: data.length })),
      data: Buffer.concat(events.map(({ data }) => data)).toString('base64'),
      until: reader.nextChunkAt(pane.id, Math.max(at, events[0]?.at ?? at)) ?? Math.max(flushed_at, at + 1),
    }
  }
}
