import type { AgentStatus } from '../api/agent-status.ts'
import { VirtualClock } from '../api/virtual-clock.ts'
import type { CastEvent, CastHeader } from '../terminal/asciicast.ts'
import { Screen, type Size } from '../terminal/screen.ts'
import { Detector } from './detector.ts'
import type { Manifest } from './manifest.ts'

/** Time after the last output, for its state to settle. */
const RUN_OUT_MS = 10_000

/** Runs the live detector in virtual time. Times are milliseconds since the epoch. */
export class Replay {
  /** Every status that the pane has had, the first included. */
  readonly history: { at: number; status: AgentStatus }[] = []
  readonly detector: Detector
  readonly #clock: VirtualClock
  readonly #screen: Screen

  constructor(size: Size, started_at: number, agent: () => Manifest | undefined) {
    this.#clock = new VirtualClock(started_at)
    this.#screen = new Screen(size, 0)
    this.detector = new Detector(this.#screen, this.#clock, { agent })
    const note = (status: AgentStatus) => this.history.push({ at: this.#clock.now(), status })
    note(this.detector.status)
    this.detector.changed.on(note)
  }

  play(at: number, event: string | Uint8Array | Size): void {
    this.#clock.advanceTo(at)
    if (typeof event === 'object' && 'cols' in event) this.#screen.resize(event)
    else this.#screen.write(event)
    this.detector.touch()
  }

  runOut(ms = RUN_OUT_MS): void {
    this.#clock.advanceTo(this.#clock.now() + ms)
  }
}

/** A change of state, `t` seconds into a recording. */
export type StateChange = { t: number } & Pick<AgentStatus, 'state' | 'dialog' | 'failure' | 'turn'>

/** With no agent, the recording is read as that of any other program. */
export function detectIn(cast: CastHeader & { events: CastEvent[] }, agent?: Manifest): StateChange[] {
  const start = cast.started_at ?? 0
  const replay = new Replay(cast.size, start, () => agent)
  for (const event of cast.events) {
    if (event.type === 'output') replay.play(start + event.t * 1000, event.data)
    if (event.type === 'resize') replay.play(start + event.t * 1000, event.size)
  }
  replay.runOut()
  return replay.history
    .filter(({ status }, index, all) => status.state !== all[index - 1]?.status.state)
    .map(({ at, status: { state, dialog, failure, turn } }) => ({
      t: Math.round(at - start) / 1000,
      state,
      dialog,
      failure,
      turn,
    }))
}
