import { watch, type FSWatcher } from 'node:fs'
import { posix } from 'node:path'
import { isSettled, type Claim } from '../../api/claims.ts'
import { Emitter } from '../../api/emitter.ts'
import { inFlight, type EngineState } from '../../engine/engine-state.ts'
import { editedSubmodules, isRegistered } from '../../git/checkout.ts'
import { toFilePath } from '../../git/paths.ts'
import { OPERATOR } from '../caller.ts'
import type { Kernel } from '../kernel.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Checkouts } from './checkouts.ts'
import type { Proposals } from './proposals.ts'
import { runOf, type RunBranches } from './run-branches.ts'

const DEBOUNCE_MS = 2000
/** Each version is reviewed again, which costs tokens. */
const REVIEWED_DEBOUNCE_MS = 30_000
/** Watches are a limited resource of the user's. An edit elsewhere is found when the claim is about to land. */
const MAX_WATCHED_DIRECTORIES = 256

interface Dependencies {
  branches: RunBranches
  checkouts: Checkouts
  claims: Claims
  proposals: Proposals
  engineState: EngineState
}

interface Watch {
  /** The claim's version and its worktree's path. */
  key: string
  watchers: FSWatcher[]
  cancelTimer?: () => void
}

/** Gives an open claim a new version when its worktree is edited while its task is not at work. */
export class HandEdits {
  /** The claim, with its new version. */
  readonly revised = new Emitter<Claim>()
  readonly #kernel: Kernel
  readonly #dependencies: Dependencies
  /** By task. */
  readonly #watches = new Map<string, Watch>()

  constructor(kernel: Kernel, dependencies: Dependencies) {
    this.#kernel = kernel
    this.#dependencies = dependencies
    const { claims, branches } = dependencies
    claims.changed.on(({ task_id }) => this.#updateWatch(task_id))
    branches.ledger.on((event) => {
      if (event.type === 'worktree.saved' || event.type === 'worktree.prepared') this.#updateWatch(event.id)
      if (event.type !== 'branch.relocated') return
      // A watch that began while the repository was missing has no directories.
      for (const task of this.#watches
        .keys()
        .filter((id) => runOf(id) === event.run)
        .toArray()) {
        this.#stopWatch(task)
        this.#updateWatch(task)
      }
    })
    for (const claim of claims.current()) if (!isSettled(claim)) this.#updateWatch(claim.task_id)
    kernel.onClose(() => this.#watches.keys().forEach((task) => this.#stopWatch(task)))
  }

  /** Resolves once the task's open claim, if it has one, holds all that its worktree holds. */
  async claimEdits(task: string): Promise<void> {
    const { branches, checkouts, proposals } = this.#dependencies
    const { claim, root } = this.#findIdleClaim(task) ?? {}
    if (!claim || !root) return
    const isEdited = (tree: string) =>
      this.#findIdleClaim(task)?.claim.version === claim.version &&
      tree !== claim.digest &&
      tree !== branches.ledger.state.worktrees.get(task)?.merged_tree
    const hasEdits = await checkouts.exclusively(task, async () => {
      if (!(await checkouts.holdsTask(task))) return false
      // An edit inside a submodule changes no tree. The proposal refuses it, with the cause.
      const git = branches.getGit(branches.require(claim.run)).at(root)
      return (
        isEdited((await checkouts.read(task, root)).tree) || (await editedSubmodules(git, 'no')).length > 0
      )
    })
    if (!hasEdits) return
    const revised = await proposals.propose({
      run: claim.run,
      task: claim.task,
      folder: root,
      author: OPERATOR,
      summary: claim.summary,
      on_behalf: claim.on_behalf,
      allow_empty: true,
      // No one has said that the edit is finished, so it does not land by itself.
      gate: (digest) => (isEdited(digest) ? { ...claim.gate, approve: 'manual' } : undefined),
    })
    if (revised) this.revised.emit(revised)
  }

  /** The developer goes on working in their main checkout, so an edit there is no part of its claim. */
  #findOpenClaim(task: string): { claim: Claim; root: string } | undefined {
    const { branches, checkouts, claims } = this.#dependencies
    const claim = claims.ofTask(task)
    if (!claim || isSettled(claim) || claim.revising) return undefined
    const root = checkouts.rootOf(task)
    return root && (branches.ledger.state.worktrees.has(task) || isRegistered(root))
      ? { claim, root }
      : undefined
  }

  /** An attempt that is due or in flight claims the worktree itself. */
  #findIdleClaim(task: string): { claim: Claim; root: string } | undefined {
    const state = this.#dependencies.engineState.tasks.get(task)
    return !state || state.state === 'pending' || inFlight(state) ? undefined : this.#findOpenClaim(task)
  }

  #updateWatch(task: string): void {
    const open = this.#findOpenClaim(task)
    const key = open && `${open.claim.id} ${open.claim.version} ${open.root}`
    if (key === this.#watches.get(task)?.key) return
    this.#stopWatch(task)
    if (!open || !key) return
    const current: Watch = { key, watchers: [] }
    this.#watches.set(task, current)
    const debounceMs = open.claim.gate.review.length > 0 ? REVIEWED_DEBOUNCE_MS : DEBOUNCE_MS
    const onChange = () => {
      current.cancelTimer?.()
      current.cancelTimer = this.#kernel.clock.after(debounceMs, () =>
        this.#kernel.background(`Claiming the edits in ${task}`, () => this.claimEdits(task)),
      )
    }
    this.#kernel.background(`Watching the worktree of ${task}`, async () => {
      const directories = await this.#listDirectories(open.claim)
      if (this.#watches.get(task) !== current) return
      for (const directory of directories) {
        try {
          const watcher = watch(toFilePath(open.root, directory), { persistent: false }, onChange)
          current.watchers.push(watcher.on('error', onChange))
        } catch {
          // The directory is gone, or the system has no watch left.
        }
      }
    })
  }

  /** Those of the claim's own files first. */
  async #listDirectories(claim: Claim): Promise<string[]> {
    const { branches, checkouts } = this.#dependencies
    const git = branches.getPlumbing(branches.require(claim.run))
    const claimed = (await checkouts.claimedFiles(claim)).map(posix.dirname)
    const all = await git.fields(['ls-tree', '-r', '-d', '-z', '--name-only', claim.digest])
    return [...new Set(['.', ...claimed, ...all])].slice(0, MAX_WATCHED_DIRECTORIES)
  }

  #stopWatch(task: string): void {
    const current = this.#watches.get(task)
    current?.cancelTimer?.()
    for (const watcher of current?.watchers ?? []) watcher.close()
    this.#watches.delete(task)
  }
}
