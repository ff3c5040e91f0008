import type { Need } from '../../api/attention.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'

const POLL_MS = 10_000
/** A hook whose screen is the same for this many polls may have asked a question. */
const UNCHANGED_POLL_COUNT = 2

/** Lists in Needs you each git hook that may be waiting for input on its terminal, as commitizen's does. */
export class HookPrompts {
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #attention: Attention
  /** By pane. */
  readonly #needs = new Map<string, Need>()

  constructor(kernel: Kernel, panes: Panes, attention: Attention) {
    this.#kernel = kernel
    this.#panes = panes
    this.#attention = attention
    attention.source('hooks', () => [...this.#needs.values()])
    panes.changed.on(({ id, state }) => state === 'exited' && this.#needs.delete(id) && attention.touch())
  }

  watch(pane: string, subject: string, previousScreen = '', unchangedCount = 0): void {
    const { clock, background } = this.#kernel
    clock.after(POLL_MS, () =>
      background(`Reading the hook in ${pane}`, async () => {
        const screen = (await this.#panes.read(pane)).trim()
        const { state, workspace } = this.#panes.require(pane)
        if (state === 'exited') return
        const count = screen === previousScreen ? unchangedCount + 1 : 0
        if (count < UNCHANGED_POLL_COUNT) return this.watch(pane, subject, screen, count)
        const detail = `A git hook has printed nothing for a while, and may be waiting for input in the pane ${pane}.`
        this.#needs.set(pane, {
          id: `hook:${pane}`,
          kind: 'task',
          title: subject,
          detail,
          since: clock.now(),
          workspace,
          pane,
        })
        this.#attention.touch()
      }),
    )
  }
}
