import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import type { Branch } from '../../api/landing.ts'
import { Refusal } from '../../api/refusal.ts'
import { didYouMean } from '../../api/suggestion.ts'
import { branchState, checkNewBranch, swapBranch } from '../../git/branch.ts'
import { makeBranchCommit } from '../../git/commit.ts'
import { copyPathspec, resolvePattern } from '../../git/copied.ts'
import { Git } from '../../git/git.ts'
import {
  commitOf,
  contains,
  currentBranch,
  emptyTree,
  getMainCheckout,
  locate,
  RepositoryMissing,
} from '../../git/repository.ts'
import { isRepository } from '../../git/submodules.ts'
import { listCheckoutDirectories } from '../../store/checkout-directories.ts'
import type { Kernel } from '../kernel.ts'
import { runNamed } from '../run-names.ts'
import type { RunEnvironments } from '../runs/run-environments.ts'
import { ledgerReducer, type Ledger, type RunBranch, type Step } from './ledger.ts'
import { Turns } from './turns.ts'
import { getIgnoredDirectory } from './worktree-storage.ts'

export interface OpenOptions {
  run: string
  workspace: string
  base?: string
  branch?: string
  setup?: string
  copy: string[]
  cache?: string[]
}

/** What is shown of a run and is no part of its history. */
type Status = Partial<Pick<Branch, 'behind' | 'held' | 'updating' | 'merging' | 'merge_failure'>> & {
  /** The tip that git last showed as merged, or null if it showed none. */
  mergedTip?: string | null
}

/** The branch of each run. The journal, not the ref, says what has landed on it. */
export class RunBranches {
  readonly ledger: Ledger
  readonly #kernel: Kernel
  readonly #environments: RunEnvironments
  readonly #turns = new Turns()
  readonly #status = new Map<string, Status>()

  constructor(kernel: Kernel, environments: RunEnvironments) {
    this.#kernel = kernel
    this.#environments = environments
    this.ledger = kernel.journal.project(ledgerReducer)
    this.ledger.on(() => kernel.views.touch('branches', 'landings'))
    kernel.views.provide('branches', () => this.#rows([...this.ledger.state.runs.values()]))
    kernel.router.serve({ 'branch.status': ({ run }) => this.status(this.named(run)) })
  }

  open(options: OpenOptions): Promise<{ branch: string }> {
    return this.#turns.take('open', async () => {
      const run = this.ledger.state.runs.get(options.run) ?? (await this.#begin(options))
      const git = this.getPlumbing(run)
      if (!branchState(git, run.branch).commit) swapBranch(git, { ...refsOf(run), to: run.tip })
      return { branch: run.branch }
    })
  }

