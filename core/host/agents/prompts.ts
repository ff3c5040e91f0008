import { randomUUID } from 'node:crypto'
import type { QueuedPrompt, Submission, TurnHint } from '../../api/agent-status.ts'
import { Emitter } from '../../api/emitter.ts'
import type { Pane } from '../../api/panes.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { escapePrompt, getSlashCommand } from '../../panes/prompt-syntax.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import { getAutomaticTurnKey } from './pane-documents.ts'
import { getRecipient, locateRecipient } from './recipient.ts'
import { showsStartScreen } from './start-screen.ts'

/** The most prompts that may wait for one pane. */
const MAX_QUEUED_PROMPTS = 100
const DOCUMENT = 'prompts'
/** A prompt that an inactive agent has not accepted for this long is listed in Needs you. */
const STALL_TIMEOUT_MS = 30_000
/** No event reports the exit of a process in the background. */
const BACKGROUND_POLL_MS = 2000

/** The count with which the prompt's turn will end, in the pane's `status.turn`. */
export type Delivered = { turn: number }

export interface Delivery {
  /** A pane is given a prompt once for each key, also across a restart of the host. */
  key?: string
  signal?: AbortSignal
  /** Refuses a pane that is blocked, unknown or paused, where it would otherwise wait. */
  strict?: boolean
  /** Refuses once it has waited this long. */
  timeout_ms?: number
  /** Lists the prompt as failed if it is not delivered, for a caller that cannot report that. */
  keepOnFailure?: boolean
}

/** `key` is that under which the pane host knows the prompt. */
type StoredPrompt = QueuedPrompt & { key?: string }

interface Entry {
  row: QueuedPrompt
  key: string
  /** No caller waits for it, so it outlives the host, and its failure stays in view. */
  kept: boolean
  cancel: AbortController
  attempt?: Promise<Submission>
  done?: Promise<Delivered>
  /** The id of the conversation whose turn it has waited for. */
  conversationId?: string
  /** A slash command ahead of it in the queue, such as /clear, may change the conversation on purpose. */
  followsCommand?: boolean
  /** Since when it has been first in the queue of an inactive agent. */
  inactiveSince?: number
}

/** Why a pane will not take a prompt until someone does something. */
function standstill({ state, name, status }: Pane): string | undefined {
  if (state === 'paused') return `The pane "${name}" is paused.`
  if (state === 'blocked') return `The pane "${name}" is blocked: ${status?.dialog?.question}`
  if (state === 'unknown') return `The state of the pane "${name}" is unknown.`
  if (state !== 'working' && !status?.agent && !status?.takes_input)
    return `No agent runs in the pane "${name}".`
  return undefined
}

/** Prompts on their way to agents: in order for each pane, in view while they wait, and each at most once. */
export class Prompts {
  readonly changed = new Emitter()
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #entries = new Set<Entry>()
  readonly #conversationIds = new Map<string, string | null>()
  /** A pane, or the queue for it, has changed. */
  readonly #stirred = new Emitter<string>()

