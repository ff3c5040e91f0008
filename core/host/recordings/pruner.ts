import pLimit from 'p-limit'
import { runOf, type Pane } from '../../api/panes.ts'
import type { Pruned } from '../../api/recordings.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { isUnknownMethod, type PaneScrub } from '../../panes/protocol.ts'
import { prunable, type PruneFilter } from '../../recording/prune.ts'
import { eraseDeletedRows, getUsedBytes } from '../../store/erase.ts'
import type { ExcerptFilter } from '../../store/excerpts.ts'
import type { Conversations } from '../agents/conversations.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import { cancelFailedPrompts, createCommandScrub, PromptScrubber } from './prompt-copies.ts'
import type { SearchThread } from './search-thread.ts'
import { removeFromTaskData } from './task-data-files.ts'

const DOCUMENT = 'pruning'
const RETRY_MS = 60_000
/** A file of this size is rewritten within the time that its writer waits for a lock. */
const MAX_BYTES_BESIDE_WRITER = 2 * 1024 * 1024

export interface PruneRequest {
  /** The panes that match `run` and `pane`, or undefined if neither is given. */
  selected: Pane[] | undefined
  run: string | undefined
  pane: string | undefined
  before: number
  dry_run: boolean
}

interface Deletion {
  chunks: PruneFilter
  excerpts: ExcerptFilter
}

/** What has been requested and is not yet gone from the disk. It is stored, so that the next host completes it. */
interface Progress {
  deletions: Deletion[]
  scrubs: PaneScrub[]
  is_erased: boolean
}

interface Dependencies {
  kernel: Kernel
  panes: Panes
  attention: Attention
  conversations: Conversations
  search: SearchThread
}

const quotesOutput = ({ status }: Pane) => Boolean(status?.dialog || status?.failure?.cause || status?.notice)

