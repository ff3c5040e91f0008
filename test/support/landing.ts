import { join } from 'node:path'
import { stringify } from 'smol-toml'
import { expect } from 'vitest'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import type { Sandbox } from './sandbox.ts'

/** A run whose tasks all end in a claim. Each is a command, or a table of the flock file. */
export async function startRun(
  box: Sandbox,
  flock: object,
  tasks: Record<string, string | object>,
  folder = '.',
) {
  const task = Object.fromEntries(
    Object.entries(tasks).map(([name, run]) => [
      name,
      { worktree: true, ...(typeof run === 'string' ? { run } : run) },
    ]),
  )
  box.write({ [join(folder, 'flock.toml')]: stringify({ flock, task }) })
  const { id, branch } = await box.json('run', join(folder, 'flock.toml'))

  /** One call on the host's socket, which is much quicker than starting `flk`. */
  const call = async (name: any, params: any) => {
    const client = await connectHost(new Home(box.home))
    return client.call(name, params).finally(client.close) as Promise<any>
  }
  const latest = async (name: string) =>
    (await call('claim.list', { run: id })).findLast((claim) => claim.task === name)

  /** Waits for a task's latest claim to be in a state. */
  const claim = async (name: string, state: string) => {
    await expect
      .poll(() => latest(name).then((found) => (found?.state === state ? state : found?.why)))
      .toBe(state)
    return latest(name)
  }
  const folderOf = async (name: string): Promise<string> =>
    (await call('branch.status', { run: id })).worktrees.find((worktree) => worktree.task === `${id}/${name}`)
      .folder

  return {
    id,
    branch,
    call,
    claim,
    folderOf,
    /** Approves a task's claim, which answers once it has landed, is blocked or is held. */
    async approve(name: string) {
      const { id: ready, digest } = await claim(name, 'ready')
      return call('claim.approve', { claim: ready, digest })
    },
    /** Opens a pane in a task's worktree, which is then not freed when the task is accepted. */
    async occupy(name: string) {
      await claim(name, 'ready')
      await call('pane.start', { command: ['cat'], cwd: await folderOf(name) })
    },
    /** Waits until an accepted task's worktree has been freed. */
    async freed(name: string) {
      const folder = await folderOf(name)
      await expect.poll(() => box.git('worktree', 'list')).not.toContain(`${folder} `)
    },
    /** Edits a task's worktree and claims it, as its author would. */
    async revise(name: string, files: Record<string, string>) {
      const folder = await folderOf(name)
      box.write(files, folder)
      return call('claim.propose', { summary: `Revise ${name}`, folder })
    },
    show: (path: string) => box.git('show', `${branch}:${path}`),
    files: () => box.git('ls-tree', '-r', '--name-only', branch).split('\n'),
  }
}
