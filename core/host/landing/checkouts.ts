import { existsSync } from 'node:fs'
import { mkdir, rename } from 'node:fs/promises'
import type { Claim } from '../../api/claims.ts'
import { Emitter } from '../../api/emitter.ts'
import { listed } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import { didYouMean } from '../../api/suggestion.ts'
import {
  addCheckout,
  isRegistered,
  removeCheckout,
  resetCheckout,
  unregisterCheckout,
} from '../../git/checkout.ts'
import { copyInto } from '../../git/copied.ts'
import { changedPaths } from '../../git/diff.ts'
import { Git } from '../../git/git.ts'
import { listAuthoredIgnored, trackPreparedFiles } from '../../git/ignored-files.ts'
import { commitOf, currentBranch, refPart } from '../../git/repository.ts'
import { isRepository } from '../../git/submodules.ts'
import type { Environment } from '../../panes/environment.ts'
import type { Kernel } from '../kernel.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Baselines } from './baselines.ts'
import { describeFailure, type Chores } from './chores.ts'
import type { Ledger, RunBranch, Saved, Worktree } from './ledger.ts'
import { inWorkspace, runOf, workFolder, type RunBranches } from './run-branches.ts'
import { lastKnown, requireSaveable, restore, save, StillNeeded } from './saved-work.ts'
import type { TaskEnvironments } from './task-environments.ts'
import { Turns } from './turns.ts'
import { keptRef, readWork, type Work } from './work.ts'
import { WorktreeStorage } from './worktree-storage.ts'

export interface TaskOptions {
  run: string
  /** Its name. */
  task: string
  env?: Environment
  /** Ends its setup. */
  signal?: AbortSignal
}

type Plan = Omit<Worktree, 'root' | 'ready' | 'saved'>

/** The checkouts in which tasks and reviewers work. None is freed or reset before a ref holds what was in it. */
export class Checkouts {
  /** A task's id, just before Archive closes its panes. */
  readonly archiving = new Emitter<string>()
  readonly #kernel: Kernel
  readonly #branches: RunBranches
  readonly #ledger: Ledger
  readonly #chores: Chores
  readonly #environments: TaskEnvironments
  readonly #baselines: Baselines
  readonly #claims: Claims
  readonly #storage: WorktreeStorage
  readonly #turns = new Turns()

  constructor(
    kernel: Kernel,
    branches: RunBranches,
    chores: Chores,
    environments: TaskEnvironments,
    baselines: Baselines,
    claims: Claims,
  ) {
    this.#kernel = kernel
    this.#branches = branches
    this.#ledger = branches.ledger
    this.#chores = chores
    this.#environments = environments
    this.#baselines = baselines
    this.#claims = claims
    this.#storage = new WorktreeStorage(kernel.home, (id) => this.#ledger.state.worktrees.get(id)?.root)
  }

