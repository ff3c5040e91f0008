import type { Pane } from '../../api/panes.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Conversations } from './conversations.ts'
import type { Prompts } from './prompts.ts'
import { describeMissingTurn, waitForTurnOrTimeout } from './turn-timeout.ts'

const DOCUMENT = 'first_prompts'
/** How long after the input box has cleared a turn still counts as that of the first prompt. */
const LATE_TURN_TIMEOUT_MS = 3000

interface Services {
  kernel: Kernel
  panes: Panes
  prompts: Prompts
  conversations: Conversations
}

/** Confirms that a prompt on an agent's command line started a turn, and lists it as failed otherwise. */
export class FirstPrompts {
  readonly #services: Services
  /** The text of each unconfirmed prompt, by pane id. */
  readonly #unconfirmed: Map<string, string>

  constructor(services: Services) {
    this.#services = services
    this.#unconfirmed = new Map(services.kernel.documents.get<[string, string][]>(DOCUMENT))
    for (const [pane, text] of this.#unconfirmed) this.#startConfirmation(pane, text)
  }

  track(pane: string, text: string): void {
    this.#unconfirmed.set(pane, text)
    this.#save()
    this.#startConfirmation(pane, text)
  }

  #startConfirmation(pane: string, text: string): void {
    const { kernel, panes, prompts, conversations } = this.#services
    kernel.background(`Confirming the first prompt of ${pane}`, async () => {
      if (panes.get(pane)) {
        const wait = { pane, turn: 1, signal: kernel.closing }
        const { result, sawWork } = await waitForTurnOrTimeout(this.#services, wait)
        await conversations.catchUp(pane)
        const started = result === 'ended' || (result === 'exited' && sawWork)
        if (!started && !conversations.state(pane)?.prompted && !panes.require(pane).closed) {
          const why = `It started no turn: ${describeMissingTurn(panes.require(pane))}.`
          this.#removeOnLateTurn(pane, prompts.addFailed(pane, text, why))
        }
      }
      this.#unconfirmed.delete(pane)
      this.#save()
    })
  }

  /** A slow agent may still start the turn, and the developer may submit a prompt that is in the input box. */
  #removeOnLateTurn(paneId: string, promptId: string): void {
    const { kernel, panes, prompts } = this.#services
    const hasTurn = ({ state, status }: Pane) => state === 'working' || status?.turn !== undefined
    const hasEmptyBox = ({ status }: Pane) => Boolean(status?.takes_input && !status.draft)
    kernel.background(`Waiting for a late first turn in ${paneId}`, async () => {
      await panes.until(paneId, (pane) => pane.state === 'exited' || hasTurn(pane) || hasEmptyBox(pane))
      // A turn that starts later than this, or after new text in the box, belongs to another prompt.
      const timeout = new AbortController()
      const cancelTimer = kernel.clock.after(LATE_TURN_TIMEOUT_MS, () => timeout.abort())
      const isDecided = (pane: Pane) => hasTurn(pane) || Boolean(pane.status?.draft)
      const pane = await panes.until(paneId, isDecided, timeout.signal).catch(() => undefined)
      cancelTimer()
      if (pane && hasTurn(pane)) prompts.removeFailed(promptId)
    })
  }

  #save(): void {
    this.#services.kernel.documents.set(DOCUMENT, [...this.#unconfirmed])
  }
}
