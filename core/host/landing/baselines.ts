import type { Pane } from '../../api/panes.ts'
import { captureBaseline, type Baseline } from '../../git/baseline.ts'
import { Git, type EnvironmentSource } from '../../git/git.ts'
import { getMainCheckout, locate } from '../../git/repository.ts'
import { currentFolder, processInfo } from '../../panes/system.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'

interface PaneBaseline {
  root: string
  /** The process group of an agent that was typed into a shell. */
  group?: number
  baseline: Baseline
}

const getTaskKey = (task: string) => `baseline/${task}`
const getPaneKey = (pane: string) => `pane_baseline/${pane}`
const runsOwnAgent = ({ task, state, agent, status }: Pane) =>
  !task && state !== 'exited' && (status?.agent ?? agent) !== undefined

/** What was uncommitted in a checkout of the developer's when an agent started there. Its claims leave that out. */
export class Baselines {
  readonly #kernel: Kernel
  /** For each pane with an agent that belongs to no task, the capture that began with that agent. */
  readonly #captures = new Map<string, Promise<void>>()

  constructor(kernel: Kernel, panes: Panes) {
    this.#kernel = kernel
    // An agent that is already running may have edited files, so it is too late for a capture.
    for (const pane of panes.live().filter(runsOwnAgent)) this.#captures.set(pane.id, Promise.resolve())
    panes.changed.on((pane) => {
      if (!runsOwnAgent(pane)) this.#captures.delete(pane.id)
      else if (!this.#captures.has(pane.id)) {
        // Outside a repository there is nothing to capture.
        this.#captures.set(
          pane.id,
          this.#captureForPane(pane).catch(() => {}),
        )
      }
      const key = getPaneKey(pane.id)
      if (pane.closed && !pane.task && kernel.documents.get(key)) kernel.documents.delete(key)
    })
  }

  get(task: string): Baseline | undefined {
    return this.#kernel.documents.get(getTaskKey(task))
  }

  set(task: string, baseline: Baseline): void {
    this.#kernel.documents.set(getTaskKey(task), baseline)
  }

  async captureForTask(task: string, directory: string, environment: EnvironmentSource): Promise<void> {
    if (!this.get(task))
      this.set(task, await captureBaseline(new Git((await locate(directory)).root, environment)))
  }

  /** Undefined unless the pane's agent started in the checkout at `root`. */
  async getForPane(pane: string, root: string): Promise<Baseline | undefined> {
    const capture = this.#captures.get(pane)
    await capture
    const stored = capture && this.#kernel.documents.get<PaneBaseline>(getPaneKey(pane))
    return stored?.root === root ? stored.baseline : undefined
  }

  async #captureForPane({ id, pid, cwd, agent }: Pane): Promise<void> {
    const group = agent ? undefined : processInfo(pid)?.foreground
    const stored = this.#kernel.documents.get<PaneBaseline>(getPaneKey(id))
    // An agent that is resumed, or brought back to the foreground, keeps its baseline.
    if (stored && stored.group === group) return
    if (stored) this.#kernel.documents.delete(getPaneKey(id))
    const { root, common } = await locate((group && currentFolder(group)) || cwd)
    // A linked worktree is one piece of work, whoever did it.
    if (root !== getMainCheckout(common)) return
    const captured: PaneBaseline = { root, group, baseline: await captureBaseline(new Git(root)) }
    this.#kernel.documents.set(getPaneKey(id), captured)
  }
}
