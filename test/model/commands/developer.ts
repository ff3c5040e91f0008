// What the developer does with git in their own checkout.
import type { Checkout } from '../checkout.ts'
import { DONE, SKIPPED, type DeveloperStep, type Outcome } from '../steps.ts'
import type { World } from '../world.ts'
import { applyEdit } from './edits.ts'

export function executeDeveloperStep({ project, oracle }: World, step: DeveloperStep): Outcome {
  if (step.type === 'leaveDirty') {
    applyEdit(oracle, project, step.edit)
    if (step.isStaged) project.runGit(['add', '--all'])
    return DONE
  }
  if (!switchBranch(project, step.branch)) return SKIPPED
  if (step.type === 'switch') return DONE
  // An amend drops content, which a merge of an older run would bring back.
  if (step.type === 'amend') project.runGit(['restore', '--source=HEAD~', '--staged', '--worktree', 'notes'])
  applyEdit(oracle, project, step.edit)
  commitAll(project, step.type === 'amend' ? ['--amend'] : [])
  return DONE
}

function commitAll(project: Checkout, flags: string[] = []): void {
  project.runGit(['add', '--all'])
  project.runGit(['commit', '--allow-empty', '--message', 'Commit by the developer', ...flags])
}

/** Commits dirty files only where they prevent the switch. False where a task has `branch` checked out. */
function switchBranch(project: Checkout, branch: string): boolean {
  if (project.tryGit(['switch', branch])) return true
  if (project.runGit(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`])) return false
  commitAll(project)
  project.runGit(['switch', branch])
  return true
}
