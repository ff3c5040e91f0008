import type { Claim, ClaimVersion } from '../../api/claims.ts'
import { MAX_DIFF_FILES, type ChangedFile, type Diff } from '../../api/landing.ts'
import { Refusal } from '../../api/refusal.ts'
import { changedFiles, changedPaths, filePatch } from '../../git/diff.ts'
import type { Git } from '../../git/git.ts'
import { LineMapper } from '../../git/line-mapper.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import { checkEdits } from './check-edits.ts'
import type { Checkouts } from './checkouts.ts'
import type { RunBranch } from './ledger.ts'
import { runOf, type RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import type { TreeMerger } from './tree-merger.ts'
import { workRoot } from './worktree-actions.ts'

/** Serves what a claim or a worktree changes: first the files, and then the patch of each. */
export function serveDiffs(
  kernel: Kernel,
  {
    branches,
    checkouts,
    claims,
    panes,
    trees,
    environments,
  }: {
    branches: RunBranches
    checkouts: Checkouts
    claims: Claims
    panes: Panes
    trees: TreeMerger
    environments: TaskEnvironments
  },
): void {
  kernel.router.serve({
    'diff.claim': async ({ claim: id, version, since }) => {
      const claim = claims.require(id)
      const run = branches.require(claim.run)
      const shown = versionOf(claim, version ?? claim.version)
      const checks = claim.gate.check === undefined ? [] : [claim.gate.check]
      const git = branches.getPlumbing(run)
      if (since === undefined) return buildDiff(git, run, shown.base, shown.digest, checks)
      const earlier = versionOf(claim, since)
      // Between two versions the run's branch may have been merged in, and that is not the author's work.
      const touched = await Promise.all(
        [earlier, shown].map(({ base, digest }) => changedPaths(git, base, digest)),
      )
      return buildDiff(git, run, earlier.digest, shown.digest, checks, new Set(touched.flat()))
    },
    'diff.map_lines': async ({ claim: id, version, lines }) => {
      const claim = claims.require(id)
      const mapper = new LineMapper(branches.getPlumbing(branches.require(claim.run)))
      const target = versionOf(claim, version)
      // One at a time, so that many files do not start as many git processes at once.
      return Array.fromAsync(lines, (line) =>
        mapper.mapLocation(line, versionOf(claim, line.version), target),
      )
    },
    'diff.task': async ({ task: typed }) => {
      const task = checkouts.taskNamed(typed)
      const run = branches.require(runOf(task))
      await environments.requireRun(run.run)
      const work = await checkouts.read(task, workRoot(task, { branches, checkouts, panes }))
      const check = claims.ofTask(task)?.gate.check
      const base = await trees.getDiffBase(run, work)
      return buildDiff(branches.getPlumbing(run), run, base, work.tree, check === undefined ? [] : [check])
    },
    'diff.patch': ({ run, ...file }) => filePatch(branches.getPlumbing(branches.require(run)), file),
  })
}

function versionOf(claim: Claim, wanted: number): ClaimVersion {
  const found = claim.versions.find(({ version }) => version === wanted)
  if (!found) throw new Refusal(`Claim ${claim.id} has no version ${wanted}. Its latest is ${claim.version}.`)
  return found
}

export async function buildDiff(
  git: Git,
  run: RunBranch,
  from: string,
  to: string,
  checks: string[],
  only?: Set<string>,
): Promise<Diff> {
  const affects = checkEdits(checks.length > 0 && run.setup ? [...checks, run.setup] : checks, run.prefix)
  const files: ChangedFile[] = (await changedFiles(git, from, to))
    .filter(({ path, old_path = path }) => !only || only.has(path) || only.has(old_path))
    .map((file) => ({ ...file, affects: affects(file) }))
  const sum = (count: 'added' | 'removed') => files.reduce((total, file) => total + file[count], 0)
  return {
    run: run.run,
    from,
    to,
    files: files.slice(0, MAX_DIFF_FILES),
    total: { files: files.length, added: sum('added'), removed: sum('removed') },
    edits_check: files.some((file) => file.affects === 'check'),
    edits_tests: files.some((file) => file.affects === 'tests'),
  }
}
