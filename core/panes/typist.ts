import { stripVTControlCharacters } from 'node:util'
import { TRUNCATED_DIALOG, type Submission } from '../api/agent-status.ts'
import type { Clock } from '../api/clock.ts'
import { Refusal } from '../api/refusal.ts'
import type { Detector } from '../detection/detector.ts'
import {
  getSlashCommand,
  mayCompleteToOtherCommand,
  padSlashCommand,
  showsUnknownCommand,
} from './prompt-syntax.ts'
import { UnsubmittedPrompt, type KeyTimes } from './unsubmitted-prompt.ts'

/** Someone who pressed a key this recently may be about to press another. */
const KEYS_RECENT_MS = 1500
/** An Enter that follows a paste sooner is taken for a part of it. */
const PASTE_PAUSE_MS = 200
/** How long an agent on a busy machine may take to show what a key did. */
const REACTION_MS = 20_000
/** After this long with the prompt still in the box, the Enter was lost. */
const ENTER_LOST_MS = 3000
const MAX_ENTERS = 3
/** How long an agent may take to list the completions of a slash command, or to start the turn of one. */
const SLASH_COMMAND_TIMEOUT_MS = 1500
const LINE_START_KEY = '\x01'
/** Agents ignore keys on a dialog that has only just appeared. */
const DIALOG_FRESH_MS = 400

const ARROWS = { back: { column: 'A', row: 'D' }, on: { column: 'B', row: 'C' } }

/** The pane that a typist works in. */
export interface Keyboard extends KeyTimes {
  write(text: string): void
  bracketedPaste(): boolean
  screenText(): string
}

/** The input box, for the delivery of one prompt. */
interface PromptInput {
  holdsText(): boolean
  /** Reads the screen, and throws unless a key is safe to send. `isReady` defaults to `holdsText`. */
  assertReady(isReady?: () => boolean): void
  /** Resolves once the box shows text or a dialog has opened. */
  paste(text: string): Promise<void>
  enter(): void
}

/** Text with nothing in it that could end a paste or act as a key. */
export function pasteable(text: string): string {
  const plain = stripVTControlCharacters(text.replace(/\r\n?/g, '\n'))
    .replace(/[^\P{Cc}\n\t]/gu, '')
    .trim()
  // After `@file` or `$skill` Enter would go to a picker, and after a backslash it would start a new line.
  return /(?:(?:^|\s)[@$]\S*|\\)$/.test(plain.slice(-1000)) ? `${plain} ` : plain
}

/** Types for Flock. In most agents Enter approves an open dialog, so each key follows a fresh look. */
export class Typist {
  readonly #detector: Detector
  readonly #keyboard: Keyboard
  readonly #clock: Clock
  /** So that a host which died while it waited can ask again, and nothing is pasted twice. */
  readonly #sent = new Map<string, Promise<Submission>>()
  /** The prompts that were pasted and then refused, by key. */
  readonly #unsubmitted = new Map<string, UnsubmittedPrompt>()
  #busy = false

  constructor(detector: Detector, keyboard: Keyboard, clock: Clock) {
    this.#detector = detector
    this.#keyboard = keyboard
    this.#clock = clock
  }

