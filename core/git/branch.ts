import { existsSync, globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Refusal } from '../api/refusal.ts'
import { GitTimeout, type Git } from './git.ts'
import { contains } from './repository.ts'

export interface BranchState {
  /** Undefined where there is no such branch. */
  commit?: string
  /** The checkout that is on it. */
  checkedOutIn?: string
}

export function branchState(git: Git, branch: string): BranchState {
  const ref = `refs/heads/${branch}`
  const listed = git.runSync(['for-each-ref', '--format=%(refname)%00%(objectname)%00%(worktreepath)', ref])
  const [name, commit, folder] = listed.split('\0')
  if (name !== ref) return {}
  return { commit, checkedOutIn: folder && existsSync(folder) ? folder : undefined }
}

/** Moves a branch only if it is still at `from`. `keeper` is a ref that holds the commit if the branch is deleted. */
export function swapBranch(
  git: Git,
  move: { branch: string; keeper: string; from?: string; to: string },
): void {
  const { branch, keeper, from, to } = move
  const change = from ? `update refs/heads/${branch} ${to} ${from}` : `create refs/heads/${branch} ${to}`
  try {
    git.runSync(['update-ref', '-m', 'flock', '--stdin'], { input: `${change}\nupdate ${keeper} ${to}\n` })
  } catch (error) {
    // A timeout can come after the ref has moved.
    if (!(error instanceof GitTimeout) || branchState(git, branch).commit !== to) throw error
  }
}

/** Refuses a name that git would not take for a new branch. */
export async function checkNewBranch(git: Git, branch: string): Promise<void> {
  const valid = (await git.attempt(['check-ref-format', `refs/heads/${branch}`])).ok
  if (!valid || branch.startsWith('-') || branch === 'HEAD' || branch === '@') {
    throw new Refusal(`"${branch}" cannot be the name of a git branch.`)
  }
  const existing = (await git.run(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'])).split('\n')
  const clash = existing.find(
    (other) => `${other}/`.startsWith(`${branch}/`) || branch.startsWith(`${other}/`),
  )
  if (clash === branch) throw new Refusal(`The branch "${branch}" exists already. Choose another name.`)
  if (clash) throw new Refusal(`Git cannot have a branch "${branch}" beside "${clash}". Choose another name.`)
}

/**
 * Whether any checkout is rebasing a branch. Its HEAD is detached meanwhile, so `branchState` does not see it, and the
 * rebase could not finish if the branch moved.
 */
export function isBeingRebased(commonDirectory: string, branch: string): boolean {
  const linked = globSync('worktrees/*', { cwd: commonDirectory })
  return ['.', ...linked]
    .flatMap((name) =>
      ['rebase-merge', 'rebase-apply'].map((kind) => join(commonDirectory, name, kind, 'head-name')),
    )
    .some((file) => existsSync(file) && readFileSync(file, 'utf8').trim() === `refs/heads/${branch}`)
}

/** Takes a checkout off its branch. Its files and index stay as they are. */
export async function detachHead(git: Git, commit = 'HEAD'): Promise<void> {
  await git.run(['update-ref', '--no-deref', 'HEAD', commit])
}

/**
 * Points HEAD at `commit`, and changes no file or index entry. That is done through `branch` if no other checkout has
 * it and it loses no commit. Otherwise HEAD is detached. No other branch moves.
 */
export async function attachHead(git: Git, branch: string, commit: string): Promise<void> {
  const state = branchState(git, branch)
  const isAvailable = !state.checkedOutIn && (!state.commit || (await contains(git, commit, state.commit)))
  if (!isAvailable) return detachHead(git, commit)
  await git.run(['update-ref', `refs/heads/${branch}`, commit, state.commit ?? ''])
  await git.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`])
}
