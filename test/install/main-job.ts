import { execFile } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { Console } from '../support/console.ts'
import { Foreground } from '../support/foreground.ts'
import { Sandbox } from '../support/sandbox.ts'

const FLOCK_FILE = `
[flock]
check = "grep -q paged orders.txt && flk --version"

[task.paging]
run = "echo paged > orders.txt"
worktree = true
base_pressure = 0.3
`

/** A sandbox whose `flk` is an installed one. */
export class Installed extends Sandbox {
  command = ''

  override flk(...args: string[]) {
    return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      execFile(this.command, args, { cwd: this.project, env: this.env }, (error, stdout, stderr) =>
        resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
      ).stdin.end()
    })
  }
}

/** Pane, wake, claim, check, approval, merge and recording, and the files that come with the program. */
export async function runMainJob(box: Installed) {
  box.repository({ 'flock.toml': FLOCK_FILE })
  const run = await box.json('run')
  expect(await box.json('task', 'list')).toMatchObject([{ name: 'paging', state: 'pending' }])

  const busy = 'for file in /usr/bin/*; do echo "Reading $file"; sleep 0.1; done'
  await box.json('pane', 'start', '--name', 'busy', '--', 'sh', '-c', busy)
  await expect.poll(() => box.json('claim', 'list')).toMatchObject([{ id: 'c1', state: 'ready' }])
  await box.json('pane', 'close', 'busy')
  expect((await box.json('claim', 'show', 'c1')).checks).toMatchObject([{ state: 'passed' }])

  expect(await box.json('claim', 'approve', 'c1')).toMatchObject({ state: 'committed' })
  expect(existsSync(join(box.project, 'orders.txt'))).toBe(false)
  await box.json('merge', run.id)
  expect(readFileSync(join(box.project, 'orders.txt'), 'utf8')).toBe('paged\n')

  expect((await box.flk('recording', 'export', 'busy')).stdout).toContain('Reading /usr/bin/')
  expect(await box.json('search', 'Reading /usr/bin/')).not.toEqual([])
  expect(await box.json('audit')).toMatchObject({ ok: true })

  const { origin } = new URL((await box.json('--browser')).url)
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(origin)).text())
  expect((await fetch(new URL(script, origin))).headers.get('content-type')).toContain('javascript')
  expect(await box.json('agent', 'list')).toContainEqual(expect.objectContaining({ name: 'claude' }))
  expect((await box.flk('completion', 'bash')).stdout).toContain('complete -F')

  const demo = new Foreground(box, 'demo', '--browser')
  try {
    const window = await new Console(box).connect((await demo.shown()).url)
    await window.call('demo.move', { move: 'first' })
    await expect.poll(() => window.call('attention.list')).toMatchObject([{ kind: 'blocked' }])
  } finally {
    await demo.interrupt()
  }
}
