import { HOOK_CHECKS } from '../../api/hook-checks.ts'
import { Refusal } from '../../api/refusal.ts'
import { makeBranchCommit, makeCommit, readCommit, readCommitMessage, type Commit } from '../../git/commit.ts'
import {
  findHooks,
  HOOK_COMMAND,
  readHookRewrites,
  stageForHooks,
  type CommitKind,
  type Hooks,
} from '../../git/hooks.ts'
import { commitOf, treeOf } from '../../git/repository.ts'
import type { CheckRunner, Trial } from './check-runner.ts'
import { describeFailure, type Outcome } from './chores.ts'
import type { HookPrompts } from './hook-prompts.ts'
import type { RunBranch } from './ledger.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import type { TreeMerger } from './tree-merger.ts'

const MAX_CACHED_COMMITS = 200

/** A run of the developer's hooks, as a claim shows it. */
export interface HookCheck {
  command: string
  tree: string
}

export class HookFailure extends Refusal {
  readonly check: HookCheck
  readonly outcome: Outcome

  constructor(check: HookCheck, outcome: Outcome) {
    super(describeFailure(`The ${check.command}`, outcome))
    this.check = check
    this.outcome = outcome
  }
}

export interface CommitOptions extends Pick<Trial, 'subject' | 'signal' | 'branch'> {
  /** The id of the task whose variables the hooks get. */
  task?: string
  isDismissed?(check: HookCheck): boolean
  onStart?(check: HookCheck, pane: string): void
}

/** Makes every commit that Flock puts on a branch: as the developer, past their hooks, and signed if they sign. */
export class Committer {
  readonly #branches: RunBranches
  readonly #runner: CheckRunner
  readonly #trees: TreeMerger
  readonly #environments: TaskEnvironments
  readonly #prompts: HookPrompts
  /** So that a step which is repeated runs no hook and asks for no signature again. */
  readonly #cache = new Map<string, string>()

  constructor(
    branches: RunBranches,
    runner: CheckRunner,
    trees: TreeMerger,
    environments: TaskEnvironments,
    prompts: HookPrompts,
  ) {
    this.#prompts = prompts
    this.#branches = branches
    this.#runner = runner
    this.#trees = trees
    this.#environments = environments
  }

  /** The commit that stands for a snapshot in history: the author's own, where they left nothing uncommitted. */
  async commitSnapshot(
    run: RunBranch,
    snapshot: string,
    message: string,
    options: CommitOptions,
  ): Promise<string> {
    const git = this.#branches.getGit(run)
    const { tree, parents } = await readCommit(git, snapshot)
    const [parent] = parents
    if (parent && parents.length === 1 && tree === (await treeOf(git, parent))) return parent
    return this.commit(run, { tree, parents, message }, 'commit', options)
  }

  /** The commit that holds both `parents`, or the files in which they conflict. */
  async commitMerge(
    run: RunBranch,
    parents: [ours: string, theirs: string],
    message: string,
    options: CommitOptions,
  ): Promise<{ commit: string } | { conflicts: string[] }> {
    const merged = await this.#trees.merge(run, ...parents)
    if (!('tree' in merged)) return merged
    return { commit: await this.commit(run, { tree: merged.tree, parents, message }, 'merge', options) }
  }

  /** Throws a `HookFailure` if a hook fails or changes a file. A hook may change the message. */
  async commit(run: RunBranch, commit: Commit, kind: CommitKind, options: CommitOptions): Promise<string> {
    const git = this.#branches.getGit(run)
    const key = JSON.stringify([run.run, commit.tree, commit.parents, commit.message])
    const cached = this.#cache.get(key)
    if (cached && (await commitOf(git, cached))) return cached
    const check = { command: HOOK_CHECKS[kind], tree: commit.tree }
    const hooks = options.isDismissed?.(check) ? undefined : await findHooks(git, kind)
    const message = hooks ? await this.#runHooks(run, commit, hooks, check, options) : commit.message
    const id = await makeBranchCommit(git, { ...commit, message })
    this.#cache.set(key, id)
    if (this.#cache.size > MAX_CACHED_COMMITS) this.#cache.delete(this.#cache.keys().next().value ?? '')
    return id
  }

  /** In a check's pane and checkout, since hooks run claimed code and need what `setup` installs. */
  async #runHooks(run: RunBranch, commit: Commit, hooks: Hooks, check: HookCheck, options: CommitOptions) {
    const { task = `${run.run}/`, subject, signal, branch, onStart } = options
    const { env, environment } = await this.#environments.get(task, signal)
    let { message } = commit
    const trial: Trial = {
      run,
      command: HOOK_COMMAND,
      commit: await makeCommit(this.#branches.getGit(run), commit),
      subject: `the hooks for ${subject}`,
      env,
      environment,
      signal,
      branch,
      started: ({ id }) => {
        this.#prompts.watch(id, subject)
        onStart?.(check, id)
      },
    }
    const outcome = await this.#runner.run(trial, async (git, runCommand) => {
      // Many hooks skip themselves where CI is set, as it is for checks.
      const CI = env?.CI ?? environment?.CI ?? ''
      const result = await runCommand({ ...(await stageForHooks(git, commit, hooks)), CI })
      const rewrites = await readHookRewrites(git, commit.tree)
      if (rewrites) {
        const output = `${result.output}\n\nA hook changed files, and only the approved ones can be committed:\n${rewrites}`
        return { ...result, passed: false, exit_code: result.exit_code || null, output: output.trim() }
      }
      if (result.passed) message = await readCommitMessage(git, 'HEAD')
      return result
    })
    if (!outcome.passed) throw new HookFailure(check, outcome)
    return message
  }
}
