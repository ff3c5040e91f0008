import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { findHost } from '../../core/cli/client.ts'
import { Home, type Daemon } from '../../core/store/home.ts'
import { ROOT, Sandbox } from '../support/sandbox.ts'
import { FLOCK_FILE } from './flock.ts'

function environmentOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0')
  } catch {
    return []
  }
}

/** Where a soak takes place: a repository and a data folder, on the small disk if there is one. */
export class Site {
  readonly disk = process.env.SOAK_DISK
  readonly box = new Sandbox(this.disk)
  readonly witness = join(mkdtempSync(join(tmpdir(), 'flock-witness-')), 'started')

  constructor() {
    const { box } = this
    const bin = join(box.root, 'bin')
    box.repository({ 'README.md': 'A project.\n', 'flock.toml': FLOCK_FILE })
    box.write({ 'agents/toy.toml': readFileSync(join(ROOT, 'test/fixtures/toy-agent/toy.toml')) }, box.home)
    box.write({ 'toy.sh': `#!/bin/sh\nexec node '${join(ROOT, 'test/soak/stand-in.js')}'\n` }, bin)
    symlinkSync('toy.sh', join(bin, 'toy'))
    Object.assign(box.env, {
      PATH: `${bin}:${box.env.PATH}`,
      TMPDIR: box.root,
      SOAK_WITNESS: this.witness,
      NODE_OPTIONS: `--require "${join(ROOT, 'test/support/jumping-clock.cjs')}"`,
    })
  }

  /** One call on the host's socket. It starts no host. */
  async call(name: any, params: any = {}): Promise<any> {
    const client = await findHost(new Home(this.box.home))
    if (!client) throw new Error('No host is running.')
    return client.call(name, params).finally(client.close)
  }

  /** Whether a process lives, and stems from this site's `flk`. */
  owns(pid: number): boolean {
    return environmentOf(pid).includes(`SOAK_WITNESS=${this.witness}`)
  }

  processes(): number[] {
    return readdirSync('/proc')
      .map(Number)
      .filter((pid) => pid > 0 && this.owns(pid))
  }

  pidOf(daemon: Daemon): number | undefined {
    const file = join(this.box.home, 'run', `${daemon}.pid`)
    const pid = existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0
    return this.owns(pid) ? pid : undefined
  }

  /** Says whether the process was there to get it. */
  signal(pid: number | undefined, name: NodeJS.Signals): boolean {
    try {
      return pid !== undefined && process.kill(pid, name)
    } catch {
      return false
    }
  }

  /** Copies all but the sockets, for a look after the small disk has gone. */
  copyTo(folder: string): void {
    cpSync(this.box.root, folder, { recursive: true, filter: (path) => !/\.sock$|\/filler$/.test(path) })
  }

  dispose(): void {
    for (const pid of this.processes()) this.signal(pid, 'SIGKILL')
    for (const folder of [this.box.root, join(this.witness, '..')])
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }
}
