import { Refusal } from '../../api/refusal.ts'
import { resetCheckout } from '../../git/checkout.ts'
import { makeCommit, readCommit } from '../../git/commit.ts'
import { changedPaths, diffTrees } from '../../git/diff.ts'
import type { Git } from '../../git/git.ts'
import { setIndexEntries, updateIndex } from '../../git/index-file.ts'
import { mergeInto, type Merged } from '../../git/merge.ts'
import { contains, emptyTree, mergeBase } from '../../git/repository.ts'
import type { RunBranch } from './ledger.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import { Turns } from './turns.ts'
import { keptRef, type Work } from './work.ts'

/** A fixed date gives the same merge the same id, so that proposing the same work again makes no new version. */
const DIFF_BASE_DATE = '@0 +0000'

/** Merges commits away from anyone's work. `merge-tree --write-tree` would need no checkout, but it needs git 2.38. */
export class TreeMerger {
  readonly #branches: RunBranches
  readonly #environments: TaskEnvironments
  readonly #turns = new Turns()

  constructor(branches: RunBranches, environments: TaskEnvironments) {
    this.#environments = environments
    this.#branches = branches
  }

  /** Gives `commit` where one side contains the other. Refuses unrelated histories. */
  async merge(run: RunBranch, ours: string, theirs: string): Promise<Merged | { commit: string }> {
    const git = this.#branches.getPlumbing(run)
    const base = await mergeBase(git, ours, theirs)
    if (base === theirs) return { commit: ours }
    if (base === ours) return { commit: theirs }
    if (!base && !(await startsFromEmptyRoot(git, run))) throw await describeUnrelated(git, run)
    await this.#environments.requireRun(run.run)
    return this.#withCheckout(run, ours, (checkout) => mergeInto(checkout, theirs))
  }

  /**
   * The commit with which work is compared. Where it resolves an update, that is git's own merge of the two sides,
   * conflict markers included, so that the diff shows the resolution and nothing that either side brought.
   */
  async getDiffBase(run: RunBranch, { base, upstream, tree }: Work): Promise<string> {
    if (!upstream) return base
    if (await contains(this.#branches.getGit(run), upstream, base)) return upstream
    return this.#withCheckout(run, base, async (git) => {
      const merged = await mergeInto(git, upstream)
      if ('conflicts' in merged) await stageConflicts(git, merged.conflicts, tree, [base, upstream])
      const mergeCommit = {
        tree: await git.run(['write-tree']),
        parents: [base, upstream],
        message: 'Unresolved',
      }
      const commit = await makeCommit(git, mergeCommit, DIFF_BASE_DATE)
      await git.run(['update-ref', keptRef(run, 'snapshots', commit), commit])
      return commit
    })
  }

  #withCheckout<T>(run: RunBranch, commit: string, action: (git: Git) => Promise<T>): Promise<T> {
    const repository = this.#branches.getGit(run)
    const directory = this.#branches.scratch(run, 'merge')
    return this.#turns.take(directory, async () => {
      await resetCheckout(repository, directory, commit)
      return action(repository.at(directory))
    })
  }
}

/**
 * Stages each conflicted file as git left it. For a binary or deleted file that is one side, and no markers. If the
 * `resolved` tree has just that, the other side is staged, so that the diff shows what was discarded.
 */
async function stageConflicts(
  git: Git,
  conflicts: string[],
  resolved: string,
  sides: string[],
): Promise<void> {
  await updateIndex(git, ['--add', '--remove', '--replace'], conflicts)
  const edited = new Set(await changedPaths(git, await git.run(['write-tree']), resolved))
  const unedited = new Set(conflicts).difference(edited)
  for (const side of sides) {
    const changes = (await diffTrees(git, side, resolved)).filter(({ path }) => unedited.has(path))
    await setIndexEntries(
      git,
      changes.map(({ path, before }) => [path, before]),
    )
  }
}

/** A run in a repository with no commit starts from an empty one, which joins whatever history comes later. */
async function startsFromEmptyRoot(git: Git, run: RunBranch): Promise<boolean> {
  const { tree, parents } = await readCommit(git, run.start)
  return parents.length === 0 && tree === (await emptyTree(git))
}

async function describeUnrelated(git: Git, run: RunBranch): Promise<Refusal> {
  const isShallow = (await git.run(['rev-parse', '--is-shallow-repository'])) === 'true'
  return new Refusal(
    `${run.branch} and the branch to merge it with have unrelated histories. Nothing has changed.` +
      (isShallow ? ' This is a shallow clone: run `git fetch --unshallow`, and try again.' : ''),
  )
}
