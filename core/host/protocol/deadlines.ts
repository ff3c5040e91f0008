import { dueAt, isRunning, type CommitmentEvent, type Obligations } from '../../protocol/commitment.ts'
import type { Projection } from '../../api/reducer.ts'
import type { Kernel } from '../kernel.ts'

/** While a deadline runs, the time is noted this often. It bounds what a sleep can cost an owner. */
const BEAT_MS = 30_000
/** A timer that is later than this was not merely slow: the machine slept, or no host ran. */
const LATE_MS = 5000
const NEXT_BEAT = 'commitments.next_beat'

type Timekeeping = Pick<Kernel, 'clock' | 'documents'>

/** Runs the deadlines of commitments on time spent awake. With none running, it keeps no timer. */
export class Deadlines {
  readonly #kernel: Timekeeping
  readonly #log: Projection<Obligations, CommitmentEvent>
  #next: number | null
  #cancel: (() => void) | undefined

  constructor(kernel: Timekeeping, log: Projection<Obligations, CommitmentEvent>) {
    this.#kernel = kernel
    this.#log = log
    this.#next = kernel.documents.get<number>(NEXT_BEAT) ?? null
    log.on(() => this.#arm())
    this.excuseSleep()
    this.#arm()
  }

  /** Must come before anything that reads or stops a deadline's clock. */
  excuseSleep(): void {
    const late = this.#kernel.clock.now() - (this.#next ?? Infinity)
    if (late <= LATE_MS) return
    this.#next = null
    this.#log.record({ type: 'commitments.slept', ms: late })
  }

  #arm(): void {
    const { clock, documents } = this.#kernel
    const running = [...this.#log.state.open].filter(isRunning)
    const next = running.reduce((first, open) => Math.min(first, dueAt(open)), clock.now() + BEAT_MS)
    this.#next = running.length > 0 ? Math.max(next, clock.now()) : null
    documents.set(NEXT_BEAT, this.#next)
    this.#cancel?.()
    this.#cancel = this.#next === null ? undefined : clock.after(this.#next - clock.now(), () => this.#beat())
  }

  #beat(): void {
    this.excuseSleep()
    for (const open of this.#log.state.open) {
      if (isRunning(open) && dueAt(open) <= this.#kernel.clock.now()) {
        this.#log.record({ type: 'commitment.expired', id: open.id })
      }
    }
    this.#arm()
  }
}
