import { randomUUID } from 'node:crypto'
import type { Confirmation } from '../../api/confirmations.ts'
import { contract, type Contract } from '../../api/contract.ts'
import type { Pane } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { Decision } from '../../api/speech.ts'
import type { Caller } from '../caller.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Authorize } from '../router.ts'
import { sendDecision } from './decisions.ts'
import type { Messages } from './messages.ts'

/** How long a command waits for its key. */
const ANSWER_MS = 2 * 60_000
const MAX_DETAIL = 2000
/** With these a pane could pass for the window, and so answer for itself. */
const WINDOW_ONLY: (keyof Contract)[] = ['confirmation.answer', 'view.watch', 'host.link']

/** The parameters that carry a shell's variables, which may be secrets. */
const ENVIRONMENTS = ['environment', 'env']

/** A shell that the developer opened, with no agent in its foreground. */
function isPlainShell({ purpose, started_by, status, state }: Pane): boolean {
  return purpose === 'shell' && !started_by && !status?.agent && state !== 'exited'
}

function detailsOf(params: unknown): Confirmation['details'] {
  return Object.entries(params as object)
    .filter(([name, value]) => !ENVIRONMENTS.includes(name) && value !== undefined)
    .map(([name, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value)
      return [
        name,
        text.length > MAX_DETAIL ? `${text.slice(0, MAX_DETAIL)}… (${text.length} characters)` : text,
      ]
    })
}

/** Decides on each operator's call that comes from inside a pane. */
export class Authority {
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #messages: Messages
  readonly #waiting = new Map<string, { row: Confirmation; answer(allow: boolean): void }>()

  constructor(kernel: Kernel, panes: Panes, messages: Messages) {
    this.#kernel = kernel
    this.#panes = panes
    this.#messages = messages
    kernel.router.authorize = this.#authorize
    kernel.views.provide('confirmations', () => [...this.#waiting.values()].map(({ row }) => row))
    kernel.router.serve({
      'confirmation.answer': ({ id, allow }) => {
        const waiting = this.#waiting.get(id)
        if (!waiting) throw new Refusal('That command is no longer waiting.')
        waiting.answer(allow)
      },
    })
  }

  readonly #authorize: Authorize = async (method, params, { caller, signal }) => {
    if (caller.kind === 'operator') return
    const pane = this.#panes.require(caller.pane)
    const only = `Only the developer may call ${method}, and this process runs inside a Flock pane.`
    if (!isPlainShell(pane) || WINDOW_ONLY.includes(method)) {
      this.#logAttempt(caller, method, params)
      throw new Refusal(`${only} Nothing that Flock started acts as the operator.`)
    }
    if (!this.#kernel.views.watched) {
      throw new Refusal(`${only} No window is open to confirm it in. Run it in a terminal outside Flock.`)
    }
    if ([...this.#waiting.values()].some(({ row }) => row.pane === pane.id)) {
      throw new Refusal(`${only} Another command from this pane is waiting to be confirmed.`)
    }
    const asked = { method, summary: contract[method].summary, details: detailsOf(params) }
    if (await this.#ask({ id: randomUUID(), pane: pane.id, pane_name: pane.name, ...asked }, signal)) return
    throw new Refusal(`${only} It was not confirmed in the window.`)
  }

  #ask(row: Confirmation, signal: AbortSignal): Promise<boolean> {
    const { clock, views } = this.#kernel
    return new Promise((resolve) => {
      const answer = (allow: boolean) => {
        cancel()
        signal.removeEventListener('abort', refuse)
        this.#waiting.delete(row.id)
        views.touch('confirmations')
        resolve(allow)
      }
      const refuse = () => answer(false)
      const cancel = clock.after(ANSWER_MS, refuse)
      signal.addEventListener('abort', refuse)
      this.#waiting.set(row.id, { row, answer })
      views.touch('confirmations')
      if (signal.aborted) refuse()
    })
  }

  /** A decision on a claim is a message, so the attempt goes into the journal as one that was rejected. */
  #logAttempt(caller: Caller, method: string, params: unknown): void {
    const { claim, ...rest } = params as { claim?: string }
    const { data } = Decision.safeParse({ ...rest, decision: method.replace('claim.', '') })
    try {
      if (data && claim) sendDecision(this.#messages, caller, claim, data)
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
    }
  }
}
