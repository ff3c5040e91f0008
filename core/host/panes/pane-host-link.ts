import { setTimeout as delay } from 'node:timers/promises'
import { count } from '../../api/count.ts'
import { Emitter } from '../../api/emitter.ts'
import type { Call } from '../../api/method.ts'
import type { Pane } from '../../api/panes.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { Disconnected, RpcPeer } from '../../api/rpc.ts'
import { dial } from '../../panes/dial.ts'
import type { Environment } from '../../panes/environment.ts'
import { PANE_HOST_PROTOCOL, type PaneHostMethods, type PaneHostNotifications } from '../../panes/protocol.ts'
import { reachDaemon, type Launch } from '../../store/daemon.ts'
import type { Kernel } from '../kernel.ts'
import { launchPaneHost } from '../seat.ts'

/** A pane host that is on its way out accepts a connection and drops it. */
const ATTEMPTS = 5
const RETRY_MS = 100

type Peer = RpcPeer<PaneHostMethods, PaneHostNotifications>

/** The host's connection to the pane host, which it starts or adopts. */
export class PaneHostLink {
  readonly changed = new Emitter<Pane[]>()
  readonly activity = new Emitter<PaneHostNotifications['activity']>()
  readonly observed = new Emitter<PaneHostNotifications['observed']>()
  /** A pane host has been reached, for the first time or after the last one died. */
  readonly connected = new Emitter()
  readonly recordingPauseChanged = new Emitter()
  readonly recordingsReplaced = new Emitter()
  recordingPaused: PaneHostNotifications['recording']['paused'] = null
  pid = 0
  readonly #kernel: Kernel
  #peer: Promise<Peer> | undefined
  readonly #load: () => number
  #launched: Launch | undefined
  #cursor: number | undefined
  #ending = false

  /** `load` reads the stored rows once a pane host is there, and gives the cursor from which to watch. */
  constructor(kernel: Kernel, load: () => number, launched?: Launch) {
    this.#kernel = kernel
    this.#load = load
    this.#launched = launched
    kernel.closing.addEventListener('abort', () => (this.#ending = true))
  }

  readonly call: Call<PaneHostMethods> = async (name, params) => (await this.ready()).call(name, params)

  /** Resolves once every change so far has been heard. While Flock stops, work waits here for the next host. */
  ready(): Promise<Peer> {
    if (this.#ending) return new Promise(() => {})
    return (this.#peer ??= this.#connect().catch((error: unknown) => {
      this.#peer = undefined
      throw new Disconnected(messageOf(error))
    }))
  }

  // These three tolerate a pane host that has died or predates them: what it keeps is only a copy.
  keepEnvironment(key: string, env: Environment): void {
    this.call('keep_environment', { key, env }).catch(() => {})
  }

  pinEnvironments(keys: string[]): void {
    this.call('pin_environments', { keys }).catch(() => {})
  }

  async findEnvironment(key: string): Promise<Environment | undefined> {
    return (await this.call('find_environment', { key }).catch(() => null)) ?? undefined
  }

  /** Ends every pane and the pane host. No one hears of it, so that no one tries to make up for it. */
  async stop(): Promise<void> {
    const peer = this.#peer
    this.#ending = true
    await (await peer)?.call('stop', {}).catch(() => {})
  }

  async #connect(): Promise<Peer> {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const peer = await this.#attempt()
      if (peer) return peer
      await delay(RETRY_MS)
    }
    throw new Refusal(
      `The pane host does not answer. See ${this.#kernel.home.path('logs', 'pane-host.log')}.`,
    )
  }

  async #attempt(): Promise<Peer | undefined> {
    const { home, closing } = this.#kernel
    const launched = this.#launched
    this.#launched = undefined
    const running = launched ? undefined : await reachDaemon(home, 'pane-host')
    const { stream, opened } = dial(
      running ?? (await (launched ?? (await launchPaneHost(home))).reach()),
      '/control',
    )
    const peer: Peer = new RpcPeer((text) => stream.send(text))
    const hangUp = () => stream.terminate()
    closing.addEventListener('abort', hangUp)
    stream.on('message', (data) => peer.receive(String(data)).catch(hangUp))
    stream.on('close', () => {
      closing.removeEventListener('abort', hangUp)
      peer.close('The pane host stopped.')
    })

    const hello = await opened.then(() => peer.call('hello', {})).catch(() => undefined)
    if (!hello) return undefined
    if (hello.protocol !== PANE_HOST_PROTOCOL) {
      hangUp()
      // With no pane and no host, it exits and makes way.
      if (running && hello.live === 0) return undefined
      throw new Refusal(
        `Process ${hello.pid} is the pane host of another version of Flock, and runs ${count(hello.live, 'pane')}. ` +
          'They go on, and this version starts once they have ended. `flk stop` ends them now; each can then be restarted.',
      )
    }
    this.pid = hello.pid
    peer.on('changed', (saved) => {
      this.#cursor = saved.at(-1)?.cursor ?? this.#cursor
      if (!this.#ending) this.changed.emit(saved.map(({ pane }) => pane))
    })
    peer.on('activity', (activity) => this.#ending || this.activity.emit(activity))
    peer.on('observed', (observed) => this.#ending || this.observed.emit(observed))
    peer.on('recording', ({ paused }) => {
      this.recordingPaused = paused
      this.recordingPauseChanged.emit()
    })
    peer.on('replaced', () => this.recordingsReplaced.emit())
    await peer.call('watch', { after: (this.#cursor ??= this.#load()) })
    stream.on('close', () => {
      this.#peer = undefined
      this.#kernel.background('Restarting the pane host', () =>
        this.#kernel.setbacks.outlast(() => this.ready()),
      )
    })
    this.connected.emit()
    return peer
  }
}
