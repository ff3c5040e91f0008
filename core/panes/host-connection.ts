import type { WebSocket } from 'ws'
import { untilNext, type Clock } from '../api/clock.ts'
import { describeIssues, type Handlers } from '../api/method.ts'
import { Refusal } from '../api/refusal.ts'
import { RpcPeer } from '../api/rpc.ts'
import type { RecordingWriter } from '../recording/writer.ts'
import type { PaneHost } from './pane-host.ts'
import {
  paneHostMethods,
  UNKNOWN_METHOD,
  type Observed,
  type PaneHostMethods,
  type PaneHostNotifications,
} from './protocol.ts'

/** Activity, and changes that no one waits for, reach the host for all panes at once, this often. */
const ACTIVITY_MS = 250
/** Of each pane's observations in that time, the rest are dropped. */
const MAX_OBSERVATIONS = 100
/** The latest so many observations wait for a host that is away. */
const MAX_WAITING = 1000

export type PaneHostHandlers = Handlers<PaneHostMethods, undefined>
type Peer = RpcPeer<Record<never, never>, Record<never, never>, PaneHostNotifications>

/** The pane host's end of its connection to the host, which comes and goes. */
export class HostConnection {
  readonly #activity = new Map<string, number>()
  readonly #observations = new Map<string, number>()
  readonly #recordings: RecordingWriter
  readonly #changed: PaneHostNotifications['changed'] = []
  readonly #clock: Clock
  #waiting: Observed[] = []
  #socket: WebSocket | undefined
  #peer: Peer | undefined
  #watcher: Peer | undefined
  #lastMethod: string | undefined
  #period: (() => void) | undefined

  constructor(panes: PaneHost, recordings: RecordingWriter, clock: Clock) {
    this.#clock = clock
    this.#recordings = recordings
    recordings.pauseChanged.on((paused) => this.#watcher?.notify('recording', { paused }))
    recordings.replaced.on(() => this.#watcher?.notify('replaced', {}))
    panes.changed.on((saved) => {
      this.#changed.push(saved)
      if (saved.pane.status?.dialog || !panes.unattended(saved.pane.id))
        queueMicrotask(() => this.#tellChanges())
      else this.#startPeriod()
    })
    panes.activity.on(({ pane, amount }) => {
      this.#activity.set(pane, (this.#activity.get(pane) ?? 0) + amount)
      if (!this.#period) this.#report()
    })
    panes.observed.on((observed) => {
      const count = this.#observations.get(observed.pane) ?? 0
      if (count >= MAX_OBSERVATIONS) return
      this.#observations.set(observed.pane, count + 1)
      this.#startPeriod()
      if (this.#watcher) this.#watcher.notify('observed', observed)
      else this.#waiting = [...this.#waiting.slice(1 - MAX_WAITING), observed]
    })
  }

  get attached(): boolean {
    return this.#socket !== undefined
  }

  /** The last host left after `hello`, as one of another protocol does, and waits for this process to exit. */
  get wasDeclined(): boolean {
    return this.#lastMethod === 'hello'
  }

  /** A new host takes the place of the last one. */
  serve(socket: WebSocket, handlers: PaneHostHandlers): void {
    this.#socket?.terminate()
    const peer: Peer = new RpcPeer(
      // No answer overtakes a change that came before it.
      (text) => (this.#tellChanges(), socket.send(text)),
      (called, input) => {
        this.#lastMethod = called
        if (!Object.hasOwn(handlers, called)) {
          throw new Refusal(`${UNKNOWN_METHOD} for "${called}". Run \`flk stop\` to replace it.`)
        }
        const name = called as keyof PaneHostMethods
        const params = paneHostMethods[name].params.safeParse(input)
        if (!params.success) throw new Refusal(describeIssues(params.error))
        return handlers[name](params.data as never, undefined)
      },
    )
    ;[this.#socket, this.#peer, this.#watcher] = [socket, peer, undefined]
    socket.on('message', (data) => peer.receive(String(data)).catch(() => socket.terminate()))
    socket.on('close', () => {
      peer.close('The host went away.')
      if (this.#peer === peer) this.#socket = this.#peer = this.#watcher = undefined
    })
  }

  /** Tells the host what it missed, and from then on all that happens. */
  watch(missed: PaneHostNotifications['changed']): void {
    this.#changed.length = 0
    this.#watcher = this.#peer
    this.#watcher?.notify('changed', missed)
    this.#watcher?.notify('recording', { paused: this.#recordings.paused })
    for (const observed of this.#waiting.splice(0)) this.#watcher?.notify('observed', observed)
  }

  #tellChanges(): void {
    if (this.#changed.length === 0) return
    const changed = this.#changed.splice(0)
    this.#watcher?.notify('changed', changed)
  }

  #report(): void {
    const activity = [...this.#activity].map(([pane, amount]) => ({ pane, amount }))
    this.#activity.clear()
    this.#watcher?.notify('activity', activity)
    this.#startPeriod()
  }

  #startPeriod(): void {
    this.#period ??= this.#clock.after(untilNext(this.#clock, ACTIVITY_MS), () => {
      this.#period = undefined
      this.#observations.clear()
      this.#tellChanges()
      if (this.#activity.size > 0) this.#report()
    })
  }
}
