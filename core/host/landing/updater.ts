import { isSettled, type Claim } from '../../api/claims.ts'
import type { MergeOptions, Updated } from '../../api/landing.ts'
import { listed } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import { branchState } from '../../git/branch.ts'
import { changedPaths } from '../../git/diff.ts'
import { commitOf, contains, currentBranch } from '../../git/repository.ts'
import type { Environment } from '../../panes/environment.ts'
import { OPERATOR } from '../caller.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Checkouts } from './checkouts.ts'
import type { Committer } from './committer.ts'
import type { HandEdits } from './hand-edits.ts'
import type { RunBranch } from './ledger.ts'
import type { Proposals } from './proposals.ts'
import { runAsUser, upstreamOf } from './remotes.ts'
import type { RunBranches } from './run-branches.ts'
import type { TaskEnvironments } from './task-environments.ts'
import type { TreeChecks } from './tree-checks.ts'
import { messageFor } from './work.ts'
import { describeWorktreeMerge, type WorktreeMerger } from './worktree-merger.ts'

interface Parts {
  branches: RunBranches
  checkouts: Checkouts
  claims: Claims
  committer: Committer
  environments: TaskEnvironments
  handEdits: HandEdits
  panes: Panes
  proposals: Proposals
  treeChecks: TreeChecks
  worktreeMerger: WorktreeMerger
}

/** The branch that an update merges, and its commit. */
interface Source {
  name: string
  commit: string
}

/** Brings a run up to date with its base. */
export class Updater {
  readonly #kernel: Kernel
  readonly #parts: Parts

  constructor(kernel: Kernel, parts: Parts) {
    this.#kernel = kernel
    this.#parts = parts
    const { branches, environments, panes } = parts
    kernel.router.serve({
      'branch.update': async ({ run: id, from, env, ...options }) => {
        const run = branches.named(id)
        const name = from ?? run.base
        await environments.requireRun(run.run, env)
        branches.show(run, { updating: true })
        try {
          await this.#fetch(run, name, env ?? (await panes.environment()))
          const updated = await branches.serially(run, () => this.#update(run, name, options))
          branches.show(run, { merge_failure: undefined })
          return updated
        } finally {
          branches.show(run, { updating: false })
          await branches.status(run)
        }
      },
      'branch.adopt': async ({ run: id, dismiss }) => {
        const run = branches.named(id)
        await environments.requireRun(run.run)
        await branches.serially(run, () => this.#adopt(run, dismiss))
        return branches.status(run)
      },
    })
  }

  async #fetch(run: RunBranch, name: string, env: Environment): Promise<void> {
    const { remote, tracking } = await upstreamOf(this.#parts.branches.getGit(run), name)
    if (remote && tracking) await runAsUser('git', ['fetch', '--quiet', '--', remote], { cwd: run.root, env })
  }

  async #update(run: RunBranch, name: string, { dismiss, message }: MergeOptions): Promise<Updated> {
    const { branches, committer, treeChecks } = this.#parts
    const git = branches.getGit(run)
    const upstream = await commitOf(git, name)
    if (!upstream)
      throw new Refusal(`Run ${run.run} cannot be updated from "${name}", which names no commit.`)
    const source = { name, commit: upstream }
    const isBehind = !(await contains(git, run.tip, upstream))
    if (isBehind) this.#requireFree(run)
    const subject = `${run.run} updated`
    const merged = await committer.commitMerge(
      run,
      [run.tip, upstream],
      message ?? `Merge ${name} into ${run.branch}`,
      { subject, isDismissed: ({ command }) => dismiss.includes(command) },
    )
    if (isBehind && run.upstreams.at(-1)?.commit !== upstream)
      branches.ledger.record({ type: 'branch.updating', run: run.run, upstream: source })
    if ('conflicts' in merged) {
      const problem = `Merging ${name} into ${run.branch} conflicts in ${listed(merged.conflicts)}.`
      return this.#sendToAgent(run, source, problem, merged.conflicts)
    }
    // Also where there is nothing to merge, since a merge of the run would fail in the same way.
    const failure = await treeChecks.findFailure(run, merged.commit, {
      tip: run.tip,
      other: upstream,
      dismissed: dismiss,
      subject,
    })
    if (failure) return this.#sendToAgent(run, source, `With ${name} merged in, ${failure.description}`, [])
    if (isBehind) {
      const files = await changedPaths(git, run.tip, merged.commit)
      this.#requireFree(run)
      branches.advance(run, { commit: merged.commit, files })
    }
    const notes = [isBehind ? `Merged ${name} into ${run.branch}.` : `${run.branch} has all of ${name}.`]
    let outcome: Updated['outcome'] = isBehind ? 'updated' : 'current'
    for (const task of this.#worktrees(run)) {
      const { note, isConflicted } = await this.#updateWorktree(run, task, source)
      if (note) notes.push(note)
      if (isConflicted) outcome = 'sent_to_agent'
    }
    return { outcome, message: notes.join('\n') }
  }

  #requireFree(run: RunBranch): void {
    const obstacle = this.#parts.branches.obstacle(run)
    if (obstacle) throw new Refusal(obstacle)
  }

