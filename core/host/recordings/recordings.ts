import { statSync } from 'node:fs'
import type { Contract } from '../../api/contract.ts'
import { runOf } from '../../api/panes.ts'
import { MAX_WINDOW_EXPORT_BYTES, type Pruned, type Recording } from '../../api/recordings.ts'
import { Refusal } from '../../api/refusal.ts'
import type { RecordingReader } from '../../recording/reader.ts'
import { RECORDINGS_FILE, SEARCH_FILE } from '../../recording/schema.ts'
import type { Conversations } from '../agents/conversations.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import { runNamed } from '../run-names.ts'
import { serveImports } from './imports.ts'
import { Pruner } from './pruner.ts'
import { Repairs } from './repairs.ts'
import { SearchThread } from './search-thread.ts'

/** Indexing waits this long after output, so that it stays out of a burst and does its work in bulk. */
const INDEX_DELAY_MS = 20_000
/** So many new lines at once are a flood, which puts indexing off until it is over or someone searches. */
const FLOOD_LINES = 2000

type Parsed<Name extends keyof Contract> = Contract[Name]['params']['_output']

/** Serves search, export, import and storage. The pane host does all that writes to the recordings. */
export class Recordings {
  readonly reader: RecordingReader
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #pruner: Pruner
  readonly #repairs: Repairs
  readonly #search: SearchThread
  #indexedUpTo = 0
  #cancelIndex: (() => void) | undefined

  constructor(kernel: Kernel, panes: Panes, attention: Attention, conversations: Conversations) {
    this.#kernel = kernel
    this.#panes = panes
    this.reader = panes.reader
    this.#search = new SearchThread(kernel)
    this.#repairs = new Repairs({ kernel, panes, attention, search: this.#search })
    this.#pruner = new Pruner({ kernel, panes, attention, conversations, search: this.#search })
    panes.activity.on(({ amount }) => this.#indexSoon(amount >= FLOOD_LINES))
    panes.changed.on(() => this.#indexSoon())

    panes.host.recordingPauseChanged.on(() => attention.touch())
    attention.source('recording', () =>
      [this.#paused ?? []].flat().map(({ cause, since }) => ({
        id: `recording:${since}`,
        kind: 'notice',
        title: 'Recording has paused',
        detail: `Panes go on, but ${cause}. Free some space, or prune old recordings.`,
        since,
      })),
    )

    serveImports(kernel, panes)
    kernel.router.serve({
      'recording.list': () =>
        this.retryAfterRepair(async () => {
          await this.flush()
          return {
            recordings: this.#list(),
            disk_bytes: this.#diskBytes(),
            paused: this.#paused?.cause ?? null,
          }
        }),
      'recording.repair': () => this.#repairs.repairAll(),
      'recording.flush': ({ pane }) => this.flush().then(() => panes.require(pane)),
      'recording.export': (params) => this.retryAfterRepair(() => this.#export(params)),
      'recording.prune': (params) => this.retryAfterRepair(() => this.#prune(params)),
      'recording.switch': async ({ pane, recorded }) => {
        const { id } = panes.require(pane)
        await panes.host.call('record', { id, recorded })
        return panes.require(id)
      },
      'recording.search': (params) => this.retryAfterRepair(() => this.#find(params)),
      'replay.hit': (hit) => this.retryAfterRepair(() => this.#search.call('findHitScreen', hit)),
    })
  }

  get #paused() {
    return this.#panes.host.recordingPaused
  }

  /** Does `work` again after a repair, if it met damage in recordings.db. */
  retryAfterRepair<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#repairs.retryAfterRepair(work)
  }

  /** Puts the output of every live pane on disk. */
  flush(): Promise<void> {
    return this.#panes.host.call('flush', {})
  }

  #indexSoon(waitAfresh = false): void {
    if (this.#cancelIndex && !waitAfresh) return
    this.#cancelIndex?.()
    this.#cancelIndex = this.#kernel.clock.after(INDEX_DELAY_MS, () =>
      this.#kernel.background('Indexing', async () => {
        this.#cancelIndex = undefined
        const last = this.reader.lastChunk
        if (last === this.#indexedUpTo || this.#paused) return
        this.#indexedUpTo = last
        await this.#index()
      }),
    )
  }

