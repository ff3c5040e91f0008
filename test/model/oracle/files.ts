import assert from 'node:assert/strict'
import { join } from 'node:path'
import { readFiles, type Checkout, type Files } from '../checkout.ts'
import type { Outcome, Step } from '../steps.ts'
import { formatToken, getFileTokens, getHistoryTokens } from './tokens.ts'

/** Invariant 4: nothing that cannot be made again is deleted unasked. */
export class FileOracle {
  readonly #project: Checkout
  /** By task: its worktree, and the files that it held when it last existed. */
  readonly #worktrees = new Map<string, { checkout: Checkout; files: Files }>()
  #expectedTokens = new Set<string>()
  #tokenCount = 0

  constructor(project: Checkout) {
    this.#project = project
  }

  createToken(): string {
    const token = formatToken(++this.#tokenCount)
    this.#expectedTokens.add(token)
    return token
  }

  recordWorktree(task: string, checkout: Checkout): void {
    this.#worktrees.set(task, { checkout, files: readFiles(checkout.directory) })
  }

  getTaskFiles(task: string): Files {
    return this.#worktrees.get(task)!.files
  }

  /** Called after the developer or a task has acted and before Flock does: what is gone by then, they destroyed. */
  recordOwnChanges(): void {
    this.#readWorktrees()
    this.#expectedTokens = this.#expectedTokens.difference(this.#findLostTokens())
  }

  verifyStep(step: Step, outcome: Outcome): void {
    if (step.type === 'undoArchive' && outcome.status !== 'skipped') {
      const { checkout, files } = this.#worktrees.get(step.task)!
      assert.deepEqual(readFiles(checkout.directory), files, `Invariant 4: Undo did not restore ${step.task}`)
    }
    this.#readWorktrees()
    assert.deepEqual([...this.#findLostTokens()], [], 'Invariant 4: content is neither on disk nor in a ref')
  }

  #readWorktrees(): void {
    for (const [task, { checkout }] of this.#worktrees)
      if (checkout.exists) this.recordWorktree(task, checkout)
  }

  /** Reflogs, the trash and the checkouts of checks do not count, since all are temporary. */
  #findLostTokens(): Set<string> {
    const { directory, env } = this.#project
    const locations = [
      readFiles(directory),
      readFiles(join(env.FLOCK_HOME!, 'worktrees', '.ignored')),
      ...this.#worktrees.values().flatMap(({ checkout, files }) => (checkout.exists ? [files] : [])),
    ]
    return locations
      .map(getFileTokens)
      .reduce((lost, found) => lost.difference(found), this.#expectedTokens)
      .difference(getHistoryTokens(this.#project, '--glob=refs/*'))
  }
}
