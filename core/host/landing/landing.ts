import type { Projection } from '../../api/reducer.ts'
import type { EngineEvent, EngineState } from '../../engine/engine-state.ts'
import { inheritForGit } from '../../git/git.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import type { RunEnvironments } from '../runs/run-environments.ts'
import type { SettingsFile } from '../settings.ts'
import type { Workspaces } from '../workspaces.ts'
import { Baselines } from './baselines.ts'
import { CheckRunner } from './check-runner.ts'
import { Checker } from './checker.ts'
import { Checkouts } from './checkouts.ts'
import { Chores } from './chores.ts'
import { Committer } from './committer.ts'
import { Delivery } from './delivery.ts'
import { serveDiffs } from './diffs.ts'
import { HandEdits } from './hand-edits.ts'
import { HookPrompts } from './hook-prompts.ts'
import { Integrator } from './integrator.ts'
import { Merges } from './merges.ts'
import { Proposals } from './proposals.ts'
import { Relocations } from './relocations.ts'
import { releaseReviews } from './review-checkouts.ts'
import { RunBranches } from './run-branches.ts'
import { TaskEnvironments } from './task-environments.ts'
import { TreeChecks } from './tree-checks.ts'
import { TreeMerger } from './tree-merger.ts'
import { Updater } from './updater.ts'
import { serveWorktreeActions } from './worktree-actions.ts'
import { WorktreeMerger } from './worktree-merger.ts'

interface Dependencies {
  attention: Attention
  panes: Panes
  claims: Claims
  settings: SettingsFile
  workspaces: Workspaces
  runEnvironments: RunEnvironments
  engineJournal: Projection<EngineState, EngineEvent>
}

/** Builds the services that take work from a worktree, through its checks, to the developer's branch. */
export function startLanding(kernel: Kernel, dependencies: Dependencies) {
  const { attention, panes, claims, runEnvironments, engineJournal } = dependencies
  inheritForGit(panes.environment())
  const branches = new RunBranches(kernel, runEnvironments)
  const environments = new TaskEnvironments(kernel.documents, runEnvironments)
  const baselines = new Baselines(kernel, panes)
  const chores = new Chores(kernel, panes)
  const runner = new CheckRunner(kernel, branches, chores)
  const checkouts = new Checkouts(kernel, branches, chores, environments, baselines, claims)
  // Before anything uses a worktree's path.
  new Relocations(kernel, { ...dependencies, branches, checkouts })
  checkouts.resumeRemovals()
  const trees = new TreeMerger(branches, environments)
  const committer = new Committer(
    branches,
    runner,
    trees,
    environments,
    new HookPrompts(kernel, panes, attention),
  )
  const proposals = new Proposals(branches, checkouts, claims, environments, trees)
  const handEdits = new HandEdits(kernel, {
    branches,
    checkouts,
    claims,
    proposals,
    engineState: engineJournal.state,
  })
  const parts = {
    ...dependencies,
    branches,
    environments,
    chores,
    runner,
    checkouts,
    trees,
    committer,
    proposals,
    handEdits,
    treeChecks: new TreeChecks(branches, runner, claims, environments),
    worktreeMerger: new WorktreeMerger(branches, checkouts, committer, panes),
  }
  new Checker(kernel, parts)
  new Integrator(kernel, parts)
  new Updater(kernel, parts)
  new Merges(kernel, parts)
  new Delivery(kernel, parts)
  serveDiffs(kernel, parts)
  serveWorktreeActions(kernel, parts)
  releaseReviews(kernel, parts)
  return { branches, checkouts, proposals, baselines, handEdits }
}
