import { isSettled } from '../../api/claims.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Checkouts } from './checkouts.ts'
import type { RunBranches } from './run-branches.ts'

interface Parts {
  branches: RunBranches
  checkouts: Checkouts
  claims: Claims
  panes: Panes
}

/** Frees a reviewer's checkout once its claim is settled and its pane has ended. */
export function releaseReviews(kernel: Kernel, { branches, checkouts, claims, panes }: Parts): void {
  const sweep = () => {
    for (const { id, reviews, saved } of branches.ledger.state.worktrees.values()) {
      const claim = reviews && !saved ? claims.get(reviews) : undefined
      if (claim && isSettled(claim)) kernel.background(`Freeing ${id}`, () => checkouts.release(id))
    }
  }
  claims.changed.on((claim) => isSettled(claim) && sweep())
  panes.changed.on(({ purpose, state }) => purpose === 'review' && state === 'exited' && sweep())
  sweep()
}
