import { setTimeout as delay } from 'node:timers/promises'
import { lockDatabase } from '../support/locks.ts'
import { Developer } from './developer.ts'
import { Dice } from './dice.ts'
import { deleteWorktree, fill, spell, type Fault } from './faults.ts'
import { Ledger } from './ledger.ts'
import { Site } from './site.ts'
import { Window } from './window.ts'

/** Only ends a flock that is stuck. */
export const FINISH_MS = 5 * 60_000

/** A busy flock with a window on it, and the faults that strike it. */
export class Soak {
  readonly site = new Site()
  readonly ledger = new Ledger()
  readonly window = new Window(this.site, this.ledger)
  /** Each fault with its second, in order. */
  readonly log: string[] = []
  readonly #seed: number
  readonly #began = performance.now()
  readonly #killed = new Set<number>()
  readonly #over = new AbortController()

  constructor(seed: number) {
    this.#seed = seed
  }

  /** Strikes for so long, and then gives the work time to finish. With 0, one run goes through in peace. */
  async run(ms: number): Promise<void> {
    const { signal } = this.#over
    const developer = new Developer(this.site, this.ledger, new Dice(this.#seed, 0))
    developer.busy = ms > 0
    const hosting = this.#keepHost()
    await this.window.open(AbortSignal.timeout(FINISH_MS))
    const working = developer.work(signal)
    const until = performance.now() + ms
    // The lanes overlap, so that a host is also killed while the disk is full.
    const lanes = ms > 0 ? [this.#blows(), this.#spells()] : []
    await Promise.all(lanes.map((lane, index) => this.#strike(lane, new Dice(this.#seed, index + 1), until)))
    developer.busy = false
    await Promise.race([working, delay(FINISH_MS, undefined, { ref: false })])
    this.#over.abort()
    await hosting
  }

  async dispose(): Promise<void> {
    this.#over.abort()
    await this.window.kill()
    this.site.dispose()
  }

  #blows(): Record<string, Fault> {
    const { site, window } = this
    return {
      'killed the host': () => {
        const pid = site.pidOf('host')
        this.#killed.add(pid)
        return site.signal(pid, 'SIGKILL')
      },
      'killed the pane host': () => site.signal(site.pidOf('pane-host'), 'SIGKILL'),
      'killed the window': async () => {
        await window.kill()
        await window.open(AbortSignal.timeout(FINISH_MS))
        return true
      },
      'deleted a worktree': (dice) => deleteWorktree(site, this.ledger.runs, dice),
      // Each is an hour ahead from here on, and its successor is back at the true time.
      'jumped the clock': () =>
        [site.pidOf('host'), site.pidOf('pane-host')].every((pid) => site.signal(pid, 'SIGUSR2')),
    }
  }

  #spells(): Record<string, Fault> {
    const { site } = this
    return {
      ...(site.disk && { 'filled the disk': (dice) => spell(() => fill(site.disk), dice) }),
      'locked journal.db': (dice) => spell(() => lockDatabase(site.box, 'journal.db'), dice),
      'locked recordings.db': (dice) => spell(() => lockDatabase(site.box, 'recordings.db'), dice),
    }
  }

  /** Goes through all the faults in one shuffled round after another. The first round is always finished. */
  async #strike(faults: Record<string, Fault>, dice: Dice, until: number): Promise<void> {
    for (let round = 1; ; round++) {
      for (const [name, fault] of dice.shuffled(Object.entries(faults))) {
        if (round > 1 && performance.now() > until) return
        await dice.pause(1000, 9000)
        const own = dice.between(0, 2 ** 30)
        const from = this.#second()
        while (!(await fault(new Dice(own, 0)))) await delay(200, undefined, { signal: this.#over.signal })
        this.ledger.count(name)
        this.log.push(`${from} to ${this.#second()} s: ${name}`)
      }
    }
  }

  #second(): string {
    return ((performance.now() - this.#began) / 1000).toFixed(1)
  }

  /** Any command starts a host where there is none. One that has served may end only by a blow. */
  async #keepHost(): Promise<void> {
    const { site } = this
    for (let host: number | undefined; !this.#over.signal.aborted; await delay(200)) {
      if (host && site.owns(host)) continue
      if (host && !this.#killed.has(host)) this.ledger.crashes.push(`A host ended at ${this.#second()} s.`)
      host = (await site.box.flk('runs')).code === 0 ? site.pidOf('host') : undefined
    }
  }
}
