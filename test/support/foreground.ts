import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { FLK, type Sandbox } from './sandbox.ts'

/** A `flk --json` that shows a window, and stays until it is ended. */
export class Foreground {
  stderr = ''
  readonly process: ChildProcess
  readonly code: Promise<number | null>
  readonly #printed: Promise<string[]>

  constructor(box: Sandbox & { command?: string }, ...args: string[]) {
    const [program, ...first] = box.command ? [box.command] : [process.execPath, FLK]
    this.process = spawn(program, [...first, '--json', ...args], {
      cwd: box.project,
      env: box.env,
      // In a session of its own, it has no terminal to ask questions on.
      detached: true,
    })
    this.process.stderr.on('data', (text) => (this.stderr += text))
    this.code = once(this.process, 'close').then(([code]) => code)
    this.#printed = once(createInterface(this.process.stdout), 'line')
  }

  async shown() {
    const [line] = await Promise.race([this.#printed, this.code.then(() => [])])
    if (!line) throw new Error(`flk ended early: ${this.stderr}`)
    return JSON.parse(line)
  }

  /** Ctrl+C, which a terminal sends to the whole process group. */
  interrupt() {
    if (this.process.exitCode === null && !this.process.signalCode) process.kill(-this.process.pid, 'SIGINT')
    return this.code
  }
}
