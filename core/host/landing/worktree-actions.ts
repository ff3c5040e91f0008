import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { delimiter, join, resolve } from 'node:path'
import { Refusal } from '../../api/refusal.ts'
import { APART, shScript } from '../../panes/side-process.ts'
import { isWithin } from '../../store/folders.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { SettingsFile } from '../settings.ts'
import type { Checkouts } from './checkouts.ts'
import type { Chores } from './chores.ts'
import type { HandEdits } from './hand-edits.ts'
import { runOf, workFolder, type RunBranches } from './run-branches.ts'
import { requireSaveable } from './saved-work.ts'
import type { TaskEnvironments } from './task-environments.ts'
import { getIgnoredDirectory } from './worktree-storage.ts'

/** Tried in this order where the `editor` setting is empty. */
const EDITORS = ['code', 'cursor', 'zed', 'codium', 'subl', 'idea']

interface Parts {
  branches: RunBranches
  checkouts: Checkouts
  chores: Chores
  environments: TaskEnvironments
  handEdits: HandEdits
  panes: Panes
  settings: SettingsFile
}

/** The checkout in which a task works. Until it claims, only its pane tells that this is the developer's own. */
export function workRoot(
  task: string,
  { branches, checkouts, panes }: Pick<Parts, 'branches' | 'checkouts' | 'panes'>,
): string {
  const inPlace =
    !branches.ledger.state.worktrees.has(task) && panes.ofTask(task).some((pane) => pane.purpose === 'agent')
  const root = checkouts.rootOf(task) ?? (inPlace ? branches.require(runOf(task)).root : undefined)
  if (!root) throw new Refusal(`The task "${task}" has no worktree now.`)
  return root
}

/** What the developer can do with a task's worktree: archive it, bring it back, and open it. */
export function serveWorktreeActions(kernel: Kernel, parts: Parts): void {
  const { branches, checkouts, chores, environments, handEdits, panes, settings } = parts
  kernel.router.serve({
    'worktree.archive': async ({ task: typed }) => {
      const task = checkouts.taskNamed(typed)
      const { run, root, saved } = checkouts.require(task)
      const was_deleted = checkouts.wasDeleted(task)
      await environments.requireRun(run)
      if (!saved) await requireSaveable(branches.getGit(branches.require(run)), checkouts.require(task))
      await handEdits.claimEdits(task)
      checkouts.archiving.emit(task)
      await Promise.all(chores.liveIn(root).map(({ id }) => panes.close(id)))
      const ref = await kernel.router.unlessStalled(checkouts.free(task))
      const hasIgnored = checkouts.require(task).saved?.has_ignored
      return { ref, was_deleted, ignored_directory: hasIgnored ? getIgnoredDirectory(root, task) : undefined }
    },
    'worktree.restore': async ({ task: typed }) => {
      const task = checkouts.taskNamed(typed)
      const { run, branch } = checkouts.require(task)
      if (!branch) throw new Refusal(`"${task}" makes no claim, so it has no worktree to restore.`)
      await environments.requireRun(run)
      return { folder: await checkouts.worktree({ run, task: task.slice(run.length + 1) }) }
    },
    'worktree.open_in_editor': async ({ task: typed, path }) => {
      const task = checkouts.taskNamed(typed)
      const root = workRoot(task, parts)
      const target = path ? resolve(root, path) : workFolder(branches.require(runOf(task)), root)
      if (!isWithin(root, target)) throw new Refusal(`${path} is not in the worktree of ${task}.`)
      const env = await panes.environment()
      const found = (name: string) =>
        env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, name)))
      const editor = settings.values.editor || EDITORS.find(found)
      if (!editor)
        throw new Refusal(`Flock found none of ${EDITORS.join(', ')}. Set \`editor\` in the settings.`)
      // The setting is the developer's own command line. The path stays an argument.
      const sh = shScript(`${editor} "$1"`, [target], env)
      const child = spawn(sh.file, sh.args, {
        cwd: root,
        env: sh.env,
        ...APART,
        stdio: 'ignore',
      })
      child.unref()
      // Some editors stay in the foreground, so only an early failure can be told.
      const waited = new Promise<[number]>((done) => kernel.clock.after(1000, () => done([0])))
      const [code] = await Promise.race([once(child, 'exit'), waited])
      if (code !== 0) throw new Refusal(`The editor \`${editor}\` failed with exit code ${code}.`)
    },
  })
}
