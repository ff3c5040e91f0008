import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { applyMove, type DirectoryMove } from '../../api/moved-path.ts'
import type { Projection } from '../../api/reducer.ts'
import type { EngineEvent, EngineState } from '../../engine/engine-state.ts'
import { isRegistered, repairCheckout } from '../../git/checkout.ts'
import { getStats, removePath } from '../../git/file-system.ts'
import { Git } from '../../git/git.ts'
import { commitOf, getMainCheckout, locate, type Place } from '../../git/repository.ts'
import { isRepository } from '../../git/submodules.ts'
import { resolveWorktreesDirectory } from '../../store/checkout-directories.ts'
import type { Kernel } from '../kernel.ts'
import type { Workspaces } from '../workspaces.ts'
import type { Checkouts } from './checkouts.ts'
import type { RunBranch, Worktree } from './ledger.ts'
import type { RunBranches } from './run-branches.ts'

interface Dependencies {
  branches: RunBranches
  checkouts: Checkouts
  workspaces: Workspaces
  engineJournal: Projection<EngineState, EngineEvent>
}

/** Follows the data directory and repositories when they move, and connects their worktrees again. */
export class Relocations {
  readonly #kernel: Kernel
  readonly #dependencies: Dependencies
  readonly #failedSearches = new Set<string>()
  /** The searches and repairs so far, which run one at a time. */
  #queue: Promise<unknown>

  constructor(kernel: Kernel, dependencies: Dependencies) {
    this.#kernel = kernel
    this.#dependencies = dependencies
    this.#followDataDirectory()
    this.#queue = this.#repairWorktrees()
    dependencies.workspaces.opened.on((directory) => void this.#enqueueSearch(directory))
    kernel.router.serve({ 'repository.locate': ({ directory }) => this.#enqueueSearch(directory) })
  }

  /** The old path may hold a copy of the data directory, whose worktrees are not this host's to change. */
  #followDataDirectory(): void {
    const { worktrees } = this.#dependencies.branches.ledger.state
    const previousDirectories = new Set([...worktrees.values()].map(({ root }) => dirname(dirname(root))))
    for (const from of previousDirectories) {
      const move = { from, to: resolveWorktreesDirectory(this.#kernel.home, from) }
      if (move.to === from) continue
      this.#dependencies.engineJournal.record({ type: 'directory.moved', move })
      this.#dependencies.branches.ledger.record({ type: 'worktrees.moved', move })
    }
  }

  #enqueueSearch(directory: string): Promise<void> {
    const search = this.#queue.then(() => this.#search(directory))
    this.#queue = search.catch((error: unknown) => console.error(`Searching ${directory} failed:`, error))
    return search
  }

  /** A repository is a run's if it has the ref that Flock keeps for that run. */
  async #search(directory: string): Promise<void> {
    const { runs } = this.#dependencies.branches.ledger.state
    const lostRuns = [...Map.groupBy(runs.values(), ({ common }) => common)].flatMap(([common, group]) =>
      existsSync(common) ? [] : group,
    )
    if (lostRuns.length === 0) return
    // A deleted repository stays lost, and must not cost every later command a search.
    const key = `${directory} ${getStats(directory)?.ino} ${lostRuns.length}`
    if (this.#failedSearches.has(key)) return
    const found = await locate(directory).catch(() => undefined)
    if (!found) return
    const refs = await new Git(found.root).run(['for-each-ref', '--format=%(refname)', 'refs/flock/*/tip'])
    const refNames = new Set(refs.split('\n'))
    const movedRuns = lostRuns.filter(({ run }) => refNames.has(`refs/flock/${run}/tip`))
    if (movedRuns.length === 0) return void this.#failedSearches.add(key)
    const obsoleteDirectories = new Set(movedRuns.map((run) => this.#dependencies.branches.scratch(run, '')))
    for (const run of movedRuns) this.#recordMove(run, found)
    await this.#repairWorktrees()
    for (const obsolete of obsoleteDirectories) await removePath(obsolete)
  }

  #recordMove(run: RunBranch, { root: foundRoot, common }: Place): void {
    // The git directory of a submodule, for one, is not inside its checkout.
    const isSeparate = getMainCheckout(common) !== foundRoot && !isRegistered(foundRoot)
    const move: DirectoryMove = isSeparate
      ? { from: run.root, to: foundRoot }
      : { from: getMainCheckout(run.common), to: getMainCheckout(common) }
    const moved = applyMove(run.root, move)
    // A linked worktree that the run began in points at the old path until the developer repairs it.
    const root = isRegistered(moved) ? moved : move.to
    const { engineJournal, branches } = this.#dependencies
    if (engineJournal.state.runs.has(run.run))
      engineJournal.record({ type: 'directory.moved', move, run: run.run })
    branches.ledger.record({ type: 'branch.relocated', run: run.run, root, common, move })
  }

  #repairWorktrees(): Promise<unknown> {
    const { branches, checkouts } = this.#dependencies
    const disconnected = [...branches.ledger.state.worktrees.values()].filter(
      ({ root, saved, retiring, run }) =>
        (!saved || retiring) &&
        isRepository(root) &&
        !isRegistered(root) &&
        existsSync(branches.require(run).common),
    )
    return Promise.all(
      disconnected.map((worktree) =>
        checkouts
          .exclusively(worktree.id, () => this.#repair(worktree))
          .catch((error: unknown) => console.error(`Repairing ${worktree.root} failed:`, error)),
      ),
    )
  }

  async #repair({ run, root, branch, start }: Worktree): Promise<void> {
    const { branches } = this.#dependencies
    const repository = branches.getPlumbing(branches.require(run))
    const head = branch && (await commitOf(repository, `refs/heads/${branch}`))
    await repairCheckout(repository, root, head || start, branch)
  }
}
