import { closeSync, constants, openSync, readFileSync, readlinkSync, writeSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { agentCasts } from '../../support/casts.ts'
import { SIZE, type Supervisor } from './supervisors.ts'

const casts = agentCasts(process.env.FLOCK_BENCH_CASTS)
/** Panes are 120x36, so casts of that size are the ones to play if there are any. */
const fitting = casts.filter(({ size }) => size.cols === SIZE.cols && size.rows === SIZE.rows)
export const tours = (fitting.length > 0 ? fitting : casts).map(({ name, events }) => ({
  agent: name.split('-')[0],
  output: events.flatMap((event) =>
    event.type === 'output' ? { t: event.t, data: Buffer.from(event.data) } : [],
  ),
}))

/** Starts a pane that prints nothing, and opens the program's end of its terminal. */
export async function openPane(supervisor: Supervisor, agent: string) {
  const pane = await supervisor.start('stty raw -echo; exec cat >/dev/null', agent)
  while (readFileSync(`/proc/${pane.pid}/comm`, 'utf8') !== 'cat\n') await delay(5)
  return {
    ...pane,
    fd: openSync(readlinkSync(`/proc/${pane.pid}/fd/0`), constants.O_WRONLY | constants.O_NOCTTY),
  }
}

/**
 * Plays agents' recordings in a loop. Each supervisor gets the same output at the same moments, so that whatever
 * else the machine does slows them alike.
 */
export class Player {
  bytes = 0
  readonly #supervisors: Supervisor[]
  readonly #agents: {
    terminals: number[]
    output: (typeof tours)[0]['output']
    start: number
    next: number
  }[] = []
  #now = 0

  constructor(...supervisors: Supervisor[]) {
    this.#supervisors = supervisors
  }

  async fill(panes: number) {
    for (let index = this.#agents.length; index < panes; index++) {
      const { agent, output } = tours[index % tours.length]
      const opened = await Promise.all(this.#supervisors.map((supervisor) => openPane(supervisor, agent)))
      const start = this.#now + ((index * 0.37) % 10)
      this.#agents.push({ terminals: opened.map(({ fd }) => fd), output, start, next: 0 })
    }
    return this
  }

  /** Plays the next so many seconds of every recording. A supervisor that cannot keep up slows it. */
  async play(seconds: number, speed = 1) {
    const [from, until] = [this.#now, (this.#now += seconds)]
    const writes = []
    for (const agent of this.#agents) {
      const { terminals, output } = agent
      for (let at; (at = agent.start + output[agent.next].t) < until;) {
        writes.push({ at, terminals, data: output[agent.next].data })
        agent.next = (agent.next + 1) % output.length
        if (agent.next === 0) agent.start = at
      }
    }
    const began = performance.now()
    for (const { at, terminals, data } of writes.sort((a, b) => a.at - b.at)) {
      const early = began + ((at - from) * 1000) / speed - performance.now()
      if (early > 1) await delay(early)
      for (const terminal of terminals) writeSync(terminal, data)
      this.bytes += data.length
    }
  }

  close() {
    for (const { terminals } of this.#agents.splice(0)) terminals.forEach((terminal) => closeSync(terminal))
  }
}
