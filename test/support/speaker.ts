import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Sandbox } from './sandbox.ts'

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`

/** Runs scripts inside a real pane, one at a time, so that the host places each call in that pane. */
export class Speaker {
  readonly folder: string
  /** The shell command that serves them, for a pane, a task or a check to run. */
  readonly command: string

  constructor(box: Sandbox) {
    this.folder = mkdtempSync(join(box.root, 'speaker-'))
    execFileSync('mkfifo', ['go', 'code'], { cwd: this.folder })
    this.command = `d=${this.folder}; while read go < $d/go && [ "$go" = go ]; do bash $d/script > $d/out 2> $d/err; echo $? > $d/code; done`
  }

  static async inPane(box: Sandbox, name: string, ...roles: string[]) {
    const speaker = new Speaker(box)
    const options = roles.flatMap((role) => ['--role', role])
    await box.json('pane', 'start', '--name', name, ...options, '--', 'sh', '-c', speaker.command)
    return speaker
  }

  async run(script: string) {
    const path = (name: string) => join(this.folder, name)
    writeFileSync(path('script'), script)
    await writeFile(path('go'), 'go\n')
    const code = Number(await readFile(path('code'), 'utf8'))
    return { code, stdout: readFileSync(path('out'), 'utf8'), stderr: readFileSync(path('err'), 'utf8') }
  }

  flk(...args: string[]) {
    return this.run(['flk', ...args.map(quote)].join(' '))
  }

  async json(...args: string[]) {
    const { code, stdout, stderr } = await this.flk('--json', ...args)
    if (code !== 0) throw new Error(`flk ${args.join(' ')} exited with ${code}: ${stderr}`)
    return JSON.parse(stdout)
  }

  /** Ends its command with exit code 0. */
  finish() {
    return writeFile(join(this.folder, 'go'), 'stop\n')
  }
}
