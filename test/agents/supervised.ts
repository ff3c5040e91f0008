import { expect } from '@playwright/test'
import type { Sandbox } from '../support/sandbox.ts'

const poll = (look: () => Promise<any>) => expect.poll(look, { intervals: [100, 250] })

/** An agent's pane, driven only through `flk`, as a developer would. */
export class Supervised {
  readonly id: string
  readonly #box: Sandbox
  #turns = 0

  constructor(box: Sandbox, { id }: { id: string }) {
    this.#box = box
    this.id = id
  }

  async row() {
    return (await this.#box.json('pane', 'list')).find(({ id }) => id === this.id)
  }

  async conversation() {
    return (await this.#box.json('agent', 'conversations')).find(({ id }) => id === this.id)
  }

  async reaches(row: Record<string, unknown>) {
    await poll(() => this.row()).toMatchObject(row)
  }

  /** Waits for the next turn to end. One that is counted twice or not at all fails here. */
  async endsTurn(outcome: 'finished' | 'interrupted' | 'failed') {
    const count = ++this.#turns
    let row: any
    await poll(async () => (row = await this.row()).status?.turn?.count ?? 0).toBeGreaterThanOrEqual(count)
    expect(row).toMatchObject({
      state: outcome === 'failed' ? 'failed' : 'idle',
      status: { turn: { count, outcome } },
    })
  }

  /** Its item in Needs you, once it has one of this kind. */
  async need(kind: string) {
    let item: any
    const find = async () =>
      (item = (await this.#box.json('needs')).find((need) => need.pane === this.id && need.kind === kind))
    await poll(find).toBeDefined()
    return item
  }

  /** Its dialog in Needs you. Codex says that it is blocked a second before it draws what it asks. */
  async dialog() {
    let dialog: any
    await poll(
      async () => (dialog = (await this.need('blocked')).dialog)?.options.length ?? 0,
    ).toBeGreaterThan(0)
    return dialog
  }

  /** Answers its dialog from the queue, with the first option that matches. */
  async answer(kind: string, option: RegExp) {
    const dialog = await this.dialog()
    expect(dialog).toMatchObject({ kind, options: expect.arrayContaining([expect.stringMatching(option)]) })
    const number = dialog.options.findIndex((text: string) => option.test(text)) + 1
    await this.#box.json('pane', 'answer', this.id, String(number), '--dialog', dialog.id)
  }

  async prompt(text: string) {
    await this.#box.json('pane', 'prompt', this.id, text)
  }

  async type(text: string) {
    await this.#box.json('pane', 'send', this.id, text)
  }

  /** Esc. OpenCode wants a second one. */
  async interrupt() {
    await this.type('\x1b')
    if ((await this.row()).status.agent !== 'opencode') return
    await poll(() => this.#box.json('pane', 'read', this.id)).toMatchObject({
      text: expect.stringContaining('esc again'),
    })
    await this.type('\x1b')
  }

  /** An agent may put an interrupted prompt back in its input box. */
  async clearDraft() {
    if ((await this.row()).status.draft) await this.type('\x05\x15')
    await this.reaches({ status: { draft: false } })
  }
}
