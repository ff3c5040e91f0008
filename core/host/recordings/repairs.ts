import { statSync } from 'node:fs'
import type { Need } from '../../api/attention.ts'
import type { Repaired } from '../../api/recordings.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { isUnknownMethod } from '../../panes/protocol.ts'
import { listSetAsideFiles } from '../../recording/replacement.ts'
import { RECORDINGS_FILE } from '../../recording/schema.ts'
import { reportsDamage } from '../../store/damage.ts'
import { WINDOWS } from '../../store/platform.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { SearchThread } from './search-thread.ts'

/** Set while damage has been found and not repaired, so that the next pane host is asked again. */
const DOCUMENT = 'recordings_damaged'
/** Each query that fails reports the damage anew, and each repair reads the whole file. */
const MIN_INTERVAL_MS = 30_000

interface Dependencies {
  kernel: Kernel
  panes: Panes
  attention: Attention
  search: SearchThread
}

/** Has a damaged recordings.db replaced, and tells the developer of damage to any database. */
export class Repairs {
  readonly #dependencies: Dependencies
  readonly #path: string
  readonly #failures = new Map<'journal' | 'recordings', Need>()
  #setAside: Need[] = []
  #repair: Promise<string | undefined> | undefined
  #fruitlessAt = -Infinity

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
    const { kernel, panes, attention } = dependencies
    this.#path = kernel.home.path(RECORDINGS_FILE)
    attention.source('damage', () => [...this.#failures.values(), ...this.#setAside])
    kernel.journalDamaged.on(({ message }) => this.#showFailure('journal', 'The journal is damaged', message))
    panes.reader.damaged.on(() => {
      if (kernel.clock.now() - this.#fruitlessAt >= MIN_INTERVAL_MS) this.#repairInBackground()
    })
    const onConnected = () => {
      this.#adoptReplacement()
      if (kernel.documents.get(DOCUMENT) || panes.reader.isDamaged) this.#repairInBackground()
    }
    panes.host.connected.on(onConnected)
    panes.host.recordingsReplaced.on(() => this.#adoptReplacement())
    onConnected()
  }

  /** Does `work` again after a repair, if it met damage in recordings.db. */
  async retryAfterRepair<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work()
    } catch (error) {
      if (!reportsDamage(this.#path, error)) throw error
      await this.#repairRecordings()
      return work()
    }
  }

  async repairAll(): Promise<Repaired> {
    const set_aside = (await this.#repairRecordings()) ?? null
    return { set_aside, index_rebuilt: await this.#dependencies.search.call('repair', {}) }
  }

  #repairInBackground(): void {
    // The query that met the damage is still on the stack.
    queueMicrotask(() =>
      this.#dependencies.kernel.background('Repairing the recordings', () => this.#repairRecordings()),
    )
  }

  /** Gives the path under which the file was set aside, if it was damaged. */
  #repairRecordings(): Promise<string | undefined> {
    return (this.#repair ??= this.#requestRepair().finally(() => (this.#repair = undefined)))
  }

  async #requestRepair(): Promise<string | undefined> {
    const { kernel, panes, attention, search } = this.#dependencies
    this.#fruitlessAt = kernel.clock.now()
    kernel.documents.set(DOCUMENT, true)
    try {
      // Windows cannot rename a file that is open.
      if (WINDOWS) await search.end().then(() => panes.reader.close())
      const isReplaced = await panes.host.call('repair', {})
      this.#adoptReplacement()
      kernel.documents.delete(DOCUMENT)
      this.#failures.delete('recordings')
      attention.touch()
      if (!isReplaced) return undefined
      this.#fruitlessAt = -Infinity
      return listSetAsideFiles(kernel.home).at(-1)
    } catch (error) {
      const remedy = isUnknownMethod(error)
        ? 'the pane host is from before the upgrade. Run `flk stop`, and the next start does it.'
        : `${messageOf(error)}\nRun \`flk recording repair\` to try again.`
      const message = `${this.#path} may be damaged, and cannot be checked and set aside: ${remedy}`
      this.#showFailure('recordings', 'The recordings need a repair', message)
      throw new Refusal(message)
    }
  }

  #adoptReplacement(): void {
    const { kernel, panes, attention } = this.#dependencies
    if (panes.reader.closeIfReplaced()) {
      panes.forgetQueries()
      // A new pane host knows nothing of a pane that ran under the last one, if its row is lost.
      kernel.background('Restoring lost panes', () => panes.host.call('restore', { panes: panes.live() }))
    }
    this.#setAside = listSetAsideFiles(kernel.home).map((path) => ({
      id: `damage:${path}`,
      kind: 'notice',
      title: `${RECORDINGS_FILE} was damaged`,
      detail:
        `Flock set it aside as ${path}, and copied what could be read into a new one. Some recordings may be missing. ` +
        'Runs and claims are not affected. Pruning does not reach that file: delete it once you have no more use for it.',
      since: statSync(path).ctimeMs,
    }))
    attention.touch()
  }

  #showFailure(database: 'journal' | 'recordings', title: string, detail: string): void {
    const { kernel, attention } = this.#dependencies
    const since = this.#failures.get(database)?.since ?? kernel.clock.now()
    if (this.#failures.get(database)?.detail === detail) return
    this.#failures.set(database, { id: `damage:${database}:${since}`, kind: 'failed', title, detail, since })
    attention.touch()
  }
}