/** Deletes recorded output with every copy of it, and then erases the deleted bytes from each file. */
export class Pruner {
  readonly #dependencies: Dependencies
  readonly #serialize = pLimit(1)
  #progress: Progress
  #obstacle: { cause: string; since: number } | undefined
  #cancelRetry: (() => void) | undefined

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
    const { kernel, panes, attention } = dependencies
    const stored = kernel.documents.get<Progress>(DOCUMENT)
    // With no document, the first prune also erases what the prunes of version 0.1.0 left in the files.
    this.#progress = stored ?? { deletions: [], scrubs: [], is_erased: false }
    attention.source('pruning', () =>
      [this.#obstacle ?? []].flat().map(({ cause, since }) => ({
        id: `pruning:${since}`,
        kind: 'failed',
        title: 'Pruned output is still on the disk',
        detail: `It cannot be erased yet: ${cause}. Flock tries again by itself.`,
        since,
      })),
    )
    panes.host.connected.on(() => this.#obstacle && this.#resume())
    if (stored && !stored.is_erased) this.#resume()
  }

  prune(request: PruneRequest): Promise<Pruned> {
    return this.#serialize(async () => {
      const { deletion, recordings } = this.#plan(request)
      const stored_bytes = recordings.reduce((sum, one) => sum + one.stored_bytes, 0)
      const result = { dry_run: request.dry_run, recordings, stored_bytes, erasure_pending: null }
      if (request.dry_run) return result
      const { kernel, panes } = this.#dependencies
      const hasStatus = deletion.excerpts.whole_panes.some((id) => quotesOutput(panes.require(id)))
      if (recordings.length > 0 || hasStatus || kernel.backlog.stall || !this.#progress.is_erased) {
        this.#save({ deletions: [...this.#progress.deletions, deletion], is_erased: false })
        await this.#complete()
      }
      return { ...result, erasure_pending: this.#obstacle?.cause ?? null }
    })
  }

  #plan({ selected, run, pane, before }: PruneRequest) {
    const { kernel, panes, conversations } = this.#dependencies
    const ids = selected?.map(({ id }) => id)
    const chunks = prunable(panes.reader.database, { before, panes: ids })
    const sizes = new Map(chunks.map(({ id, stored_bytes }) => [id, stored_bytes]))
    // What was taken from an exited pane may quote any of its chunks.
    const wholePanes = (selected ?? panes.all())
      .filter(({ id, exited_at }) => exited_at !== null && (exited_at < before || sizes.has(id)))
      .map(({ id }) => id)
    for (const id of wholePanes) {
      const bytes = conversations.logBytes(id) || (conversations.state(id)?.last_reply?.length ?? 0)
      if (bytes > 0) sizes.set(id, (sizes.get(id) ?? 0) + bytes)
    }
    // A deletion that is repeated after a crash must spare the output that has come since.
    const latest = chunks.reduce((max, { ended_at }) => Math.max(max, ended_at), kernel.clock.now())
    const cutoff = Math.min(before, Math.ceil(latest) + 1)
    const excerpts = { run, pane, before: cutoff, whole_panes: wholePanes }
    const excerptSizes = new Map<string, number>()
    for (const match of kernel.excerpts.find(excerpts)) {
      const id = match.pane ?? match.run
      excerptSizes.set(id, (excerptSizes.get(id) ?? 0) + match.bytes)
    }
    for (const [id, bytes] of excerptSizes) sizes.getOrInsert(id, bytes)
    return {
      deletion: { chunks: { before: cutoff, panes: ids }, excerpts },
      recordings: Array.from(sizes, ([id, stored_bytes]) => ({
        id,
        name: panes.byId(id)?.name ?? id,
        stored_bytes,
      })),
    }
  }

  #save(change: Partial<Progress>): void {
    this.#progress = { ...this.#progress, ...change }
    this.#dependencies.kernel.documents.set(DOCUMENT, this.#progress)
  }

  #resume(): void {
    this.#dependencies.kernel.background('Completing a prune', () => this.#serialize(() => this.#complete()))
  }

  /** Throws if output could not be deleted. If it could only not be erased, `#obstacle` says why. */
  async #complete(): Promise<void> {
    const { kernel, attention } = this.#dependencies
    this.#cancelRetry?.()
    try {
      for (let deletion; (deletion = this.#progress.deletions[0]);) {
        await this.#delete(deletion)
        this.#save({ deletions: this.#progress.deletions.slice(1) })
      }
      if (!this.#progress.is_erased) await this.#erase()
      this.#save({ is_erased: true })
      this.#obstacle = undefined
    } catch (error) {
      const since = this.#obstacle?.since ?? kernel.clock.now()
      this.#obstacle = { cause: messageOf(error).replace(/\.$/, ''), since }
      this.#cancelRetry = kernel.clock.after(RETRY_MS, () => this.#resume())
      if (this.#progress.deletions.length > 0 || !(error instanceof Refusal)) throw error
    } finally {
      attention.touch()
    }
  }

  async #delete({ chunks, excerpts: filter }: Deletion): Promise<void> {
    const { kernel, panes, conversations } = this.#dependencies
    // Chunks go first, since on a full disk every other step needs the room that they free.
    await panes.host.call('prune', chunks)
    if (!kernel.backlog.flush()) throw new Refusal(kernel.backlog.stall?.cause)

    const exited = filter.whole_panes
      .flatMap((id) => panes.byId(id) ?? [])
      .filter(({ state }) => state === 'exited')
    for (const { id } of exited)
      if (conversations.logBytes(id) > 0 || conversations.state(id)?.last_reply)
        await conversations.forgetReplies(id)

    const matches = kernel.excerpts.find(filter)
    const texts = new Set(matches.flatMap(({ id }) => kernel.excerpts.read(id) ?? []))
    const scrubber = new PromptScrubber(texts)
    const scrubs: PaneScrub[] = exited.filter(quotesOutput).map(({ id, started_at }) => ({ id, started_at }))
    const exitedIds = new Set(exited.map(({ id }) => id))
    for (const run of new Set([
      ...matches.flatMap((match) => match.run || []),
      ...exited.flatMap((pane) => runOf(pane) ?? []),
    ])) {
      const ofRun = panes.ofRun(run)
      // A data file of version 0.1.0 has no excerpts to match, so it goes with the pane that it was written for.
      const lastPanes = new Map(
        ofRun.filter(({ purpose }) => purpose !== 'review').map(({ task, id }) => [task, id]),
      )
      removeFromTaskData(
        kernel.home,
        run,
        (task, text) => texts.has(text.toWellFormed()) || exitedIds.has(lastPanes.get(task) ?? ''),
      )
      scrubs.push(...ofRun.flatMap((pane) => createCommandScrub(pane, scrubber) ?? []))
    }
    await cancelFailedPrompts(kernel, scrubber)
    this.#save({ scrubs: [...this.#progress.scrubs, ...scrubs] })
    kernel.excerpts.delete(matches.map(({ id }) => id))
    kernel.views.touch('runs', 'tasks', 'slots', 'claims')
  }

  /** Each file is tried, whatever keeps another from being erased. */
  async #erase(): Promise<void> {
    const { kernel, search } = this.#dependencies
    const steps = [
      () => search.call('erase', {}),
      () => this.#eraseRecordings(),
      async () => {
        if (!kernel.backlog.flush()) throw new Refusal(kernel.backlog.stall?.cause)
        await eraseDeletedRows(kernel.database)
      },
    ]
    const errors: unknown[] = []
    for (const step of steps) await step().catch((error: unknown) => errors.push(error))
    if (errors.length > 0) throw errors[0]
  }

  async #eraseRecordings(): Promise<void> {
    const { panes, search } = this.#dependencies
    const { scrubs } = this.#progress
    try {
      await panes.host.call('erase', { scrubs })
      this.#save({ scrubs: [] })
    } catch (error) {
      if (!isUnknownMethod(error)) throw error
      // The pane host of version 0.1.0 would lose output while another process held its database for long.
      const isSafe =
        panes.live().length === 0 || getUsedBytes(panes.reader.database) <= MAX_BYTES_BESIDE_WRITER
      if (isSafe) await panes.host.call('flush', {}).then(() => search.call('eraseRecordings', {}))
      if (!isSafe || scrubs.length > 0)
        throw new Refusal(
          'the pane host is from before the upgrade, and the next one, after `flk stop`, has to do it',
        )
    }
  }
}