  /** Unlanded work gets the update too: an open claim is made again on it, and so is checked again. */
  async #updateWorktree(
    run: RunBranch,
    task: string,
    source: Source,
  ): Promise<{ note?: string; isConflicted?: true }> {
    const { branches, checkouts, claims, worktreeMerger } = this.#parts
    // First, so that the claim is made again with the gate of an edit by hand.
    await this.#parts.handEdits.claimEdits(task).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error
    })
    const root = checkouts.rootOf(task)
    const claim = this.#getOpenClaim(task)
    if (!root || !(claim || this.#agentPane(task) || worktreeMerger.isBusy(task))) return {}
    // The worktree may be on the source branch itself, and then has the update but not what has landed.
    const git = branches.getGit(run).at(root)
    if ((await contains(git, 'HEAD', source.commit)) && (await currentBranch(git)) !== source.name) return {}
    const request = { commit: run.tip, name: run.branch, message: this.#getWorkMessage(task) }
    const result = await worktreeMerger.merge(task, request)
    if (result.state === 'skipped')
      return {
        note: `${task} was not updated, because ${result.reason}. Its claim is merged and checked when it lands.`,
      }
    if (result.state === 'conflicted') {
      const text = `${source.name} has moved on, and conflicts with your work. ${describeWorktreeMerge(run.branch, result)}`
      if (claim) claims.object(claim.id, claim.version, text)
      else await this.#tell(task, text)
      return {
        note: `${task} conflicts in ${listed(result.files)}, which has gone back to its author.`,
        isConflicted: true,
      }
    }
    const revised = claim && (await this.#proposeAgain(claim, root))
    return revised && revised.version !== claim.version
      ? { note: `Claim ${claim.id} has a new version, which is checked again.` }
      : {}
  }

  #proposeAgain({ id, run, task, summary, gate, author }: Claim, folder: string): Promise<Claim | undefined> {
    const { claims, panes, proposals } = this.#parts
    return proposals.propose({
      run,
      task,
      folder,
      author: panes.byId(author.id) ? { kind: 'pane', pane: author.id } : OPERATOR,
      summary,
      gate: () => (isSettled(claims.require(id)) ? undefined : gate),
      on_behalf: true,
    })
  }

  /** The branch stays as it is. The update reaches it inside the agent's next claim, through the usual gate. */
  async #sendToAgent(run: RunBranch, source: Source, problem: string, conflicts: string[]): Promise<Updated> {
    const { checkouts, worktreeMerger } = this.#parts
    const wroteConflict = (task: string) =>
      run.steps.some(
        ({ claim, files }) => claim?.task === task && files.some((file) => conflicts.includes(file)),
      )
    const idle = this.#worktrees(run).filter((task) => this.#agentPane(task) && !worktreeMerger.isBusy(task))
    const task = idle.findLast(wroteConflict) ?? idle.at(-1)
    const createRefusal = (cause: string) =>
      new Refusal(
        `${problem}\n${cause}, and ${run.branch} has not changed. To do it yourself, merge ${source.name} into ` +
          `${run.branch} in a checkout, leave the branch, and run \`flk update ${run.run} --adopt\`.`,
      )
    if (!task) throw createRefusal(`Run ${run.run} has no idle agent to put that right`)
    await checkouts.worktree({ run: run.run, task: task.slice(run.run.length + 1) })
    const message = this.#getWorkMessage(task)
    const landed = await worktreeMerger.merge(task, { commit: run.tip, name: run.branch, message })
    if (landed.state === 'conflicted') {
      await this.#tell(task, describeWorktreeMerge(run.branch, landed))
      const next = `${task} has conflicts to resolve first, in ${listed(landed.files)}. Update again once its claim has landed.`
      return { outcome: 'sent_to_agent', message: `${problem}\n${next}` }
    }
    const result =
      landed.state === 'merged' ? await worktreeMerger.merge(task, { ...source, message }) : landed
    if (result.state === 'skipped')
      throw createRefusal(`That could not go to ${task}, because ${result.reason}`)
    await this.#tell(task, `${problem}\n\n${describeWorktreeMerge(source.name, result)}`)
    return {
      outcome: 'sent_to_agent',
      message: `${problem}\nThat has gone to ${task}. The update lands with its next claim.`,
    }
  }

  #getOpenClaim(task: string): Claim | undefined {
    const claim = this.#parts.claims.ofTask(task)
    return claim && !isSettled(claim) ? claim : undefined
  }

  #getWorkMessage(task: string): string {
    const claim = this.#getOpenClaim(task)
    return claim
      ? messageFor(this.#parts.branches.ledger.state, claim)
      : `Work on ${task.slice(task.indexOf('/') + 1)}`
  }

  async #adopt(run: RunBranch, dismissed: string[]): Promise<void> {
    const git = this.#parts.branches.getGit(run)
    const { commit = run.tip } = branchState(git, run.branch)
    if (commit === run.tip) return
    if (!(await contains(git, commit, run.tip))) {
      throw new Refusal(
        `${run.branch} has lost work that landed. Merge ${run.tip.slice(0, 12)} into it first.`,
      )
    }
    const failure = await this.#parts.treeChecks.findFailure(run, commit, {
      tip: run.tip,
      dismissed,
      subject: `${run.run} adopted`,
    })
    if (failure) throw new Refusal(`On ${run.branch} as it is now, ${failure.description}`)
    this.#parts.branches.adopt(run, { commit, files: await changedPaths(git, run.tip, commit) })
  }

  #worktrees({ run }: RunBranch): string[] {
    const { worktrees } = this.#parts.branches.ledger.state
    return [...worktrees.values()]
      .filter((worktree) => worktree.run === run && worktree.branch)
      .map(({ id }) => id)
  }

  #agentPane(task: string) {
    return this.#parts.panes.ofTask(task).findLast((pane) => pane.purpose === 'agent')
  }

  /** As the developer's own follow-up, which resumes an agent that has ended and spends no attempt. */
  async #tell(task: string, text: string): Promise<void> {
    await this.#kernel.router.call(
      'task.reply',
      { task, text },
      { caller: OPERATOR, signal: this.#kernel.closing, notify() {} },
    )
  }
}
