import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { devNull } from 'node:os'
import { join } from 'node:path'
import type { Claim } from '../../../core/api/claims.ts'
import { Checkout } from '../checkout.ts'
import { CHECK_COMMAND } from '../project.ts'

/** Invariant 2: a check gives the verdict that a fresh clone would give. */
export class CheckOracle {
  readonly #project: Checkout
  /** By tree. */
  readonly #verdicts = new Map<string, boolean>()
  readonly #unmarkedTrees = new Set<string>()

  constructor(project: Checkout) {
    this.#project = project
  }

  /** How many distinct trees have been cloned, by verdict. */
  countVerdicts(): { passed: number; failed: number } {
    const passed = [...this.#verdicts.values()].filter(Boolean).length
    return { passed, failed: this.#verdicts.size - passed }
  }

  passesInFreshClone(commit: string): boolean {
    return this.#getVerdict(this.#project.resolve(`${commit}^{tree}`)!)
  }

  verifyClaims(claims: Claim[]): void {
    // The check's own log also has the executions for a merge or an update, which no claim shows.
    const log = readFileSync(this.#project.env.CHECK_LOG!, 'utf8')
    for (const [, tree, code] of log.matchAll(/^(\w+) (\d)$/gm)) this.#verifyVerdict(tree!, code === '0')
    for (const { id, state, digest, checks } of claims) {
      for (const check of checks) {
        if (check.state !== 'running') this.#verifyVerdict(check.tree!, check.state === 'passed')
      }
      if (state !== 'ready' || this.#unmarkedTrees.has(digest)) continue
      assert.ok(this.#getVerdict(digest), `Invariant 2: ${id} is ready, and fails in a fresh clone`)
      const marked = this.#project.runGit(['grep', '-l', '^<<<<<<<', digest], [0, 1])
      assert.ok(!marked, `Conflict markers: ${id} is ready, and has them in ${marked}`)
      this.#unmarkedTrees.add(digest)
    }
  }

  #verifyVerdict(tree: string, isPassed: boolean): void {
    const message = `Invariant 2: the check ${isPassed ? 'passed' : 'failed'} on ${tree}, unlike in a fresh clone`
    assert.equal(isPassed, this.#getVerdict(tree), message)
  }

  #getVerdict(tree: string): boolean {
    return this.#verdicts.getOrInsertComputed(tree, () => this.#runInFreshClone(tree))
  }

  #runInFreshClone(tree: string): boolean {
    const { directory: source, env } = this.#project
    const clone = new Checkout(mkdtempSync(join(source, '..', 'clone-')), { ...env, CHECK_LOG: devNull })
    // With --shared, the clone also has the trees that no branch reaches.
    clone.runGit(['clone', '--shared', '--no-checkout', '--template=', source, '.'])
    clone.runGit(['checkout', '--detach', clone.runGit(['commit-tree', '-m', 'Check', tree])])
    const { status, stderr } = spawnSync('sh', ['-c', CHECK_COMMAND], {
      cwd: clone.directory,
      env: clone.env,
    })
    assert.equal(String(stderr), '', `The check is itself broken on ${tree}`)
    rmSync(clone.directory, { recursive: true })
    return status === 0
  }
}