  constructor(kernel: Kernel, panes: Panes) {
    this.#kernel = kernel
    this.#panes = panes
    panes.changed.on(({ id, closed }) => {
      if (closed) this.#conversationIds.delete(id)
      this.#stirred.emit(id)
      for (const entry of this.#entries) if (entry.row.pane === id) this.#removeIfSubmitted(entry)
    })
    kernel.views.provide('prompts', () => this.list())
    kernel.router.serve({
      'prompt.queue': ({ panes: names, text }) => this.#queue(names, text),
      'prompt.list': () => this.list(),
      'prompt.cancel': ({ id }) => this.#cancel(id),
    })
    for (const { key, ...row } of kernel.documents.get<StoredPrompt[]>(DOCUMENT) ?? []) this.#keep(row, key)
  }

  list(): QueuedPrompt[] {
    return [...this.#entries].map(({ row }) => row)
  }

  /** Resolves once the turn has begun. Rejects if it is cancelled, the pane exits, or no turn begins. */
  async deliver(pane: string, text: string, { key, ...terms }: Delivery = {}): Promise<Delivered> {
    const { id } = this.#panes.require(pane)
    const same = [...this.#entries].find((entry) => entry.done && entry.key === key && entry.row.pane === id)
    if (same?.done) return same.done
    const row = this.#newRow(id, text)
    const entry: Entry = { row, key: key ?? row.id, kept: false, cancel: new AbortController() }
    this.#entries.add(entry)
    entry.done = this.#submit(entry, terms)
      .finally(() => this.#remove(entry))
      .catch((error: unknown) => {
        const isCancelled = entry.cancel.signal.aborted || this.#kernel.closing.aborted
        if (terms.keepOnFailure && !isCancelled) this.addFailed(id, text, messageOf(error), entry.key)
        throw error
      })
    return entry.done
  }

  /** Queues a prompt that no caller waits for. Its `id` is also its key. */
  queueOnce(pane: string, text: string, id: string): void {
    if (this.list().some((row) => row.id === id)) return
    this.#keep({ ...this.#newRow(pane, text), id })
    this.#save()
  }

  /** Lists a prompt that did not reach its agent, so that its text can be sent again. Returns its id. */
  addFailed(pane: string, text: string, why: string, key?: string): string {
    const row = { ...this.#newRow(pane, text), state: 'failed', why } as const
    this.#keep(row, key)
    this.#save()
    return row.id
  }

  /** Removes a failed prompt that has reached its agent after all. */
  removeFailed(id: string): void {
    const entry = [...this.#entries].find(({ row }) => row.id === id)
    if (entry) this.#remove(entry)
  }

  setConversation(pane: string, conversationId: string | null): void {
    if (this.#conversationIds.get(pane) === conversationId) return
    this.#conversationIds.set(pane, conversationId)
    this.#stirred.emit(pane)
  }

  /** The last turn of a pane that Flock began, with a task's launch or a keyed prompt, and not the developer. */
  lastAutomaticTurn(pane: Pane): number {
    return this.#kernel.documents.get(getAutomaticTurnKey(pane)) ?? 0
  }

  noteAutomaticTurn(pane: Pane, turn: number): void {
    if (turn > this.lastAutomaticTurn(pane)) this.#kernel.documents.set(getAutomaticTurnKey(pane), turn)
  }

  /** Delivers a nudge that no one waits for, and that lapses without a trace if the pane goes first. */
  offer(pane: string, text: string, delivery: Delivery): void {
    this.deliver(pane, text, delivery).catch(() => {})
  }

  /** Passes on what an agent's hook says of a turn. */
  hint(id: string, hint: TurnHint): void {
    // The pane may have exited since, and then there is nothing to tell.
    this.#panes.host.call('hint', { id, hint }).catch(() => {})
  }

  #newRow(pane: string, text: string): QueuedPrompt {
    if (this.list().filter((row) => row.pane === pane).length >= MAX_QUEUED_PROMPTS) {
      throw new Refusal(`${MAX_QUEUED_PROMPTS} prompts wait for this pane already.`)
    }
    const id = randomUUID().slice(0, 8)
    return { id, pane, text, state: 'waiting', why: '', queued_at: this.#kernel.clock.now() }
  }

  #queue(names: string[], text: string): QueuedPrompt[] {
    const panes = new Set(names.map((name) => this.#running(name).id))
    const rows = [...panes].map((pane) => this.#newRow(pane, text))
    for (const row of rows) this.#keep(row)
    this.#save()
    return rows
  }

  #keep(row: QueuedPrompt, key = row.id): void {
    const entry: Entry = { row, key, kept: true, cancel: new AbortController() }
    this.#entries.add(entry)
    if (row.state === 'failed') return this.#removeIfSubmitted(entry)
    this.#submit(entry, {}).then(
      () => this.#remove(entry),
      (error: unknown) => {
        this.#show(entry, 'failed', messageOf(error))
        this.#removeIfSubmitted(entry)
      },
    )
  }

  /** Removes a failed prompt once the developer has submitted the text that it left in the input box. */
  #removeIfSubmitted(entry: Entry): void {
    const { pane: id, state } = entry.row
    if (state !== 'failed' || (this.#panes.get(id)?.state ?? 'exited') === 'exited') return
    this.#panes.host.call('was_submitted', { id, key: entry.key }).then(
      (wasSubmitted) => wasSubmitted && this.#remove(entry),
      // The pane has exited since, or the pane host is too old to know the method.
      () => {},
    )
  }

  async #cancel(id: string): Promise<void> {
    const entry = [...this.#entries].find(({ row }) => row.id === id)
    if (!entry) throw new Refusal(`No prompt "${id}" waits. It may have been delivered.`)
    entry.cancel.abort(new Refusal('The prompt was cancelled.'))
    const last = await entry.attempt?.catch(() => undefined)
    if (last?.sent) throw new Refusal('The prompt has been delivered already.')
    this.#remove(entry)
  }

  async #submit(
    entry: Entry,
    { signal: caller, strict, timeout_ms = Infinity }: Delivery,
  ): Promise<Delivered> {
    const id = entry.row.pane
    const text = escapePrompt(entry.row.text)
    const signal = AbortSignal.any([entry.cancel.signal, this.#kernel.closing, ...(caller ? [caller] : [])])
    for (;;) {
      signal.throwIfAborted()
      const pane = this.#running(id)
      const inBackground = this.#checkRecipient(entry, pane) === 'background'
      const stuck = inBackground
        ? `The agent that it is for is not in the foreground of the pane "${pane.name}".`
        : standstill(pane)
      if (stuck && strict) throw new Refusal(`${stuck} Nothing was written to it.`)
      const first = this.#getQueue(entry)[0] === entry
      if (entry.kept && !inBackground) await this.#checkConversation(entry, pane, first)
      signal.throwIfAborted()
      const retry_ms = inBackground ? BACKGROUND_POLL_MS : undefined
      let result: Submission = { sent: false, why: 'Another prompt goes first.', retry_ms }
      // The pane host decides on a fresh look, and knows a key that it has sent already.
      if (first && !inBackground && pane.state !== 'paused') {
        if (pane.status?.takes_input && !pane.status.draft) this.#show(entry, 'sending', '')
        result = await (entry.attempt = this.#panes.host.call('submit', { id, key: entry.key, text }))
      }
      if (result.sent && entry.key !== entry.row.id) this.noteAutomaticTurn(pane, result.turn)
      if (result.sent && getSlashCommand(text))
        for (const next of this.#getQueue(entry)) next.followsCommand = true
      if (result.sent) return { turn: result.turn }
      if (result.covered && strict) throw new Refusal(`${result.why} Nothing was written to it.`)
      this.#show(entry, 'waiting', stuck ?? (pane.state === 'working' ? 'The agent is working.' : result.why))
      const left = entry.row.queued_at + timeout_ms - this.#kernel.clock.now()
      if (left <= 0) throw new Refusal(`Timed out, and nothing was written. ${entry.row.why}`)
      const isActive = ['working', 'blocked'].includes(pane.state) || pane.status?.failure?.resumes
      const untilStalled = this.#trackStall(entry, first && !strict && (inBackground || !isActive))
      if (this.#panes.get(id) === pane)
        await this.#stir(id, signal, Math.min(result.retry_ms ?? left, left, untilStalled))
    }
  }

  /** The prompts that wait for the same agent process as `entry`, in order. */
  #getQueue({ row: { pane, recipient } }: Entry): Entry[] {
    return [...this.#entries].filter(({ row }) => {
      const isForOther = recipient && row.recipient && row.recipient.pid !== recipient.pid
      return row.pane === pane && row.state !== 'failed' && !isForOther
    })
  }

  /** Binds `entry` to the first agent that it finds in the pane, and throws once that process has exited. */
  #checkRecipient(entry: Entry, pane: Pane): 'foreground' | 'background' | undefined {
    const recipient = entry.row.recipient ?? getRecipient(pane)
    if (!recipient) return undefined
    if (!entry.row.recipient) {
      entry.row = { ...entry.row, recipient }
      if (entry.kept) this.#save()
    }
    const location = locateRecipient(recipient, pane)
    if (location === 'exited') throw new Refusal(`The agent that it was for (${recipient.agent}) has exited.`)
    return location
  }

  /** Throws if the developer has switched to another conversation since the turn that `entry` waited for. */
  async #checkConversation(entry: Entry, pane: Pane, first: boolean): Promise<void> {
    const current = this.#conversationIds.get(pane.id) ?? undefined
    // Some agents name a new conversation only during its first turn.
    if (pane.state === 'working' || pane.state === 'blocked') entry.conversationId = current
    if (!current || !entry.conversationId || !first || entry.followsCommand) return
    const { agent, takes_input, turn } = pane.status ?? {}
    // With no turn since it was queued, a start screen is that of the conversation that it was meant for.
    const followsTurn = takes_input && turn && turn.ended_at >= entry.row.queued_at
    const hasChanged =
      current !== entry.conversationId ||
      (followsTurn && (await showsStartScreen(agent, () => this.#panes.read(pane.id))))
    if (hasChanged) throw new Refusal('The agent has switched to another conversation.')
  }

  /** Keeps `stalled_at` current, and returns the milliseconds until it is due to be set. */
  #trackStall(entry: Entry, isInactive: boolean): number {
    const now = this.#kernel.clock.now()
    entry.inactiveSince = isInactive ? (entry.inactiveSince ?? entry.row.stalled_at ?? now) : undefined
    const dueAt = (entry.inactiveSince ?? Infinity) + STALL_TIMEOUT_MS
    const stalled_at = dueAt <= now ? entry.inactiveSince : undefined
    if (stalled_at !== entry.row.stalled_at) {
      entry.row = { ...entry.row, stalled_at }
      this.#save()
    }
    return dueAt > now ? dueAt - now : Infinity
  }

  #running(idOrName: string): Pane {
    const pane = this.#panes.require(idOrName)
    const cause = pane.interrupted ? ' A reboot, a crash or `flk stop` ended it.' : ''
    if (pane.state === 'exited') throw new Refusal(`The pane "${pane.name}" has exited.${cause}`)
    return pane
  }

  #stir(id: string, signal: AbortSignal, ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        unlisten()
        cancel?.()
        signal.removeEventListener('abort', wake)
        resolve()
      }
      const unlisten = this.#stirred.on((pane) => pane === id && wake())
      const cancel = ms === Infinity ? undefined : this.#kernel.clock.after(ms, wake)
      signal.addEventListener('abort', wake)
      if (signal.aborted) wake()
    })
  }

  #show(entry: Entry, state: QueuedPrompt['state'], why: string): void {
    if (entry.cancel.signal.aborted || (entry.row.state === state && entry.row.why === why)) return
    entry.row = { ...entry.row, state, why }
    if (state === 'failed') return this.#moveOn(entry)
    this.#kernel.views.touch('prompts')
    // Needs you quotes the reason of a stalled prompt.
    if (entry.row.stalled_at !== undefined) this.changed.emit()
  }

  #remove(entry: Entry): void {
    if (this.#entries.delete(entry)) this.#moveOn(entry)
  }

  #moveOn({ row }: Entry): void {
    // What the host's own end cuts short is taken up by the next host.
    if (this.#kernel.closing.aborted) return
    this.#save()
    this.#stirred.emit(row.pane)
  }

  #save(): void {
    const kept = [...this.#entries].flatMap((entry) => (entry.kept ? { ...entry.row, key: entry.key } : []))
    this.#kernel.documents.set(DOCUMENT, kept)
    this.#kernel.views.touch('prompts')
    this.changed.emit()
  }
}