  #index(): Promise<void> {
    return this.retryAfterRepair(() => this.#search.call('index', {}))
  }

  async #find({ pane, ...query }: Parsed<'recording.search'>) {
    const only = pane === undefined ? undefined : this.#panes.require(pane).id
    await this.flush()
    const { hits, more, indexing } = await this.#search.call('search', { ...query, pane: only })
    if (indexing) this.#kernel.background('Indexing', () => this.#index())
    const starts = new Map(
      [...new Set(hits.map((hit) => hit.pane))].map((id) => [id, this.reader.firstMoment(id)]),
    )
    return {
      hits: hits.map((hit) => ({
        ...hit,
        name: this.#panes.get(hit.pane)?.name ?? hit.pane,
        t: (hit.at - (starts.get(hit.pane) ?? hit.at)) / 1000,
      })),
      more,
      indexing,
    }
  }

  #list(): Recording[] {
    const sizes = new Map(this.reader.sizes().map((size) => [size.id, size]))
    return this.#panes.all().flatMap((pane) => {
      const size = sizes.get(pane.id)
      const live = pane.state !== 'exited'
      if (!size && !live) return []
      const empty = {
        started_at: pane.started_at,
        ended_at: pane.started_at,
        output_bytes: 0,
        stored_bytes: 0,
      }
      const { id, name, unrecorded } = pane
      return {
        ...(size ?? empty),
        id,
        name,
        run: runOf(pane),
        live,
        recorded: !unrecorded,
        gaps: this.reader.gaps(id),
      }
    })
  }

  #diskBytes(): number {
    return [RECORDINGS_FILE, SEARCH_FILE]
      .flatMap((file) => [file, `${file}-wal`])
      .reduce(
        (sum, file) => sum + (statSync(this.#kernel.home.path(file), { throwIfNoEntry: false })?.size ?? 0),
        0,
      )
  }

  async #export({ pane: name, ...options }: Parsed<'recording.export'>) {
    const pane = this.#panes.require(name)
    await this.flush()
    if ((this.reader.sizes().find(({ id }) => id === pane.id)?.output_bytes ?? 0) > MAX_WINDOW_EXPORT_BYTES) {
      throw new Refusal(
        `This recording is too large to save from the window. Run: flk recording export ${pane.id} -o FILE`,
      )
    }
    const { exportRecording } = await import('../../recording/export.ts')
    const { pieces, masked } = await exportRecording(this.reader, pane, options)
    return { text: Buffer.concat(Array.from(pieces, (piece) => Buffer.from(piece))).toString(), masked }
  }

  async #prune({ older_than_ms, run, pane, dry_run }: Parsed<'recording.prune'>): Promise<Pruned> {
    if (older_than_ms === undefined && run === undefined && pane === undefined) {
      throw new Refusal('Say what to prune: an age, a run or a pane.')
    }
    const named = pane === undefined ? undefined : this.#panes.require(pane)
    const runId = run === undefined ? undefined : runNamed(this.#kernel.views, run)
    let selected = named && [named]
    if (runId !== undefined) {
      const ofRun = this.#panes.ofRun(runId)
      if (ofRun.length === 0)
        throw new Refusal(`No pane belongs to a run "${run}". \`flk recording list\` shows the runs.`)
      selected = ofRun.filter(({ id }) => id === (named?.id ?? id))
    }
    const before =
      older_than_ms === undefined ? Number.MAX_SAFE_INTEGER : this.#kernel.clock.now() - older_than_ms
    return this.#pruner.prune({ selected, run: runId, pane: named?.id, before, dry_run })
  }
}
