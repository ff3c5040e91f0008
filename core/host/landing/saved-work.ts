import { existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { listed } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import { branchState } from '../../git/branch.ts'
import { addCheckout, editedSubmodules, keepSubmoduleCommits } from '../../git/checkout.ts'
import type { Git } from '../../git/git.ts'
import { getOperationInProgress } from '../../git/merge.ts'
import { commitOf, currentBranch, gitPath } from '../../git/repository.ts'
import { snapshot } from '../../git/snapshot.ts'
import { isRepository } from '../../git/submodules.ts'
import type { RunBranch, Saved, Worktree } from './ledger.ts'
import { keep, keptRef } from './work.ts'

/** A checkout's folder cannot be freed yet. */
export class StillNeeded extends Refusal {}

/** Refuses where removing a checkout would lose something that no ref of its repository can hold. */
export async function requireSaveable(repository: Git, { root, start }: Worktree): Promise<void> {
  if (!existsSync(root)) return
  if (!isRepository(root))
    throw new StillNeeded(`${root} has no .git, so Flock cannot save its files. Move or delete it first.`)
  const git = repository.at(root)
  const { nested } = await snapshot(git, { base: start })
  if (nested.length > 0) {
    throw new StillNeeded(
      `Flock cannot save the history of ${listed(nested)} in ${root}. Move it, or remove its .git, first.`,
    )
  }
  const edited = await editedSubmodules(git, 'normal')
  if (edited.length > 0)
    throw new StillNeeded(`Commit the changes in the submodule ${listed(edited)} of ${root} first.`)
  if ((await getOperationInProgress(git)) === 'rebase')
    throw new StillNeeded(`A rebase is under way in ${root}. Finish it first.`)
}

/** Gives a ref to all that a checkout holds and git does not ignore. */
export async function save(repository: Git, run: RunBranch, { id, root, start }: Worktree): Promise<Saved> {
  const git = repository.at(root)
  const { tree, heads } = await snapshot(git, { base: start })
  await keepSubmoduleCommits(repository, git)
  const { commit } = await keep(
    repository,
    run,
    'saved',
    { tree, parents: heads },
    `Save the worktree of ${id}`,
  )
  return { commit, heads, branch: await currentBranch(git) }
}

/** What is left of a checkout that was deleted: its last claim or, if that is not the latest, its branch. */
export async function lastKnown(
  repository: Git,
  run: RunBranch,
  { start, branch }: Worktree,
  claimed?: Saved,
): Promise<Saved> {
  const head = (branch && (await commitOf(repository, `refs/heads/${branch}`))) || start
  const saved = claimed?.heads[0] === head ? claimed : { commit: head, heads: [head] }
  await repository.run(['update-ref', keptRef(run, 'saved', saved.commit), saved.commit])
  return { ...saved, branch }
}

/** What was uncommitted is uncommitted again, and a merge that was under way goes on. */
export async function restore(
  repository: Git,
  root: string,
  { commit, heads: [head, merging], branch }: Saved,
): Promise<void> {
  await addCheckout(repository, root, commit)
  if (!head) return
  const git = repository.at(root)
  await git.run(['reset', '--quiet', head, '--'])
  if (merging) await writeFile(await gitPath(git, 'MERGE_HEAD'), `${merging}\n`)
  const state = branch ? branchState(git, branch) : {}
  if (state.commit === head && !state.checkedOutIn)
    await git.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`])
}
