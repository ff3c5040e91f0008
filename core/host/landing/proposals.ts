import type { z } from 'zod'
import { listFailedChecks, type Claim } from '../../api/claims.ts'
import type { Gate } from '../../api/gate.ts'
import { listed } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Baseline } from '../../git/baseline.ts'
import { editedSubmodules, keepSubmoduleCommits } from '../../git/checkout.ts'
import { Git, type EnvironmentSource } from '../../git/git.ts'
import { unmergedFiles } from '../../git/merge.ts'
import { commitOf, contains, currentBranch, emptyTree, locate, treeOf } from '../../git/repository.ts'
import { snapshot } from '../../git/snapshot.ts'
import type { Environment } from '../../panes/environment.ts'
import type { Caller } from '../caller.ts'
import type { Claims } from '../protocol/claims.ts'
import { latestCheck, restartCheck } from './checker.ts'
import type { Checkouts } from './checkouts.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import type { TreeMerger } from './tree-merger.ts'
import { commitMessage, differsFromBase, keep, markersLeft } from './work.ts'

export interface Proposal {
  run: string
  /** The task's name. */
  task: string
  /** Any folder of any checkout of the run's repository. The whole checkout is claimed. */
  folder: string
  author: Caller
  summary: string
  title?: string
  on_behalf: boolean
  /** Asked as the claim is made, since the developer may decide while the files are read. With none, it is not made. */
  gate(digest: string): z.input<typeof Gate> | undefined
  /** For its checks. By default, what the task's worktree was given. */
  env?: Environment
  /** Makes a claim even of a checkout with no changes. */
  allow_empty?: boolean
}

/** Turns what a checkout holds into a claim. */
export class Proposals {
  readonly #branches: RunBranches
  readonly #checkouts: Checkouts
  readonly #claims: Claims
  readonly #environments: TaskEnvironments
  readonly #trees: TreeMerger

  constructor(
    branches: RunBranches,
    checkouts: Checkouts,
    claims: Claims,
    environments: TaskEnvironments,
    trees: TreeMerger,
  ) {
    this.#trees = trees
    this.#branches = branches
    this.#checkouts = checkouts
    this.#claims = claims
    this.#environments = environments
  }

  /** Undefined if nothing has changed, or there is no gate. */
  async propose({ folder, env, allow_empty, ...proposal }: Proposal): Promise<Claim | undefined> {
    const run = this.#branches.require(proposal.run)
    const task = `${run.run}/${proposal.task}`
    const repository = this.#branches.getGit(run)
    const { root, common } = await locate(folder)
    if (common !== run.common)
      throw new Refusal(`${folder} is not in the repository of run ${run.run}, ${run.root}.`)
    return this.#checkouts.exclusively(task, async () => {
      const git = repository.at(root)
      const edited = await editedSubmodules(git, 'no')
      if (edited.length > 0) {
        throw new Refusal(
          `A claim cannot hold uncommitted changes inside a submodule. Commit them in ${listed(edited)} first.`,
        )
      }
      const work = await this.#checkouts.read(task, root)
      if (!allow_empty && !(await differsFromBase(git, work))) return undefined
      await keepSubmoduleCommits(repository, git)
      const { commit } = await keep(git, run, 'snapshots', work, commitMessage(proposal.summary))
      const base = await this.#trees.getDiffBase(run, work)
      const branch = await currentBranch(git)
      const files = await unmergedFiles(git)
      this.#environments.set(task, env)
      this.#branches.ledger.record({
        type: 'worktree.claimed',
        task,
        root,
        claimed: { commit, heads: work.heads, branch },
      })
      if (files.length > 0) this.#branches.ledger.record({ type: 'worktree.conflicted', task, files })
      const evidence = { digest: work.tree, commit, base }
      const markers = await markersLeft(git, evidence, this.#branches.ledger.state.claimants.get(task))
      const gate = proposal.gate(evidence.digest)
      if (!gate) return undefined
      const previous = this.#claims.ofTask(task)
      const { id, version } = this.#claims.propose({
        ...proposal,
        gate,
        task,
        workspace: run.workspace,
        evidence,
      })
      // Landing looks again, but neither the developer nor a reviewer should spend time on this version.
      if (markers) this.#claims.object(id, version, markers, 'conflict_markers')
      else if (previous?.id === id && previous.version === version) this.#retryFailedCheck(previous)
      return this.#claims.require(id)
    })
  }

  /** The same tree proposed again gets its check again, since the failure may have had an external cause. */
  #retryFailedCheck(claim: Claim): void {
    const [failed] = listFailedChecks(claim)
    // A rerun of the claim's own check also starts its landing afresh.
    if (failed) restartCheck(this.#claims, claim, latestCheck(claim, 'claim') ?? failed)
  }

  /**
   * The base for a run that claims a checkout as it stands, and whether there is anything to claim. A linked
   * worktree is one piece of work, commits and all. In the main checkout, commits count only where nothing is
   * uncommitted, as those that the default branch lacks.
   */
  async baseOf(
    folder: string,
    environment: EnvironmentSource,
    baseline?: Baseline,
  ): Promise<{ root: string; base: string; changed: boolean }> {
    const { root, common } = await locate(folder)
    const git = new Git(root, environment)
    const head = await commitOf(git, 'HEAD')
    const headTree = head ? await treeOf(git, head) : await emptyTree(git)
    const dirty = (await snapshot(git, { base: headTree, baseline })).tree !== headTree
    const linked = (await git.run(['rev-parse', '--absolute-git-dir'])) !== common
    const main = linked ? await currentBranch(git.at(common)) : undefined
    const trunk = head && (linked || !dirty) && (await defaultBranch(git, main))
    if (!head || !trunk || (!linked && (await contains(git, trunk, head))))
      return { root, base: 'HEAD', changed: dirty }
    const differs = !(await git.attempt(['diff', '--quiet', '--no-ext-diff', `${trunk}...${head}`, '--'])).ok
    return { root, base: trunk, changed: dirty || differs }
  }
}

async function defaultBranch(git: Git, preferred?: string): Promise<string | undefined> {
  const remote = await git.ask(['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD'])
  for (const name of [preferred, remote?.replace(/^origin\//, ''), remote, 'main', 'master']) {
    if (name && (await commitOf(git, name))) return name
  }
  return undefined
}
