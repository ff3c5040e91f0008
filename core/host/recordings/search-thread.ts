import { Worker } from 'node:worker_threads'
import type { Call } from '../../api/method.ts'
import { messageOf } from '../../api/refusal.ts'
import { RpcPeer } from '../../api/rpc.ts'
import type { SearchMethods } from '../../recording/search-worker.ts'
import { installation } from '../../store/installation.ts'
import type { Kernel } from '../kernel.ts'
import { WORKER_CODE_MB } from '../small-heap.ts'

/** The thread holds some 30 MB, so it ends when it has had nothing to do for this long. */
const IDLE_MS = 120_000

/** The search worker, which runs only while it is needed. */
export class SearchThread {
  readonly #kernel: Kernel
  #running: { worker: Worker; peer: RpcPeer<SearchMethods> } | undefined
  #calls = 0
  #cancelEnd: (() => void) | undefined

  constructor(kernel: Kernel) {
    this.#kernel = kernel
    kernel.onClose(() => this.end())
  }

  readonly call: Call<SearchMethods> = async (name, params) => {
    this.#kernel.closing.throwIfAborted()
    this.#cancelEnd?.()
    this.#calls += 1
    try {
      return await (this.#running ??= this.#start()).peer.call(name, params)
    } finally {
      if (--this.#calls === 0) this.#cancelEnd = this.#kernel.clock.after(IDLE_MS, () => void this.end())
    }
  }

  #start() {
    const worker = new Worker(installation.entry('search-worker'), {
      workerData: this.#kernel.home.root,
      resourceLimits: { maxYoungGenerationSizeMb: 6, codeRangeSizeMb: WORKER_CODE_MB },
    })
    const peer = new RpcPeer<SearchMethods>((text) => worker.postMessage(text))
    worker.on('message', (text: string) => void peer.receive(text))
    worker.on('error', (error) => {
      peer.close(messageOf(error))
      if (this.#running?.worker === worker) this.#running = undefined
    })
    return { worker, peer }
  }

  /** The next call starts another thread. */
  async end(): Promise<void> {
    const running = this.#running
    this.#running = undefined
    // Ending a thread in the middle of a call into SQLite can take the process with it.
    await running?.peer.call('close', {}).catch(() => {})
    running?.peer.close('The host stopped.')
    await running?.worker.terminate()
  }
}
