import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT, type Sandbox } from './sandbox.ts'

/** Where the build has written the pane host's protocol number. */
const PROTOCOL = /(?<=PANE_HOST_PROTOCOL(?: =|: \(\) =>) |\bprotocol(?::| !==| ===| =) )\d+/g

/** A copy of the built Flock, which can be replaced as a package manager would. */
export class Installation {
  readonly #box: Sandbox
  readonly #root: string

  constructor(box: Sandbox, name = 'installed') {
    this.#box = box
    this.#root = join(box.root, name)
  }

  /** Each `version` has chunks of other names. `edit` changes its code. */
  install(version: string, { protocol = 0, edit = (code: string) => code } = {}): this {
    const [from, to] = [join(ROOT, 'out/main'), join(this.#root, 'out/main')]
    rmSync(this.#root, { recursive: true, force: true })
    mkdirSync(to, { recursive: true })
    cpSync(join(ROOT, 'resources'), join(this.#root, 'resources'), { recursive: true })
    symlinkSync(join(ROOT, 'node_modules'), join(this.#root, 'node_modules'))
    const files = readdirSync(from).filter((name) => name.endsWith('.cjs'))
    const chunks = files.filter((name) => /-[\w-]{8}\.cjs$/.test(name))
    const renamed = (text: string) =>
      chunks.reduce((now, name) => now.replaceAll(name, `${name.slice(0, -4)}.${version}.cjs`), text)
    for (const name of files) {
      const code = readFileSync(join(from, name), 'utf8').replace(
        PROTOCOL,
        (number) => `${protocol || number}`,
      )
      writeFileSync(join(to, renamed(name)), edit(renamed(code)))
    }
    return this
  }

  flk(...args: string[]) {
    const { project: cwd, env } = this.#box
    return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      execFile(
        process.execPath,
        [join(this.#root, 'out/main/flk.cjs'), ...args],
        { cwd, env },
        (error, stdout, stderr) => resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
      )
    })
  }

  remove(): void {
    rmSync(this.#root, { recursive: true })
  }
}
