import { execFile } from 'node:child_process'
import { Console } from './console.ts'
import { FLK, type Sandbox } from './sandbox.ts'
import { test as base } from './test.ts'

/** For each process: the kernel ends one that takes more memory, in kB, or more processor time, in seconds. */
const CAPS = 'ulimit -t 60; [ "$(uname)" = Darwin ] || ulimit -d 900000'

/** Runs a bash script in the project. It has `flk`, and all that it starts is capped. */
export function capped(box: Sandbox, script: string, input = '') {
  const lines = [CAPS, `flk() { '${process.execPath}' '${FLK}' "$@"; }`, script]
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd: box.project, env: box.env, maxBuffer: Infinity }
    execFile('bash', ['-c', lines.join('\n')], options, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
    )
      .stdin.on('error', () => {})
      .end(input)
  })
}

/** `flock` is the window of a capped host, which must still be the one that answers when the test ends. */
export const test = base.extend<{ flock: Console }>({
  flock: async ({ box }, provide) => {
    const { url } = JSON.parse((await capped(box, 'BROWSER=true flk --browser --json')).stdout)
    const flock = await new Console(box).connect(url)
    await provide(flock)
    await flock.call('pane.list')
  },
})