  /** Finishes the removals that an earlier host began. */
  resumeRemovals(): void {
    for (const { id, retiring } of this.#ledger.state.worktrees.values()) if (retiring) this.retire(id)
    this.#kernel.background('Deleting removed worktrees', () => this.#storage.emptyTrash())
  }

  /** The folder in which a task works towards a claim. An archived one comes back as it was. */
  async worktree({ run, task, env, signal }: TaskOptions): Promise<string> {
    const id = `${run}/${task}`
    this.#environments.set(id, env)
    return this.#provide(
      { id, run, start: this.#branches.require(run).tip, branch: this.#branchFor(run, task) },
      id,
      signal,
    )
  }

  /** A checkout of all that has landed, for a command that needs that work and makes no claim. */
  async ofRun({ run, task, env, signal }: TaskOptions): Promise<string> {
    const id = `${run}/${task}`
    this.#environments.set(id, env)
    return this.#provide({ id, run, start: this.#branches.require(run).tip }, id, signal)
  }

  /** A reviewer keeps one folder, which follows the claim from version to version. */
  forReview(claim: Claim, reviewer: string): Promise<string> {
    const id = `${claim.run}/${claim.id}@${refPart(reviewer)}`
    const plan = { id, run: claim.run, start: claim.commit, reviews: claim.id }
    return this.#kernel.setbacks.outlast(() => this.#provide(plan, claim.task_id))
  }

  /** What a claim changes, from the top of the repository. */
  claimedFiles({ run, base, digest }: Claim): Promise<string[]> {
    return changedPaths(this.#branches.getPlumbing(this.#branches.require(run)), base, digest)
  }

  /** What a task has changed that has not landed, relative to the workspace. */
  async changedFiles(task: string): Promise<string[]> {
    const root = this.rootOf(task)
    if (!root) return []
    const run = this.#branches.require(runOf(task))
    const { base, tree } = await this.read(task, root)
    return inWorkspace(run, await changedPaths(this.#branches.getPlumbing(run), base, tree))
  }

  /** Frees a task's folder, unless a pane is in it or it holds something that no ref can. */
  async release(task: string): Promise<void> {
    const worktree = this.#ledger.state.worktrees.get(task)
    // Without its repository, it cannot be saved.
    if (!worktree || !existsSync(this.#branches.require(worktree.run).common)) return
    await this.#kernel.setbacks
      .outlast(() => this.free(task))
      .catch((error: unknown) => {
        if (!(error instanceof StillNeeded)) throw error
      })
  }

  /** Releases the worktree of an accepted task. If this host dies first, the next one does. */
  retire(id: string): void {
    const worktree = this.#ledger.state.worktrees.get(id)
    if (!worktree || (worktree.saved && !worktree.retiring)) return
    if (!worktree.retiring) this.#ledger.record({ type: 'worktree.retiring', id })
    this.#kernel.background(`Freeing the worktree of ${id}`, async () => {
      await this.release(id)
      // One that is saved and still retiring has files left, which the next try removes.
      if (!worktree.saved) this.#endRetiring(id)
    })
  }

  /** The top of the checkout in which a task works, whoever made it, if that is there now. */
  rootOf(task: string): string | undefined {
    const { worktrees, claimants } = this.#ledger.state
    const root = (worktrees.get(task) ?? claimants.get(task))?.root
    return root && !worktrees.get(task)?.saved && isRepository(root) ? root : undefined
  }

  /** Whether a checkout is still a task's: one that Flock made, or a linked worktree on the branch of its claim. */
  async holdsTask(task: string): Promise<boolean> {
    const { worktrees, claimants } = this.#ledger.state
    const root = this.rootOf(task)
    if (!root || worktrees.has(task)) return root !== undefined
    return isRegistered(root) && (await currentBranch(new Git(root))) === claimants.get(task)?.claimed.branch
  }

  /** Someone other than Flock has removed the checkout that it made for a task. */
  wasDeleted(task: string): boolean {
    const worktree = this.#ledger.state.worktrees.get(task)
    return worktree !== undefined && !worktree.saved && !isRepository(worktree.root)
  }

  async read(task: string, root: string): Promise<Work> {
    const run = this.#branches.require(runOf(task))
    const git = this.#branches.getGit(run).at(root)
    const { landed } = this.#ledger.state.claimants.get(task) ?? {}
    const withheld = await this.#listWithheldCommits(git, run, task)
    return readWork(git, run, { landed, baseline: this.#baselines.get(task), withheld })
  }

  /** A worktree's commits that hold work which no one approved: Flock's own, and those of a rejected claim. */
  async #listWithheldCommits(git: Git, run: RunBranch, task: string): Promise<string[]> {
    const worktree = this.#ledger.state.worktrees.get(task)
    if (!worktree) return []
    const rejected = this.#claims
      .allOfTask(task)
      .filter(({ state, withdrawn }) => state === 'rejected' && !withdrawn)
    // The task may have merged a branch of the developer's, or switched to one.
    const published = [`--exclude=${worktree.branch}`, '--branches']
    const commits = rejected.map(({ commit }) => commit)
    const output =
      commits.length > 0 && (await git.ask(['rev-list', ...commits, '--not', run.tip, ...published, '--']))
    return [...(worktree.provisional ?? []), ...(output ? output.split('\n') : [])]
  }

  /** Whatever changes a task's checkout, or claims it, goes through here. */
  exclusively<T>(task: string, work: () => Promise<T>): Promise<T> {
    return this.#turns.take(task, work)
  }

  /** Saves a checkout to a ref, which it returns, moves its task's ignored files aside, and removes its directory. */
  free(id: string): Promise<string> {
    return this.exclusively(id, async () => {
      const worktree = this.require(id)
      const run = this.#branches.require(worktree.run)
      // A crash between saving and removing leaves the directory, which someone may have used since.
      const isLeftBehind = worktree.retiring && isRepository(worktree.root)
      const { commit } = (!isLeftBehind && worktree.saved) || (await this.#saveAndDiscard(run, worktree))
      if (!existsSync(worktree.root)) await unregisterCheckout(this.#branches.getPlumbing(run), worktree.root)
      this.#endRetiring(id)
      await this.#storage.emptyTrash()
      return keptRef(run, 'saved', commit)
    })
  }

  async #saveAndDiscard(run: RunBranch, worktree: Worktree): Promise<Saved> {
    const { id, root } = worktree
    const repository = this.#branches.getGit(run)
    // The journal may keep this waiting for hours, in which someone can use the directory.
    for (;;) {
      const [pane] = this.#chores.liveIn(root)
      if (pane) throw new StillNeeded(`The pane ${pane.name} is still running in ${root}.`)
      await requireSaveable(repository, worktree)
      const exists = existsSync(root)
      const ignored = exists ? await this.#listIgnored(run, worktree) : []
      const saved = {
        ...(await (exists ? save(repository, run, worktree) : this.#lastKnown(run, worktree))),
        has_ignored: ignored.length > 0 || this.#storage.hasIgnored(id),
      }
      if (!worktree.retiring) this.#ledger.record({ type: 'worktree.retiring', id })
      if ((await this.#putAway(id, saved)) === 'late') continue
      await this.#storage.storeIgnored(id, ignored)
      if (exists) await this.#storage.moveToTrash(id)
      return saved
    }
  }

  /** A reviewer's files are no one's work. */
  async #listIgnored(run: RunBranch, { root, reviews }: Worktree): Promise<string[]> {
    return reviews ? [] : listAuthoredIgnored(this.#branches.getGit(run).at(root), run.cache)
  }

  #endRetiring(id: string): void {
    if (this.require(id).retiring) this.#ledger.record({ type: 'worktree.retired', id })
  }

  /** The id of the task that the developer means by its id, its name, or a run with one worktree. */
  taskNamed(typed: string): string {
    if (typed.includes('/')) return typed
    const { worktrees, claimants } = this.#ledger.state
    const tasks = new Set([
      ...claimants.keys(),
      ...[...worktrees.values()].flatMap(({ id, branch }) => (branch ? id : [])),
    ])
    const matches = [...tasks].filter((id) => id.split('/').includes(typed))
    if (matches.length > 1)
      throw new Refusal(`"${typed}" could be ${listed(matches, 5)}. Give it as RUN/NAME.`)
    if (matches[0]) return matches[0]
    const names = [...tasks].flatMap((id) => id.split('/'))
    throw new Refusal(`Flock has made no worktree for "${typed}".${didYouMean(typed, names)}`)
  }

  require(id: string): Worktree {
    const worktree = this.#ledger.state.worktrees.get(id)
    if (!worktree) throw new Refusal(`Flock has made no worktree for "${id}".`)
    return worktree
  }

  #lastKnown(run: RunBranch, worktree: Worktree): Promise<Saved> {
    return lastKnown(
      this.#branches.getGit(run),
      run,
      worktree,
      this.#ledger.state.claimants.get(worktree.id)?.claimed,
    )
  }

  /** Resolves once the journal on disk says that a checkout is saved. */
  async #putAway(id: string, saved: Saved): Promise<'at once' | 'late'> {
    const { backlog } = this.#kernel
    this.#ledger.record({ type: 'worktree.saved', id, saved })
    if (!backlog.stall) return 'at once'
    await backlog.drained()
    return 'late'
  }

  #branchFor(run: string, task: string): string {
    // Not under `flock/RUN/`, which cannot exist beside `flock/RUN`.
    const { branch } = this.#branches.require(run)
    return branch.endsWith(run) ? `${branch}--${task}` : `${branch}--${run}-${task}`
  }

  #provide(plan: Plan, envOf: string, signal?: AbortSignal): Promise<string> {
    return this.exclusively(plan.id, async () => {
      const run = this.#branches.require(plan.run)
      const repository = this.#branches.getGit(run)
      const root = this.#storage.getRoot(plan.id)
      const known = this.#ledger.state.worktrees.get(plan.id)
      // Written off first, so that no one takes a checkout that is half made for the one that was there.
      if (known && this.wasDeleted(plan.id)) await this.#putAway(plan.id, await this.#lastKnown(run, known))
      const present = known && !known.saved
      const outdated = !plan.branch && known?.start !== plan.start
      if (!present) {
        // Or the next host would take a checkout that is half made for one that is yet to be saved.
        if (known) this.#endRetiring(plan.id)
        await this.#make(run, root, plan, known)
        const start = plan.branch && known ? known.start : plan.start
        this.#ledger.record({ type: 'worktree.made', worktree: { ...plan, root, start } })
      } else if (outdated && (plan.reviews || this.#chores.liveIn(root).length === 0)) {
        await save(repository, run, known)
        await this.#storage.storeIgnored(plan.id, await this.#listIgnored(run, known))
        await resetCheckout(repository, root, plan.start, run.cache)
        this.#ledger.record({ type: 'worktree.made', worktree: { ...plan, root } })
      }
      if (!this.require(plan.id).ready) await this.#prepare(run, this.require(plan.id), envOf, signal)
      // After the setup, so that the task's own version of a file replaces a prepared one.
      await this.#storage.restoreIgnored(plan.id)
      return workFolder(run, root)
    })
  }

  async #make(run: RunBranch, root: string, { start, branch }: Plan, known?: Worktree): Promise<void> {
    // A crash left the folder behind after it was saved, or it was deleted, and someone may have used it since.
    if (known && existsSync(root)) await rename(root, `${root}.${this.#kernel.clock.now()}`)
    const repository = this.#branches.getGit(run)
    try {
      if (branch && known?.saved) return await restore(repository, root, known.saved)
      const existing = branch && (await commitOf(repository, `refs/heads/${branch}`))
      await addCheckout(repository, root, existing || start, branch)
    } catch (error) {
      await removeCheckout(repository, root)
      throw error
    }
  }

  async #prepare(run: RunBranch, { id, root }: Worktree, envOf: string, signal?: AbortSignal): Promise<void> {
    await this.#chores.clear(root)
    await mkdir(workFolder(run, root), { recursive: true })
    const git = this.#branches.getGit(run).at(root)
    await trackPreparedFiles(git, async () => {
      await copyInto(git, run.copied)
      if (!run.setup) return
      const variables = await this.#environments.get(envOf)
      const outcome = await this.#chores.run({
        purpose: 'setup',
        command: run.setup,
        run,
        root,
        subject: id,
        signal,
        ...variables,
      })
      if (!outcome.passed) throw new Refusal(describeFailure(`The setup \`${run.setup}\``, outcome))
    })
    this.#ledger.record({ type: 'worktree.prepared', id })
  }
}
