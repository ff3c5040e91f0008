import { once } from 'node:events'
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { ROOT, type Sandbox } from './sandbox.ts'

const FOLDER = join(ROOT, 'test/fixtures/toy-agent')

/** The agent in test/fixtures/toy-agent, which Flock knows from one file in the data folder. */
export class ToyAgent {
  readonly name: string
  readonly command: string[]
  readonly #box: Sandbox
  readonly #control: string
  readonly #log: string

  constructor(box: Sandbox, name = 'toy') {
    box.write({ 'agents/toy.toml': readFileSync(join(FOLDER, 'toy.toml')) }, box.home)
    this.name = name
    this.#box = box
    this.#control = join(box.root, `${name}.sock`)
    this.#log = join(box.root, `${name}.log`)
    this.command = ['node', join(FOLDER, 'toy.js'), this.#control, this.#log]
  }

  static async start(box: Sandbox, name?: string) {
    const toy = new ToyAgent(box, name)
    await box.json('pane', 'start', '--name', toy.name, '--', ...toy.command)
    await toy.until('idle')
    return toy
  }

  /** Puts it on the PATH, for a task of its name to start. */
  static install(box: Sandbox) {
    const toy = new ToyAgent(box)
    const bin = join(box.root, 'bin')
    box.write(
      {
        'toy.sh': `#!/bin/sh\nrm -f '${toy.#control}'\nexec ${toy.command.map((word) => `'${word}'`).join(' ')}\n`,
      },
      bin,
    )
    symlinkSync('toy.sh', join(bin, 'toy'))
    box.env.PATH = `${bin}:${box.env.PATH}`
    return toy
  }

  /** Starts it again in its exited pane. */
  async restart() {
    rmSync(this.#control, { force: true })
    await this.#box.json('pane', 'restart', this.name)
    await this.until('idle')
  }

  /** Sets what it shows, or one of its quirks. */
  async set(order: object) {
    const socket = connect(this.#control)
    socket.write(`${JSON.stringify(order)}\n`)
    await once(socket.resume(), 'close')
  }

  /** Gives its status once it is in a state. */
  async until(state: string) {
    return (await this.#box.json('pane', 'wait', this.name, '--until', state)).status
  }

  /** Works until it is seen working, and then comes to rest on a line. */
  async turn(line = 'Done.', state = 'idle') {
    await this.set({ busy: true })
    await this.until('working')
    await this.set({ busy: false, line })
    return this.until(state)
  }

  async ask(question: string) {
    await this.set({ question })
    for (;;) {
      const { dialog } = (await this.#box.json('pane', 'explain', this.name)).status
      if (dialog?.question === question) return dialog
    }
  }

  /** Every byte that was written to it. */
  get received(): string {
    return this.#logged('received').join('')
  }

  get prompts(): string[] {
    return this.#logged('prompt')
  }

  get answers(): string[] {
    return this.#logged('with')
  }

  #logged(key: string) {
    const lines = existsSync(this.#log) ? readFileSync(this.#log, 'utf8').split('\n').slice(0, -1) : []
    return lines.flatMap((line) => JSON.parse(line)[key] ?? [])
  }
}
