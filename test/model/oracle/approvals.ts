import type { Checkout, Files } from '../checkout.ts'
import { getAddedTokens } from './tokens.ts'

/** The diff that the developer was shown leads from `base` to `digest`. */
export interface ShownClaim {
  id: string
  base: string
  digest: string
}

/** The oracle's own record of which approvals are valid. */
export class Approvals {
  readonly #repository: Checkout
  readonly #getTaskFiles: (task: string) => Files
  readonly #frozenClaims = new Set<string>()
  readonly #rejectedClaims = new Set<string>()
  /** By task: the content that the developer wrote by hand, or undefined for a deletion. */
  readonly #handEdits = new Map<string, Partial<Files>>()
  /** By task: the tokens of a valid approval that has yet to land. */
  readonly #pending = new Map<string, Set<string>>()

  constructor(repository: Checkout, getTaskFiles: (task: string) => Files) {
    this.#repository = repository
    this.#getTaskFiles = getTaskFiles
  }

  recordApproval(task: string, { id, base, digest }: ShownClaim): void {
    if (this.#frozenClaims.has(id) || this.#rejectedClaims.has(id) || this.#isStale(task, digest)) return
    this.#pending.set(task, getAddedTokens(this.#repository, base, digest))
  }

  recordDecision(task: string, claim: string, decision: 'freeze' | 'unfreeze' | 'reject'): void {
    if (decision === 'unfreeze') return void this.#frozenClaims.delete(claim)
    ;(decision === 'freeze' ? this.#frozenClaims : this.#rejectedClaims).add(claim)
    this.#pending.delete(task)
  }

  recordTaskEdit(task: string): void {
    this.#pending.delete(task)
    this.#handEdits.delete(task)
  }

  recordHandEdit(task: string, changes: Partial<Files>): void {
    if (Object.keys(changes).length === 0) return
    this.#pending.delete(task)
    this.#handEdits.set(task, { ...this.#handEdits.get(task), ...changes })
  }

  /** Each approval lands once. Undefined where `task` has no valid one. */
  takeApprovedTokens(task: string): Set<string> | undefined {
    const tokens = this.#pending.get(task)
    this.#pending.delete(task)
    return tokens
  }

  /** Whether `digest` lacks a hand edit that the worktree still has. */
  #isStale(task: string, digest: string): boolean {
    const files = this.#getTaskFiles(task)
    return Object.entries(this.#handEdits.get(task) ?? {}).some(([path, content]) => {
      const blob = this.#repository.resolve(`${digest}:${path}`)
      const claimed = blob && `${this.#repository.runGit(['cat-file', 'blob', blob])}\n`
      return files[path] === content && claimed !== content
    })
  }
}