  /** Submits a prompt, or writes none of it and says why. Refuses if it wrote and no turn began. */
  async submit(key: string, text: string): Promise<Submission> {
    const earlier = this.#sent.get(key)
    if (earlier) return earlier
    const { settled, takes_input, draft, menu, dismiss } = this.#detector.look()
    const quiet_in = this.#keyboard.lastKeyAt() + KEYS_RECENT_MS - this.#clock.now()
    if (this.#busy || quiet_in > 0)
      return { sent: false, why: 'Someone is typing in the pane.', retry_ms: KEYS_RECENT_MS }
    const { state, dialog, failure } = this.#detector.status
    if (dialog && dismiss && menu?.options.includes(dismiss)) {
      await this.#pickOption(dialog.id, menu.options.indexOf(dismiss))
      return { sent: false, why: 'The agent is closing a dialog.', retry_ms: KEYS_RECENT_MS }
    }
    if (!takes_input) {
      const covered = settled && (state === 'idle' || state === 'failed')
      const why = failure?.resumes
        ? 'The agent waits for its quota.'
        : "The agent's input box is not on screen."
      return { sent: false, why, covered }
    }
    if (draft) {
      const why = this.#unsubmitted.values().some((prompt) => prompt.state === 'pending')
        ? 'An earlier prompt is still in the input box. Submit or clear it in the pane.'
        : 'The input box holds a draft.'
      return { sent: false, why }
    }
    const plain = pasteable(text)
    if (!this.#keyboard.bracketedPaste() && plain.includes('\n')) {
      throw new Refusal('This program takes no pasted text, so a prompt for it must be one line.')
    }
    const pastedAt = this.#clock.now()
    const sending = this.#alone(() => this.#send(plain)).catch((error: unknown) => {
      this.#unsubmitted.set(key, new UnsubmittedPrompt(this.#detector, this.#keyboard, this.#clock, pastedAt))
      throw error
    })
    this.#sent.set(key, sending)
    return sending
  }

  /** Whether the developer has submitted the prompt that `submit` left in the input box for `key`. */
  wasSubmittedManually(key: string): boolean {
    return this.#unsubmitted.get(key)?.state === 'submitted'
  }

  /** Picks an option, unless the dialog is no longer the one that the developer read. */
  async answer(id: string, option: number): Promise<void> {
    if (this.#busy) throw new Refusal('Flock is already typing in this pane, so the answer was dropped.')
    if (this.#showing(id).truncated) throw new Refusal(TRUNCATED_DIALOG)
    return this.#pickOption(id, option)
  }

  #pickOption(id: string, option: number): Promise<void> {
    return this.#alone(async () => {
      const fresh_for = this.#showing(id).asked_at + DIALOG_FRESH_MS - this.#clock.now()
      await this.#until(() => false, Math.min(fresh_for, DIALOG_FRESH_MS))
      let { options, selected, layout } = this.#showing(id)
      if (option >= options.length)
        throw new Refusal(`The dialog has ${options.length} options that Flock can pick.`)
      while (selected !== undefined && selected !== option) {
        const from: number = selected
        this.#keyboard.write(
          `\x1b[${ARROWS[option < from ? 'back' : 'on'][layout === 'row' ? 'row' : 'column']}`,
        )
        const moved = () => (this.#detector.sight.menu?.selected ?? from) !== from
        await this.#until(() => moved() || this.#detector.status.dialog?.id !== id, REACTION_MS)
        selected = this.#showing(id).selected
        if (selected === undefined || Math.abs(option - selected) >= Math.abs(option - from)) throw notTaken()
      }
      if (selected === undefined && (layout !== 'numbered' || option > 8)) throw notTaken()
      // Never repeated: a second one could land on the next dialog.
      this.#keyboard.write(selected === option ? '\r' : String(option + 1))
      if (!(await this.#until(() => this.#detector.status.dialog?.id !== id, REACTION_MS))) throw notTaken()
    })
  }

  #showing(id: string) {
    const { menu } = this.#detector.look()
    const { dialog } = this.#detector.status
    if (dialog?.id !== id || !this.#detector.sight.settled) {
      throw new Refusal('The dialog has changed, so the answer was dropped.')
    }
    return { ...dialog, options: menu?.options ?? [], selected: menu?.selected, layout: menu?.layout }
  }

  async #send(text: string): Promise<Submission> {
    const detector = this.#detector
    const { agent } = detector.status
    const turn = detector.turnsBegun + 1
    const began = () => detector.turnsBegun >= turn
    const input = this.#openInput()
    let command = getSlashCommand(text)
    const readScreen = () => (detector.closed ? '' : this.#keyboard.screenText())
    const isRejected = () => command !== undefined && showsUnknownCommand(readScreen(), command)

    await input.paste(padSlashCommand(agent, text))
    const isUnambiguous = () => !mayCompleteToOtherCommand(agent, text, readScreen())
    if (!(await this.#until(isUnambiguous, SLASH_COMMAND_TIMEOUT_MS))) {
      // A trailing space closes the completion list.
      input.assertReady()
      await input.paste(' ')
    }
    input.enter()
    if (command) await this.#until(() => began() || isRejected(), SLASH_COMMAND_TIMEOUT_MS)

    // A slash command need not start a turn.
    const ran = () => command !== undefined && !detector.sight.draft
    // The work before a turn's first question can be too short to be seen.
    const asks = () => !command && ['permission', 'question'].includes(detector.status.dialog?.kind ?? '')
    const over = () => began() || asks() || (ran() && !isRejected())
    for (let enters = 1; enters < MAX_ENTERS; enters++) {
      // The wait also covers a rejection that is left on screen from an earlier prompt.
      if (await this.#until(over, isRejected() ? SLASH_COMMAND_TIMEOUT_MS : ENTER_LOST_MS)) break
      const { draft } = detector.look()
      if (!over() && isRejected()) {
        command = undefined
        await this.#retypeAsProse(input, text)
        input.enter()
      } else if (draft && input.holdsText() && !over()) input.enter()
    }
    if (!(await this.#until(over, REACTION_MS)))
      throw new Refusal('The prompt was pasted and Enter was sent, but no turn began. Look at the pane.')
    if (!began() && asks()) detector.beginTurn()
    return { sent: true, turn }
  }

  /** Puts `text`, which the agent has rejected as an unknown command, in the input box as text for the model. */
  async #retypeAsProse(input: PromptInput, text: string): Promise<void> {
    input.assertReady(() => this.#detector.sight.takes_input)
    if (!this.#detector.sight.draft) return input.paste(`\\${text}`)
    // Codex keeps the text, and sends it to the model once a space precedes it.
    this.#keyboard.write(LINE_START_KEY.repeat(text.split('\n').length))
    await input.paste(' ')
  }

  #openInput(): PromptInput {
    const detector = this.#detector
    const lastKey = this.#keyboard.lastKeyAt()
    // With no rule for the input box, only the program's own report is there to go by.
    const blind = detector.sight.draft === undefined
    const holdsText = () => detector.sight.takes_input && (blind || Boolean(detector.sight.draft))
    const assertReady = (isReady = holdsText) => {
      detector.look()
      if (detector.closed) throw notSubmitted('the program exited')
      if (this.#keyboard.lastKeyAt() !== lastKey) throw notSubmitted('someone typed in the pane')
      if (!isReady()) throw notSubmitted(describeObstacle(detector))
    }
    return {
      holdsText,
      assertReady,
      enter: () => {
        assertReady()
        this.#keyboard.write('\r')
      },
      paste: async (text) => {
        this.#keyboard.write(this.#keyboard.bracketedPaste() ? `\x1b[200~${text}\x1b[201~` : text)
        const shown = () => holdsText() || detector.status.state === 'blocked'
        await this.#until(shown, REACTION_MS)
        await this.#until(() => false, PASTE_PAUSE_MS)
        await this.#until(shown, REACTION_MS)
      },
    }
  }

  async #alone<T>(work: () => Promise<T>): Promise<T> {
    this.#busy = true
    try {
      return await work()
    } finally {
      this.#busy = false
    }
  }

  /** Says whether the condition came to hold at some look within the time. */
  #until(condition: () => boolean, ms: number): Promise<boolean> {
    if (condition() || ms <= 0 || this.#detector.closed) return Promise.resolve(condition())
    return new Promise((resolve) => {
      const end = (held: boolean) => {
        cancel()
        unlisten()
        resolve(held)
      }
      const cancel = this.#clock.after(ms, () => end(false))
      const unlisten = this.#detector.looked.on(
        () => (condition() || this.#detector.closed) && end(condition()),
      )
    })
  }
}

/** Why the input box cannot take an Enter after a paste. */
function describeObstacle({ sight, status }: Detector): string {
  if (sight.menu || status.state === 'blocked') return 'a dialog opened'
  if (status.state === 'working') return 'the agent started to work'
  return sight.draft === undefined ? 'the input box is not on screen' : 'the input box does not show it'
}

function notSubmitted(cause: string): Refusal {
  return new Refusal(`The prompt was pasted but not submitted, because ${cause}. Look at the pane.`)
}

function notTaken(): Refusal {
  return new Refusal('The dialog did not take the answer. Answer it in its pane.')
}
