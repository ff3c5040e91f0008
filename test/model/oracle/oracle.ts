// The oracle imports no code of Flock's. It keeps its own record, and reads git and the disk itself.
import type { Claim } from '../../../core/api/claims.ts'
import type { Checkout, Files } from '../checkout.ts'
import { isDeveloperStep, type Outcome, type Step, type TaskKind } from '../steps.ts'
import { Approvals } from './approvals.ts'
import { BranchOracle } from './branches.ts'
import { CheckOracle } from './checks.ts'
import { FileOracle } from './files.ts'
import { UpdateOracle } from './updates.ts'

export class Oracle {
  readonly approvals: Approvals
  readonly branches: BranchOracle
  readonly checks: CheckOracle
  readonly files: FileOracle
  readonly #updates: UpdateOracle

  constructor(project: Checkout) {
    this.files = new FileOracle(project)
    this.checks = new CheckOracle(project)
    this.approvals = new Approvals(project, (task) => this.files.getTaskFiles(task))
    this.branches = new BranchOracle(project, this.approvals, this.checks)
    this.#updates = new UpdateOracle(project, this.branches)
  }

  recordTask(task: string, run: string, kind: TaskKind, worktree: Checkout): void {
    this.files.recordWorktree(task, worktree)
    this.#updates.recordTask(task, { run, kind, worktree })
  }

  recordTaskEdit(task: string): void {
    this.approvals.recordTaskEdit(task)
    this.files.recordOwnChanges()
  }

  recordHandEdit(task: string, changes: Partial<Files>): void {
    this.approvals.recordHandEdit(task, changes)
    this.files.recordOwnChanges()
  }

  /** `claims` are Flock's statements, which are compared with the facts. */
  verifyStep(step: Step, outcome: Outcome, claims: Claim[]): void {
    this.branches.verifyStep(step, outcome)
    this.checks.verifyClaims(claims)
    if (isDeveloperStep(step)) this.files.recordOwnChanges()
    else this.files.verifyStep(step, outcome)
    this.#updates.verifyStep(step, outcome)
  }
}
