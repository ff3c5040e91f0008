import { existsSync, rmSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { TurnHint } from '../../api/agent-status.ts'
import type { Conversation } from '../../api/agents.ts'
import { Emitter } from '../../api/emitter.ts'
import type { Pane } from '../../api/panes.ts'
import { ownership } from '../../panes/process-tree.ts'
import { processInfo } from '../../panes/system.ts'
import { watchPath, type PathWatcher } from '../../store/watch-path.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import { LogLine } from '../../api/log-line.ts'
import { applyLogLine, type ConversationState } from './conversation.ts'
import { findGeminiTranscript } from './gemini-transcript.ts'
import { readJsonLines } from './json-lines.ts'
import { withTranscript } from './transcripts.ts'

/** What is kept of one pane across restarts, so that no file is read twice. */
interface Kept {
  state?: ConversationState
  log_read: number
  /** The end of the last turn for which a transcript was sought. */
  sought_until: number
}

/** Follows the log and the transcript of each pane's agent, as they grow. */
export class Conversations {
  readonly changed = new Emitter<Conversation>()
  readonly hinted = new Emitter<{ pane: string; event: TurnHint }>()
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #folder: string
  readonly #kept = new Map<string, Kept>()
  readonly #told = new Map<string, string>()
  readonly #reading = new Map<string, Promise<void>>()
  readonly #waiting = new Set<string>()
  readonly #watchers = new Map<string, { file: string; watcher?: PathWatcher }>()

  constructor(kernel: Kernel, panes: Panes) {
    this.#kernel = kernel
    this.#panes = panes
    this.#folder = kernel.home.folder('conversations')
    const logs = watchPath(this.#folder, (name) => {
      for (const id of name ? [basename(name, '.jsonl')] : panes.live().map((pane) => pane.id)) this.#look(id)
    })
    panes.changed.on(({ id }) => this.#look(id))
    panes.activity.on(({ pane }) => this.state(pane)?.transcript === null && this.#look(pane))
    kernel.views.provide('conversations', () => this.list())
    kernel.onClose(async () => {
      logs?.close()
      await Promise.allSettled(this.#reading.values())
      for (const { watcher } of this.#watchers.values()) watcher?.close()
    })
  }

  /** Reads what was written while no host ran. */
  async open(): Promise<void> {
    await Promise.allSettled(this.#panes.recent().map(({ id }) => this.catchUp(id)))
  }

  state(pane: string): ConversationState | undefined {
    return this.#load(pane).state
  }

  get(id: string): Conversation | undefined {
    const state = this.state(id)
    if (!state) return undefined
    const { launch, conversation_id, transcript, last_reply, tokens, model, resumed_in } = state
    const resumable = state.prompted && conversation_id !== null && !resumed_in && !this.runs(id)
    return {
      id,
      agent: launch.agent,
      conversation_id,
      transcript,
      last_reply,
      tokens,
      model,
      resumable,
      resumed_in,
    }
  }

  list(panes = this.#panes.recent()): Conversation[] {
    return panes.flatMap(({ id }) => this.get(id) ?? [])
  }

  /** Whether the process that was launched still lives. It may have outlived its pane. */
  runs(id: string): boolean {
    const pane = this.#panes.require(id)
    const launch = this.state(id)?.launch
    if (!launch) return false
    // Started again, and its shim has not spoken yet.
    if (pane.agent && pane.state !== 'exited' && launch.at < pane.started_at) return true
    return (processInfo(launch.pid)?.state ?? 'dead') !== 'dead' && ownership([pane], [])(launch.pid) === id
  }

  /** Carries a conversation over to the pane that resumes it. */
  async move(from: string, to: string): Promise<void> {
    const state = this.state(from)
    if (!state) return
    await this.#inTurn(from, async () =>
      this.#keep(from, { ...this.#load(from), state: { ...state, resumed_in: to } }),
    )
    await this.#inTurn(to, async () => {
      this.#keep(to, { state, log_read: 0, sought_until: 0 })
      await this.#read(to)
    })
  }

  logBytes(id: string): number {
    return statSync(this.#logOf(id), { throwIfNoEntry: false })?.size ?? 0
  }

  /** Deletes what an agent that has ended said. What a resume needs stays. */
  forgetReplies(id: string): Promise<void> {
    return this.#inTurn(id, async () => {
      await this.#read(id)
      if (this.#panes.require(id).state !== 'exited') return
      const { state, sought_until } = this.#load(id)
      // In this order, a crash leaves a log that is read again, and never an offset past the end of the next.
      this.#keep(id, {
        state: state && { ...state, last_reply: null, hook_events: undefined },
        log_read: 0,
        sought_until,
      })
      rmSync(this.#logOf(id), { force: true })
    })
  }

  /** Resolves once all that has been written so far has been read. */
  catchUp(id: string): Promise<void> {
    const last = this.#reading.get(id)
    if (last && this.#waiting.has(id)) return last
    this.#waiting.add(id)
    return this.#inTurn(id, () => {
      this.#waiting.delete(id)
      return this.#read(id)
    })
  }

  /** Frees the memory of a closed pane's conversation, which is loaded again when it is needed. */
  evict(id: string): void {
    this.#kept.delete(id)
    this.#told.delete(id)
  }

  #inTurn(id: string, work: () => Promise<void>): Promise<void> {
    const turn = (this.#reading.get(id) ?? Promise.resolve()).then(work, work)
    this.#reading.set(id, turn)
    const release = () => this.#reading.get(id) === turn && this.#reading.delete(id)
    turn.then(release, release)
    return turn
  }

  #look(id: string): void {
    if (!this.#panes.get(id) || !existsSync(this.#logOf(id))) return
    this.#kernel.background('Reading a conversation', () => this.catchUp(id))
  }

  #logOf(id: string): string {
    return join(this.#folder, `${id}.jsonl`)
  }

  async #read(id: string): Promise<void> {
    if (this.#kernel.closing.aborted) return
    const pane = this.#panes.require(id)
    let { state, log_read, sought_until } = this.#load(id)
    const events: TurnHint[] = []
    if (this.logBytes(id) > log_read) {
      log_read = await readJsonLines(this.#logOf(id), log_read, (value) => {
        const line = LogLine.safeParse(value).data
        if (line) state = applyLogLine(state, line)
        if (line?.type === 'hook' && line.event) events.push(line.event)
      })
    }
    for (const event of events) this.hinted.emit({ pane: id, event })
    if (!state) return

    const ended_at = pane.status?.turn?.ended_at ?? 0
    const since = Math.max(sought_until, state.launch.at)
    if (state.launch.format === 'gemini' && (ended_at > since || pane.state === 'working')) {
      const found = await findGeminiTranscript(state, since, (file) => this.#isTaken(file, id))
      if (found) state = applyLogLine(state, { type: 'hook', agent: state.launch.agent, ...found }) ?? state
      sought_until = ended_at
    }
    this.#keep(id, { state: await withTranscript(state), log_read, sought_until })
    this.#watch(pane, state)
  }

  #isTaken(file: string, by: string): boolean {
    return this.#panes
      .live()
      .some(({ id }) => id !== by && this.state(id)?.transcript === file && this.runs(id))
  }

  /** Agents write their transcripts some time after their hooks have run. */
  #watch({ id, state }: Pane, { transcript }: ConversationState): void {
    const file = state !== 'exited' && transcript && existsSync(transcript) ? transcript : undefined
    if (this.#watchers.get(id)?.file === file) return
    this.#watchers.get(id)?.watcher?.close()
    this.#watchers.delete(id)
    if (!file) return
    this.#watchers.set(id, { file, watcher: watchPath(file, () => this.#look(id)) })
    // It may have grown since it was read.
    this.#look(id)
  }

  #load(id: string): Kept {
    const kept = this.#kept.get(id) ??
      this.#kernel.documents.get<Kept>(`conversation/${id}`) ?? { log_read: 0, sought_until: 0 }
    this.#kept.set(id, kept)
    return kept
  }

  #keep(id: string, kept: Kept): void {
    const before = JSON.stringify(this.#load(id))
    this.#kept.set(id, kept)
    if (JSON.stringify(kept) !== before) this.#kernel.documents.set(`conversation/${id}`, kept)
    const row = this.get(id)
    if (this.#panes.get(id)?.closed) this.#kernel.views.touch('conversations')
    if (!row || JSON.stringify(row) === this.#told.get(id)) return
    this.#told.set(id, JSON.stringify(row))
    this.#kernel.views.touch('conversations')
    this.changed.emit(row)
  }
}