  async #begin(options: OpenOptions): Promise<RunBranch> {
    this.ledger.record({ type: 'branch.opened', opening: await this.plan(options) })
    return this.require(options.run)
  }

  /** Refuses a run that could not have its branch. It moves no ref and records nothing. */
  async plan({ run, workspace, setup, copy, cache = [], ...asked }: OpenOptions) {
    const place = await locate(workspace)
    const git = new Git(place.root, () => this.#environments.of(run))
    const cacheGlobs = cache.map((pattern) => resolvePattern('cache', place.prefix, pattern))
    const copied = { from: place.root, pathspecs: copy.map((pattern) => copyPathspec(place.prefix, pattern)) }
    // A branch named `flock` leaves no room for any under `flock/`.
    const branch = asked.branch ?? `flock${(await commitOf(git, 'refs/heads/flock')) ? '-' : '/'}${run}`
    await checkNewBranch(git, branch)
    const { base, start } = await resolveBase(git, asked.base ?? 'HEAD')
    return {
      ...place,
      run,
      workspace,
      branch,
      base,
      start,
      setup: setup || undefined,
      copied,
      cache: cacheGlobs,
    }
  }

  require(id: string): RunBranch {
    const { runs } = this.ledger.state
    const run = runs.get(id)
    if (run) return run
    throw new Refusal(
      `No run "${id}" has a branch.${didYouMean(id, runs.keys()) || ' `flk runs` lists them.'}`,
    )
  }

  /** For a word that the developer typed, which may also be the run's name or branch. */
  named(typed: string): RunBranch {
    return this.ledger.state.runs.get(typed) ?? this.require(runNamed(this.#kernel.views, typed))
  }

  /** Git in a run's repository, with the run's environment. Its commands wait while that is missing. */
  getGit(run: RunBranch): Git {
    return new Git(this.#requireRoot(run), () => this.#environments.of(run.run))
  }

  /** Git for commands that read only objects and refs, and so run no filter. They never wait. */
  getPlumbing(run: RunBranch): Git {
    return new Git(this.#requireRoot(run))
  }

  /** Undefined for a run with no branch. */
  getWorkspace(id: string): string | undefined {
    return this.ledger.state.runs.get(id)?.workspace
  }

  /** A run that began in a linked worktree goes on in the main checkout once that worktree is removed. */
  #requireRoot(run: RunBranch): string {
    const { common } = run
    if (!existsSync(common)) {
      throw new RepositoryMissing(
        `The repository of run ${run.run} is no longer at ${getMainCheckout(common)}. If it has moved, open it in ` +
          `the window, or run \`flk branch ${run.run}\` in it.`,
      )
    }
    const root = getMainCheckout(common)
    if (run.root !== root && !isRepository(run.root))
      this.ledger.record({ type: 'branch.relocated', run: run.run, root, common })
    return run.root
  }

  /** The files that a claim's landing changed, relative to the workspace. */
  filesOf(claim: string): string[] {
    const step = this.ledger.state.steps.get(claim)
    return step?.claim ? inWorkspace(this.require(runOf(step.claim.task)), step.files) : []
  }

  /** Whatever moves a run's branch, or relies on its staying still, goes through here. */
  serially<T>(run: RunBranch, work: () => Promise<T>): Promise<T> {
    return this.#turns.take(`run ${run.run}`, work)
  }

  /** Why the branch cannot move just now. */
  obstacle(run: RunBranch): string | undefined {
    if (this.#kernel.backlog.stall) return this.#kernel.backlog.stall.cause
    const { commit = run.tip, checkedOutIn } = branchState(this.getPlumbing(run), run.branch)
    // Git would move it without a word, and the next commit there would undo the landing.
    if (checkedOutIn) {
      return `The branch ${run.branch} is checked out in ${checkedOutIn}. Switch to another there, or run \`git switch --detach\`.`
    }
    if (commit === run.tip) return undefined
    return (
      `The branch ${run.branch} was moved outside Flock. Accept its commits with \`flk update ${run.run} --adopt\`, ` +
      `or move it back with \`git branch -f ${run.branch} ${run.tip.slice(0, 12)}\`.`
    )
  }

  /** Journals the intent, swaps the ref, calls `moved` and journals the step, all without yielding. */
  advance(run: RunBranch, step: Step, moved: () => void = () => {}): void {
    const git = this.getPlumbing(run)
    const from = branchState(git, run.branch).commit && run.tip
    this.ledger.record({ type: 'branch.intended', run: run.run, step })
    try {
      if (this.#kernel.backlog.stall) throw new Refusal(this.#kernel.backlog.stall.cause)
      swapBranch(git, { ...refsOf(run), from, to: step.commit })
    } catch (error) {
      this.ledger.record({ type: 'branch.abandoned', run: run.run })
      throw error
    }
    moved()
    this.ledger.record({ type: 'branch.advanced', run: run.run })
  }

  /** Takes as the tip a commit that the ref is at already. */
  adopt(run: RunBranch, step: Step): void {
    swapBranch(this.getPlumbing(run), { ...refsOf(run), from: step.commit, to: step.commit })
    this.ledger.record(
      { type: 'branch.intended', run: run.run, step },
      { type: 'branch.advanced', run: run.run },
    )
  }

  /** The place of a checkout that holds nobody's work, and that all runs of a workspace share. */
  scratch({ workspace, common }: RunBranch, name: string): string {
    const digest = createHash('sha256').update(`${common}\0${workspace}`).digest('hex').slice(0, 12)
    return join(listCheckoutDirectories(this.#kernel.home, 'checkouts')[0], digest, name)
  }

  async status(run: RunBranch): Promise<Branch> {
    const git = this.getPlumbing(run)
    const { tip } = run
    const base = await commitOf(git, run.base)
    const behind = base ? Number(await git.run(['rev-list', '--count', base, `^${run.tip}`])) : 0
    const mergedTip = (await isMerged(git, run)) ? tip : null
    this.show(run, { behind, mergedTip, held: this.obstacle(run) })
    return this.#rows([run])[0] as Branch
  }

  /** Whether a run has landed work that, as far as is known, is neither merged nor in a pull request. */
  isUndelivered(id: string): boolean {
    const run = this.ledger.state.runs.get(id)
    if (!run || run.pull_request || !run.steps.some(({ claim }) => claim)) return false
    const { mergedTip = run.merged?.tip } = this.#status.get(id) ?? {}
    return mergedTip !== run.tip
  }

  show(run: RunBranch, status: Status): void {
    this.#status.set(run.run, { ...this.#status.get(run.run), ...status })
    this.#kernel.views.touch('branches')
  }

  #rows(runs: RunBranch[]): Branch[] {
    const rows = new Map<string, Branch>()
    for (const { run: id, workspace, branch, base, tip, steps, merged, pull_request } of runs) {
      const landed = steps.flatMap(({ claim }) => claim?.id ?? [])
      const { mergedTip = merged?.tip, merge_failure, ...status } = this.#status.get(id) ?? {}
      rows.set(id, {
        id,
        workspace,
        branch,
        base,
        tip,
        landed,
        merged: mergedTip === tip,
        merge_failure: merge_failure?.tip === tip ? merge_failure : undefined,
        behind: 0,
        updating: false,
        merging: false,
        pull_request,
        worktrees: [],
        ...status,
      })
    }
    for (const { id, run, root, branch, saved } of this.ledger.state.worktrees.values()) {
      const folder = workFolder(this.require(run), root)
      const ignored_directory = saved?.has_ignored ? getIgnoredDirectory(root, id) : undefined
      if (branch)
        rows.get(run)?.worktrees.push({ task: id, folder, archived: saved !== undefined, ignored_directory })
    }
    return [...rows.values()]
  }
}

/** Read from git, so that it is right after a merge by hand or a reset. */
async function isMerged(git: Git, { base, tip, steps, merged }: RunBranch): Promise<boolean> {
  if (!steps.some(({ claim }) => claim)) return false
  const baseCommit = await commitOf(git, base)
  if (baseCommit && (await contains(git, baseCommit, tip))) return true
  if (merged?.tip !== tip) return false
  // A claim that was committed in place under another message is not the tip itself.
  return contains(git, merged.into ? `refs/heads/${merged.into}` : 'HEAD', merged.commit ?? tip)
}

async function resolveBase(git: Git, asked: string): Promise<{ base: string; start: string }> {
  const start = await commitOf(git, asked)
  if (asked === 'HEAD') {
    // A repository with no commit yet starts from an empty one, which joins it when the run is merged.
    const first =
      start ?? (await makeBranchCommit(git, { tree: await emptyTree(git), parents: [], message: 'Start' }))
    return { base: (await currentBranch(git)) ?? first, start: first }
  }
  if (start) return { base: asked, start }
  const names = await git.run(['for-each-ref', '--format=%(refname:short)', 'refs/heads', 'refs/remotes'])
  throw new Refusal(
    `The base "${asked}" names no commit in ${git.directory}.${didYouMean(asked, names.split('\n'))}`,
  )
}

function refsOf({ run, branch }: RunBranch): { branch: string; keeper: string } {
  return { branch, keeper: `refs/flock/${run}/tip` }
}

export function runOf(task: string): string {
  return task.slice(0, task.indexOf('/'))
}

/** Where the workspace lies in another checkout of its repository. */
export function workFolder(run: RunBranch, root: string): string {
  return join(root, run.prefix).replace(/\/$/, '')
}

export function inWorkspace({ prefix }: RunBranch, paths: string[]): string[] {
  return prefix ? paths.map((path) => posix.relative(`/${prefix}`, `/${path}`)) : paths
}
