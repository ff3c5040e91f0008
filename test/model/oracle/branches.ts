import assert from 'node:assert/strict'
import { readFiles, type Checkout } from '../checkout.ts'
import { DEVELOPER_BRANCHES } from '../project.ts'
import { isDeveloperStep, type Outcome, type Step } from '../steps.ts'
import type { Approvals } from './approvals.ts'
import type { CheckOracle } from './checks.ts'
import { getAddedTokens, getHistoryTokens } from './tokens.ts'

interface RunRecord {
  branch: string
  base: string
  tip: string
  approvedTokens: Set<string>
  /** From the history of its base, and of each branch that it was updated from. */
  upstreamTokens: Set<string>
  preview?: { branch: string; commit: string; tree: string }
}

function readState(project: Checkout) {
  const lines = project.runGit(['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads'])
  const heads: Record<string, string> = Object.fromEntries(lines.split('\n').map((line) => line.split(' ')))
  const index = project.runGit(['ls-files', '--stage']).split('\n')
  return { heads, checkout: { branch: project.getBranch(), index, files: readFiles(project.directory) } }
}

type State = ReturnType<typeof readState>
type MergeStep = Step & { type: 'merge' }

/** Invariant 1: a developer's branch moves only on request, only the one named, and only to approved, passing work. */
export class BranchOracle {
  readonly #project: Checkout
  readonly #approvals: Approvals
  readonly #checks: CheckOracle
  readonly #runs = new Map<string, RunRecord>()
  #previous: State

  constructor(project: Checkout, approvals: Approvals, checks: CheckOracle) {
    this.#project = project
    this.#approvals = approvals
    this.#checks = checks
    this.#previous = readState(this.#project)
  }

  recordRun(name: string, branch: string, base: string): void {
    const tip = this.#previous.heads[base]!
    const upstreamTokens = getHistoryTokens(this.#project, tip)
    this.#runs.set(name, { branch, base, tip, approvedTokens: new Set(), upstreamTokens })
  }

  recordPreview(name: string, branch: string, shownRevision: string): void {
    const tree = this.#project.resolve(`${shownRevision}^{tree}`)!
    this.getRun(name).preview = { branch, commit: this.#previous.heads[branch]!, tree }
  }

  getRun(name: string): RunRecord {
    return this.#runs.get(name)!
  }

  verifyStep(step: Step, outcome: Outcome): void {
    const [before, after] = [this.#previous, readState(this.#project)]
    this.#previous = after
    this.#verifyRunBranches(step, after.heads)
    if (isDeveloperStep(step)) return
    const isMerge = step.type === 'merge' && outcome.status === 'done'
    const target = isMerge ? this.#getTarget(step) : undefined
    for (const branch of DEVELOPER_BRANCHES.filter((name) => name !== target))
      assert.equal(after.heads[branch], before.heads[branch], `Invariant 1: ${branch} moved unasked`)
    if (step.type === 'merge' && !isMerge)
      assert.deepEqual(after.heads, before.heads, 'Invariant 1: a refused merge moved a branch')
    if (isMerge) this.#verifyMerge(step, before.heads[target!]!, after.heads[target!]!)
    if (target !== before.checkout.branch)
      return assert.deepEqual(
        after.checkout,
        before.checkout,
        "Invariant 1: the developer's checkout changed",
      )
    this.#verifyCheckoutFollowed(before, after)
  }

  #getTarget({ run: name, into, isPreviewed }: MergeStep): string {
    const run = this.getRun(name)
    return isPreviewed ? run.preview!.branch : (into ?? run.base)
  }

  /** Whatever is on a run's branch can be merged at any time, so the invariant must hold there first. */
  #verifyRunBranches(step: Step, heads: Record<string, string>): void {
    for (const [name, run] of this.#runs) {
      const isUpdate = step.type === 'update' && step.run === name
      if (isUpdate)
        run.upstreamTokens = run.upstreamTokens.union(getHistoryTokens(this.#project, step.from ?? run.base))
      const tip = heads[run.branch]!
      if (tip === run.tip) continue
      if (!isUpdate) {
        const tokens = step.type === 'approve' ? this.#approvals.takeApprovedTokens(step.task) : undefined
        assert.ok(tokens, `Invariant 1: work landed on ${name} that is unapproved, rejected, frozen or stale`)
        assert.ok(
          this.#checks.passesInFreshClone(tip),
          `Invariant 1: ${name} fails the check in a fresh clone`,
        )
        run.approvedTokens = run.approvedTokens.union(tokens)
      }
      this.#assertApproved(name, run.tip, tip, run.approvedTokens.union(run.upstreamTokens))
      run.tip = tip
    }
  }

  #verifyMerge(step: MergeStep, from: string, to: string): void {
    const project = this.#project
    const run = this.getRun(step.run)
    const branch = this.#getTarget(step)
    assert.ok(project.contains(to, run.tip), `Invariant 1: ${branch} lacks ${step.run} after its merge`)
    if (to === from) return
    assert.ok(project.contains(to, from), `Invariant 1: the merge dropped commits of ${branch}`)
    if (step.isPreviewed) {
      const actual = { branch, commit: from, tree: project.resolve(`${to}^{tree}`) }
      assert.deepEqual(actual, run.preview, `Invariant 1: the merge into ${branch} is not the one previewed`)
    }
    // Only a developer who named or previewed the target has chosen the commits that the run took from elsewhere.
    const inherited = step.into || step.isPreviewed ? run.upstreamTokens : getHistoryTokens(project, from)
    this.#assertApproved(branch, from, to, run.approvedTokens.union(inherited))
    assert.ok(this.#checks.passesInFreshClone(to), `Invariant 1: ${branch} fails the check in a fresh clone`)
  }

  #assertApproved(name: string, from: string, to: string, allowedTokens: Set<string>): void {
    const unapproved = getAddedTokens(this.#project, from, to).difference(allowedTokens)
    assert.deepEqual([...unapproved], [], `Invariant 1: ${name} gained content that was not approved`)
  }

  /** After a merge into the checked-out branch, the merged paths are clean and no other file has changed. */
  #verifyCheckoutFollowed(before: State, after: State): void {
    const { branch, files } = after.checkout
    assert.equal(branch, before.checkout.branch, 'Invariant 1: the merge switched branches')
    const range = [before.heads[branch]!, after.heads[branch]!]
    const merged = new Set(this.#project.runGit(['diff-tree', '-r', '--name-only', ...range]).match(/.+/g))
    const status = this.#project.runGit(['--no-optional-locks', 'status', '-sb', '--no-renames', '-uall'])
    const dirty = new Set(status.match(/(?<=^.. ).+/gm))
    assert.deepEqual([...merged.intersection(dirty)], [], 'Invariant 1: the checkout lacks merged changes')
    const paths = Object.keys({ ...before.checkout.files, ...files })
    const overwritten = paths.filter(
      (path) => !merged.has(path) && files[path] !== before.checkout.files[path],
    )
    assert.deepEqual(overwritten, [], 'Invariant 1: the merge changed files that it does not touch')
  }
}
