/** Removes one fix, by replacing text that must occur exactly once in `file`. */
export interface Mutation {
  name: string
  file: string
  search: string
  replacement: string
}

export const MUTATIONS: Mutation[] = [
  {
    name: 'attach-head',
    file: 'core/host/landing/worktree-merger.ts',
    search: 'await attachHead(git, branch, head)',
    replacement: 'void 0',
  },
  {
    name: 'merge-check',
    file: 'core/host/landing/merges.ts',
    search: 'await treeChecks.findFailure(run, commit, request)',
    replacement: 'undefined',
  },
  {
    name: 'base-as-target',
    file: 'core/host/landing/merge-target.ts',
    search: 'return branches.find((branch) => branch === name)',
    replacement: 'return currentBranch(git)',
  },
  {
    name: 'target-unchanged',
    file: 'core/host/landing/merge-target.ts',
    search: 'if (change) throw',
    replacement: 'if (false) throw',
  },
  {
    name: 'rewritten-base',
    file: 'core/host/landing/merges.ts',
    search: 'await assertNoDroppedCommits(git, run, tip, [target.commit])',
    replacement: 'void 0',
  },
  {
    name: 'ref-lock-first',
    file: 'core/git/advance.ts',
    search: 'await withRefLock(git, update, async () => {',
    replacement:
      'await ((write) => write().then(() => withRefLock(git, update, async () => {})))(async () => {',
  },
  {
    name: 'hand-edit-refresh',
    file: 'core/host/landing/integrator.ts',
    search: 'await this.#parts.handEdits.claimEdits(task_id)',
    replacement: '',
  },
  {
    name: 'clean-ignored',
    file: 'core/git/checkout.ts',
    search: "'-ffdx'",
    replacement: "'-ffd'",
  },
  {
    name: 'store-ignored',
    file: 'core/host/landing/checkouts.ts',
    search: 'await this.#storage.storeIgnored(id, ignored)',
    replacement: '',
  },
  {
    name: 'conclude-merge',
    file: 'core/host/landing/worktree-merger.ts',
    search: "await git.run(['reset', '--quiet', head, '--'])",
    replacement: "if (operation !== 'merge') await git.run(['reset', '--quiet', head, '--'])",
  },
  {
    name: 'marker-cause',
    file: 'core/host/landing/proposals.ts',
    search: "markers, 'conflict_markers')",
    replacement: 'markers)',
  },
]
