import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import type { Dice } from './dice.ts'
import { CLAIMING, SIGNAL } from './flock.ts'
import type { Ledger } from './ledger.ts'
import type { Site } from './site.ts'

const RUNS_AT_ONCE = 2

/** Does what a developer would, whatever becomes of Flock meanwhile, and notes what was acknowledged. */
export class Developer {
  /** While it is set, new runs start and claims get frozen. Afterwards, only what is under way is seen through. */
  busy = true
  readonly #site: Site
  readonly #ledger: Ledger
  readonly #dice: Dice
  readonly #inHand = new Map<string, Promise<unknown>>()
  /** The claims that may hold an approval. */
  readonly #approved = new Set<string>()
  #receipts = 0

  constructor(site: Site, ledger: Ledger, dice: Dice) {
    this.#site = site
    this.#ledger = ledger
    this.#dice = dice
  }

  /** Works until every run is accepted and no more are wanted, or until `signal` aborts. */
  async work(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !(await this.#round())) await delay(300)
    await Promise.all(this.#inHand.values())
  }

  async #round(): Promise<boolean> {
    const runs = await this.#ask('run.list', { all: true })
    if (!runs) return false
    const unfinished = runs.filter(({ state }) => state !== 'accepted')
    if (!this.busy && unfinished.length === 0 && this.#ledger.runs.length > 0) return true
    if (unfinished.length < (this.busy ? RUNS_AT_ONCE : 1)) await this.#start()
    for (const run of unfinished) await this.#tend(run)
    const pheromone_deposits = [SIGNAL, { zone: 'herdr', signal: 'activity' }].map((one) => ({
      ...one,
      amount: 0.1,
    }))
    await this.#write('field.observe', (receipt) => ({ observation: { receipt, pheromone_deposits } }))
    if (this.#dice.oneIn(10)) await this.#tidy(runs)
    return false
  }

  async #start(): Promise<void> {
    const { project, env } = this.#site.box
    const run = await this.#ask('run.start', { file: join(project, 'flock.toml'), env })
    if (run) this.#ledger.runs.push(run.id)
  }

  async #tend({ id: run, branch }): Promise<void> {
    await this.#write('slot.set', (value) => ({ run, name: 'note', value }))
    for (const task of (await this.#ask('task.list', { run })) ?? []) {
      if (!task.asked && task.state !== 'failed') continue
      if (await this.#ask('task.retry', { task: task.id }))
        this.#ledger.count(`retried: ${task.why.replace(/\S*\/\S*/g, '…').slice(0, 100)}`)
    }
    for (const claim of (await this.#ask('claim.list', { run })) ?? []) {
      if (this.#inHand.has(claim.id)) continue
      const deciding = this.#decide(claim, branch).finally(() => this.#inHand.delete(claim.id))
      this.#inHand.set(claim.id, deciding)
    }
  }

  async #decide({ id: claim, task, task_id, state, digest, approved }, branch: string): Promise<void> {
    const decide = (method: string, more = {}) =>
      this.#write(method, (reason) => ({ claim, reason, ...more }))
    const sight = (held: 'unapproved' | 'frozen') =>
      this.#ledger.sightings.push({ task: task_id, tip: this.#site.box.git('rev-parse', branch), held })
    if (state === 'frozen') return void (await decide('claim.unfreeze'))
    if (state !== 'ready' && state !== 'open') return

    let landing: Promise<unknown> | undefined
    if (state === 'ready' && !approved && CLAIMING[task].approve === 'manual') {
      await this.#dice.pause(0, 1000)
      if (!this.#approved.has(claim)) sight('unapproved')
      this.#approved.add(claim)
      this.#ledger.approvals.push({ task: task_id, digest })
      landing = decide('claim.approve', { digest }).then((answer) => {
        if (answer?.state === 'committed') this.#ledger.landings.push({ claim, ...answer.landing })
      })
    }
    // Most freezes race a landing.
    if (this.busy && this.#dice.oneIn(landing ? 2 : 12)) {
      await this.#dice.pause(50, 600)
      if ((await decide('claim.freeze'))?.state === 'frozen') {
        await Promise.all([landing, this.#dice.pause(500, 4000)])
        this.#approved.delete(claim)
        sight('frozen')
      }
    }
    await landing
  }

  /** Closes the panes of finished runs, and opens one that leaves a daemon behind. */
  async #tidy(runs): Promise<void> {
    const done = new Set(runs.flatMap(({ id, state }) => (state === 'accepted' ? id : [])))
    for (const { id, task } of (await this.#ask('pane.list')) ?? []) {
      if (!task || done.has(task.split('/')[0])) await this.#ask('pane.close', { pane: id })
    }
    const name = `server-${++this.#receipts}`
    const command = ['sh', '-c', 'setsid nohup sleep 86400 >/dev/null 2>&1 & exec cat']
    const pane = await this.#ask('pane.start', { name, command, cwd: this.#site.box.project })
    if (pane) this.#ledger.panes.push({ id: pane.id, name })
  }

  async #write(method: string, params: (receipt: string) => object) {
    const receipt = `receipt-${++this.#receipts}`
    const answer = await this.#ask(method, params(receipt))
    if (answer) this.#ledger.receipts.push({ receipt, method })
    this.#ledger.count(`${answer ? 'acknowledged' : 'not acknowledged'}: ${method}`)
    return answer
  }

  /** Gives nothing where Flock refused, or went away. */
  #ask(method: string, params = {}) {
    return this.#site.call(method, params).catch(() => undefined)
  }
}
