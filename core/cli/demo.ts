import { fork } from 'node:child_process'
import { once } from 'node:events'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { mkdtempSync } from 'node:fs'
import { Refusal } from '../api/refusal.ts'
import type { DemoStart } from '../demo/main.ts'
import { Scratch } from '../demo/scratch.ts'
import { realPath } from '../store/folders.ts'
import { installation } from '../store/installation.ts'
import { findHost } from './client.ts'

/** One demo, as `flk demo` holds it. */
export class Demo {
  readonly scratch = new Scratch(realPath(mkdtempSync(join(tmpdir(), 'flock-demo-'))))
  // Detached, so that Ctrl+C does not cut its clearing up short.
  readonly #host = fork(installation.entry('demo-host'), [this.scratch.root], {
    cwd: '/',
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  })
  /** Resolves when the demo has been ended, from anywhere. */
  readonly ended = once(this.#host, 'exit')

  async ready(): Promise<void> {
    const failed = this.ended.then(() => [{ problem: 'Its host ended.' }])
    const [{ problem }] = (await Promise.race([once(this.#host, 'message'), failed])) as [DemoStart]
    if (problem) throw new Refusal(`The demo did not start. ${problem}`)
  }

  readonly signInUrl = async () => {
    const client = await findHost(this.scratch.home)
    if (!client) throw new Refusal('The demo ended before its window opened.')
    return (await client.call('host.sign_in_url', {}).finally(client.close)).url
  }

  async end(): Promise<void> {
    if (this.#host.connected) this.#host.disconnect()
    await this.ended
    // Its host has done this, unless it was killed.
    await this.scratch.remove()
  }
}
