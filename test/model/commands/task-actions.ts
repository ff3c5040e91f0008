// What a task does in its worktree.
import type { Checkout } from '../checkout.ts'
import type { Oracle } from '../oracle/oracle.ts'
import { DEVELOPER_BRANCHES } from '../project.ts'
import type { Edit, TaskAction } from '../steps.ts'
import { applyEdit } from './edits.ts'

/** Git may refuse an action in the worktree's state, as it would for an agent. The task then goes on. */
export function performAction(oracle: Oracle, worktree: Checkout, action: TaskAction): void {
  if (action.startsWith('switch ')) return void worktree.tryGit(action.split(' '))
  switch (action) {
    case 'commit':
      return commitAll(worktree)
    case 'detach':
      return void worktree.tryGit(['switch', '--detach'])
    case 'trackSettings':
      applyEdit(oracle, worktree, 'writeSettings')
      return void worktree.runGit(['add', '--force', 'local/settings.txt'])
    case 'stopInMerge':
      return stopInConflict(oracle, worktree, 'merge')
    case 'stopInRebase':
      return stopInConflict(oracle, worktree, 'rebase')
    case 'stopInPick':
      return stopInConflict(oracle, worktree, 'cherry-pick')
    case 'abort': {
      const operation = worktree.getOperation()
      return void (operation && worktree.tryGit([operation, '--abort']))
    }
    default:
      applyEdit(oracle, worktree, action as Edit)
  }
}

/** A task never commits on a branch of the developer's, so any such commit is Flock's. */
function commitAll(worktree: Checkout): void {
  if (DEVELOPER_BRANCHES.includes(worktree.getBranch()))
    worktree.runGit(['update-ref', '--no-deref', 'HEAD', 'HEAD'])
  worktree.runGit(['add', '--all'])
  worktree.runGit(['commit', '--allow-empty', '--message', 'Commit by a task'])
}

function stopInConflict(oracle: Oracle, worktree: Checkout, operation: string): void {
  if (worktree.getOperation()) return
  const commitShared = () => {
    applyEdit(oracle, worktree, 'writeShared')
    commitAll(worktree)
  }
  commitAll(worktree)
  commitShared()
  const sibling = worktree.runGit(['rev-parse', 'HEAD'])
  worktree.runGit(['reset', '--hard', 'HEAD~'])
  commitShared()
  worktree.runGit([operation, sibling], [1])
}
