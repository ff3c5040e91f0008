import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Checkout } from '../checkout.ts'
import type { Outcome, Step, TaskKind } from '../steps.ts'
import type { BranchOracle } from './branches.ts'

interface TaskRecord {
  run: string
  kind: TaskKind
  worktree: Checkout
  /** Archive ends an agent, and Undo does not start it again. */
  state: 'working' | 'idle' | 'ended'
}

function hasMarkers(worktree: Checkout): boolean {
  return worktree.tryGit(['grep', '--untracked', '--quiet', '^<<<<<<<'])
}

function hasCommit(worktree: Checkout, commit: string): boolean {
  return worktree.contains('HEAD', commit) || worktree.contains('MERGE_HEAD', commit)
}

/** Whether nothing could be lost by a merge into the task's worktree, and its agent could be told of one. */
function canTakeMerge({ state, worktree }: TaskRecord): boolean {
  return (
    state === 'idle' &&
    (worktree.getOperation() ?? 'merge') === 'merge' &&
    !hasMarkers(worktree) &&
    // The only conflict that has no markers, and the only ignored file that a merge could overwrite.
    !worktree.runGit(['ls-files', '--unmerged', 'library.txt']) &&
    !existsSync(join(worktree.directory, 'local/settings.txt'))
  )
}

/** An Update that does nothing keeps every invariant. So it must also do what it reports, and refuse only with cause. */
export class UpdateOracle {
  readonly #project: Checkout
  readonly #branches: BranchOracle
  readonly #tasks = new Map<string, TaskRecord>()

  constructor(project: Checkout, branches: BranchOracle) {
    this.#project = project
    this.#branches = branches
  }

  recordTask(task: string, record: Omit<TaskRecord, 'state'>): void {
    this.#tasks.set(task, { ...record, state: 'working' })
  }

  verifyStep(step: Step, { status, detail }: Outcome): void {
    if (status === 'done' && (step.type === 'work' || step.type === 'archive')) {
      const task = this.#tasks.get(step.task)!
      if (task.state !== 'ended') task.state = step.type === 'work' ? 'idle' : 'ended'
    }
    if (step.type !== 'update') return
    const tasks = [...this.#tasks.values()].filter(({ run }) => run === step.run)
    if (status === 'refused') {
      const agents = tasks.filter(({ kind }) => kind === 'agent')
      const hasCause = agents.length === 0 || !agents.every(canTakeMerge)
      return assert.ok(hasCause, `Update: it was refused, although ${step.run} has an idle agent`)
    }
    const { base, tip } = this.#branches.getRun(step.run)
    const source = step.from ?? base
    // An agent that has all landed work and unresolved conflicts is told to resolve those first.
    const hasMerge = ({ worktree }: TaskRecord) =>
      worktree.exists && (hasCommit(worktree, source) || (hasCommit(worktree, tip) && hasMarkers(worktree)))
    assert.ok(
      this.#project.contains(tip, source) || (detail === 'sent_to_agent' && tasks.some(hasMerge)),
      `Update: it reported ${detail}, but neither ${step.run} nor any of its worktrees has ${source}`,
    )
  }
}
