import { listed } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import { findOverwrittenPaths } from '../../git/advance.ts'
import { attachHead } from '../../git/branch.ts'
import { followSubmodules } from '../../git/checkout.ts'
import type { Git } from '../../git/git.ts'
import { filesWithMarkers, getOperationInProgress, mergeInto, unmergedFiles } from '../../git/merge.ts'
import { contains, currentBranch, mergeBase } from '../../git/repository.ts'
import type { Panes } from '../panes/panes.ts'
import type { Checkouts } from './checkouts.ts'
import { HookFailure, type Committer } from './committer.ts'
import type { RunBranch, Worktree } from './ledger.ts'
import { runOf, type RunBranches } from './run-branches.ts'
import { keep, type Work } from './work.ts'

export type WorktreeMerge =
  | { state: 'merged' }
  | { state: 'conflicted'; files: string[] }
  /** The commit is not in the worktree. `reason` completes "because …". */
  | { state: 'skipped'; reason: string }

export interface WorktreeMergeRequest {
  commit: string
  /** The branch that `commit` is from. */
  name: string
  /** For the task's uncommitted work. */
  message: string
}

/** Commits a task's work on its own branch, whatever its worktree has checked out, and merges a commit into it. */
export class WorktreeMerger {
  readonly #branches: RunBranches
  readonly #checkouts: Checkouts
  readonly #committer: Committer
  readonly #panes: Panes

  constructor(branches: RunBranches, checkouts: Checkouts, committer: Committer, panes: Panes) {
    this.#branches = branches
    this.#checkouts = checkouts
    this.#committer = committer
    this.#panes = panes
  }

  /** Whether a process of the task may be writing to its worktree. */
  isBusy(task: string): boolean {
    const panes = this.#panes.ofTask(task).filter((pane) => !pane.closed && pane.purpose !== 'review')
    return panes.some(({ state }) => state !== 'exited' && state !== 'idle' && state !== 'failed')
  }

  merge(task: string, request: WorktreeMergeRequest): Promise<WorktreeMerge> {
    return this.#checkouts.exclusively(task, async () => {
      const worktree = this.#branches.ledger.state.worktrees.get(task)
      try {
        if (!worktree) throw new Refusal('Flock does not change a checkout of yours')
        if (!this.#checkouts.rootOf(task)) throw new Refusal('its worktree is archived or deleted')
        if (this.isBusy(task)) throw new Refusal('work is in progress in its worktree')
        return await this.#mergeInto(this.#branches.require(runOf(task)), worktree, request)
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        // Without the hook's output, since the reason goes into the journal.
        const reason =
          error instanceof HookFailure ? `the ${error.check.command} refuse its work` : error.message
        return { state: 'skipped', reason }
      }
    })
  }

  async #mergeInto(
    run: RunBranch,
    worktree: Worktree,
    request: WorktreeMergeRequest,
  ): Promise<WorktreeMerge> {
    const { id: task, root, branch = '' } = worktree
    const git = this.#branches.getGit(run).at(root)
    const operation = await getOperationInProgress(git)
    if (operation && operation !== 'merge') throw new Refusal(`a ${operation} is in progress in its worktree`)
    const work = await this.#checkouts.read(task, root)
    const saved = await keep(git, run, 'saved', work, request.message)
    const unresolved = await this.#findUnresolved(git, worktree, work)
    if (unresolved.length > 0) {
      if (await contains(git, saved.commit, request.commit)) return this.#recordConflicts(task, unresolved)
      throw new Refusal(`the conflicts of an earlier merge remain in ${listed(unresolved)}`)
    }

    const options = { task, subject: task, branch }
    const head = await this.#committer.commitSnapshot(run, saved.commit, request.message, options)
    if (!work.parents.includes(head))
      this.#branches.ledger.record({ type: 'worktree.committed', id: task, commit: head })
    // The author's commits that `head` replaces stay reachable.
    if (work.heads.some((commit) => !work.parents.includes(commit)))
      await keep(git, run, 'saved', { tree: work.tree, parents: work.heads }, request.message)
    // `reset` moves whichever branch is checked out, and the task may have switched to one of the developer's.
    if ((await currentBranch(git)) !== branch) await attachHead(git, branch, head)
    // This also concludes a merge that was resolved by editing alone.
    await git.run(['reset', '--quiet', head, '--'])
    const base = await mergeBase(git, head, request.commit)
    if (base === request.commit) return { state: 'merged' }
    // `git merge` would overwrite ignored files.
    const overwritten = await findOverwrittenPaths(git, head, request.commit)
    if (overwritten.length > 0)
      throw new Refusal(`that would overwrite ${listed(overwritten)}, which git ignores`)

    const merged = await mergeInto(git, request.commit)
    await followSubmodules(this.#branches.getGit(run), git)
    const { tree } = await this.#checkouts.read(task, root)
    this.#branches.ledger.record({ type: 'worktree.merged', id: task, tree })
    if ('conflicts' in merged) return this.#recordConflicts(task, merged.conflicts)
    const mergeCommit = {
      ...merged,
      parents: [head, request.commit],
      message: `Merge ${request.name} into ${branch}`,
    }
    const commit =
      base === head
        ? request.commit
        : // If a hook refuses, the merge stays uncommitted, and is committed with the next claim.
          await this.#committer.commit(run, mergeCommit, 'merge', options).catch((error: unknown) => {
            if (!(error instanceof Refusal)) throw error
          })
    if (commit && (await currentBranch(git).then((current = branch) => current === branch)))
      await git.run(['reset', '--quiet', commit, '--'])
    return { state: 'merged' }
  }

  /** A binary or deleted file has no markers, so it is unresolved until the worktree is edited or claimed. */
  async #findUnresolved(git: Git, worktree: Worktree, work: Work): Promise<string[]> {
    const unmerged = await unmergedFiles(git)
    if (worktree.merged_tree === work.tree && unmerged.length > 0) return unmerged
    return filesWithMarkers(git, work.parents, work.tree, unmerged)
  }

  #recordConflicts(task: string, files: string[]): WorktreeMerge {
    this.#branches.ledger.record({ type: 'worktree.conflicted', task, files })
    return { state: 'conflicted', files }
  }
}

/** Tells a task's author what a merge of the branch `name` has left in their worktree, and what to do. */
export function describeWorktreeMerge(name: string, result: WorktreeMerge): string {
  const prefix = `Your work is committed, and ${name} has been merged into your worktree.`
  switch (result.state) {
    case 'skipped':
      return (
        `Flock has not merged ${name}, because ${result.reason}. Commit your work, run \`git merge ${name}\`, ` +
        'put right what clashes, and propose again.'
      )
    case 'merged':
      return `${prefix} Fix it there.`
    case 'conflicted':
      return (
        `${prefix} Resolve the conflicts in ${listed(result.files)}, keeping what both sides meant, and remove every ` +
        'conflict marker. A binary or deleted file has no markers: `git status` shows it. You need not commit.'
      )
  }
}
