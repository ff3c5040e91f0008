import type { PaneUsage } from '../../api/panes.ts'
import { processTrees } from '../../panes/process-tree.ts'
import { currentFolder, processInfo } from '../../panes/system.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from './panes.ts'
import { uncommitted } from './uncommitted.ts'

const FIRST_LOOK_MS = 300
const INTERVAL_MS = 2000
/** In a large repository or with many panes, looks grow rarer so as to take about this share of the time. */
const DUTY = 0.02
const MAX_INTERVAL_MS = 20_000
/** A pane that uses this much of a core is followed even while it prints nothing. */
const BUSY_PERCENT = 10

/** Measures panes for the window's rows, only while a window watches and only after something has happened. */
export class Usage {
  readonly #kernel: Kernel
  readonly #panes: Panes
  #rows = new Map<string, PaneUsage>()
  #cpuTimes = new Map<number, number>()
  #lookedAt = 0
  #notBefore = 0
  /** The panes whose files may have changed since the last look. */
  readonly #stirred = new Set<string>()
  #pending = false

  constructor(kernel: Kernel, panes: Panes) {
    this.#kernel = kernel
    this.#panes = panes
    for (const { id } of panes.live()) this.#stirred.add(id)
    panes.changed.on(({ id }) => this.#stir(id))
    panes.host.activity.on((all) => all.forEach(({ pane }) => this.#stir(pane)))
    kernel.views.provide('pane_usage', () => {
      // A window that has just opened asks before it counts as watching.
      if (this.#stirred.size > 0) this.#schedule()
      return [...this.#rows.values()]
    })
  }

  #stir(id: string): void {
    this.#stirred.add(id)
    if (this.#kernel.views.watched) this.#schedule()
  }

  #schedule(): void {
    if (this.#pending) return
    this.#pending = true
    const { clock, views, background } = this.#kernel
    clock.after(Math.max(FIRST_LOOK_MS, this.#notBefore - clock.now()), () =>
      background('Measuring panes', async () => {
        const again = views.watched && (await this.#look())
        this.#pending = false
        if (again || (views.watched && this.#stirred.size > 0)) this.#schedule()
      }),
    )
  }

  /** Says whether to look once more, to see the processor come to rest. */
  async #look(): Promise<boolean> {
    const now = this.#kernel.clock.now()
    const stirred = new Set(this.#stirred)
    this.#stirred.clear()
    const live = this.#panes.live()
    const trees = processTrees(live, [process.pid, this.#panes.host.pid])
    const checkouts = new Map<string, PaneUsage['git']>()
    const rows = new Map<string, PaneUsage>()
    for (const { id, pid, cwd, started_at } of live) {
      const tree = trees.get(id) ?? []
      const before = this.#rows.get(id)
      const used = tree.reduce(
        (sum, one) => sum + Math.max(0, one.cpu_ms - (this.#cpuTimes.get(one.pid) ?? 0)),
        0,
      )
      const folder = currentFolder(processInfo(pid)?.foreground ?? pid) ?? currentFolder(pid) ?? cwd
      const stale = stirred.has(id) || folder !== before?.folder || before.cpu >= BUSY_PERCENT
      if (stale && !checkouts.has(folder))
        checkouts.set(folder, await uncommitted(folder).catch(() => undefined))
      rows.set(id, {
        id,
        cpu: Math.round((100 * used) / Math.max(FIRST_LOOK_MS, now - Math.max(this.#lookedAt, started_at))),
        memory_bytes: tree.reduce((sum, one) => sum + one.memory_bytes, 0),
        folder,
        git: before?.git,
      })
    }
    for (const row of rows.values()) if (checkouts.has(row.folder)) row.git = checkouts.get(row.folder)
    this.#rows = rows
    this.#cpuTimes = new Map([...trees.values()].flat().map(({ pid, cpu_ms }) => [pid, cpu_ms]))
    this.#lookedAt = now
    const took = this.#kernel.clock.now() - now
    this.#notBefore = now + took + Math.min(MAX_INTERVAL_MS, Math.max(INTERVAL_MS, took / DUTY))
    this.#kernel.views.touch('pane_usage')
    return stirred.size > 0 || [...rows.values()].some(({ cpu }) => cpu >= BUSY_PERCENT)
  }
}
