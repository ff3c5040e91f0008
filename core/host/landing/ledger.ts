import { applyMove, type DirectoryMove } from '../../api/moved-path.ts'
import type { Projection, Reducer } from '../../api/reducer.ts'
import type { Copied } from '../../git/copied.ts'
import type { Place } from '../../git/repository.ts'

/** What is fixed when a run begins. */
interface Opening extends Place {
  run: string
  workspace: string
  branch: string
  /** The base as the developer would name it, and the commit that it named then. */
  base: string
  start: string
  setup?: string
  copied: Copied
  /** Globs, from the top of the repository, of what may stay from one check to the next. */
  cache?: string[]
}

interface LandedClaim {
  id: string
  digest: string
  task: string
  /** The commit that holds the claimed tree. */
  work: string
  /** The checkout that it came from. */
  folder: string
  /** That checkout is the developer's own, and had not committed all of the work. */
  uncommitted_here: boolean
  /** Its message was edited after `work` was committed. */
  is_reworded?: boolean
  /** What later landings must still pass. */
  check?: { command: string; timeout_ms?: number }
}

/** One move of a run's branch: a claim's landing or, without one, an update from the base. */
export interface Step {
  commit: string
  claim?: LandedClaim
  /** From the top of the repository. */
  files: string[]
}

export interface RunBranch extends Opening {
  tip: string
  steps: Step[]
  /** A step that was about to move the ref. Only a crash leaves one behind. */
  intent?: Step
  /** The commits that updates have merged, or have given to an agent to merge, oldest first. */
  upstreams: { name: string; commit: string }[]
  /** The last merge: the tip that it took, its target branch, and the commit that it left there. */
  merged?: { tip: string; into?: string; commit?: string }
  pull_request?: string
  /** The name of the remote that has its head branch. Flock 0.1.0 did not record it. */
  pull_request_remote?: string
}

/** What a checkout held when its folder was freed. */
export interface Saved {
  commit: string
  heads: string[]
  branch?: string
  /** Ignored files were moved to the directory that `getIgnoredDirectory` gives. */
  has_ignored?: boolean
}

/** A checkout that Flock made for one task or review. */
export interface Worktree {
  id: string
  run: string
  /** The top of the checkout. */
  root: string
  /** The commit that it began at. */
  start: string
  /** Only a task that ends in a claim has a branch. */
  branch?: string
  /** The claim that is reviewed in it. */
  reviews?: string
  /** Its files are copied and its setup has passed. */
  ready: boolean
  saved?: Saved
  /** It is being archived or its task was accepted, and Flock has yet to remove it or to find that it is in use. */
  retiring?: boolean
  /** What it held after Flock merged into it, if it has not been claimed since. */
  merged_tree?: string
  /** The commits in which Flock put its unapproved work, in order to merge into it. */
  provisional?: string[]
}

/** What is known of a task that has made a claim. */
export interface Claimant {
  root: string
  /** What its checkout held at its last claim. */
  claimed: Saved
  /** Files that were left with conflict markers since its last landing. */
  conflicted: string[]
  /** The commit of its last landed work. */
  landed?: string
}

export interface LedgerState {
  runs: Map<string, RunBranch>
  worktrees: Map<string, Worktree>
  claimants: Map<string, Claimant>
  /** By claim. */
  steps: Map<string, Step>
  messages: Map<string, string>
  committedHere: Set<string>
}

export type LedgerEvent =
  | { type: 'branch.opened'; opening: Opening }
  | { type: 'branch.intended'; run: string; step: Step }
  | { type: 'branch.advanced'; run: string }
  | { type: 'branch.abandoned'; run: string }
  | { type: 'branch.updating'; run: string; upstream: { name: string; commit: string } }
  | { type: 'branch.merged'; run: string; tip: string; into?: string; commit?: string }
  | { type: 'branch.relocated'; run: string; root: string; common: string; move?: DirectoryMove }
  | { type: 'branch.published'; run: string; url: string; remote?: string }
  | { type: 'worktree.made'; worktree: Omit<Worktree, 'ready' | 'saved'> }
  | { type: 'worktree.prepared'; id: string }
  | { type: 'worktree.saved'; id: string; saved: Saved }
  | { type: 'worktree.retiring' | 'worktree.retired'; id: string }
  | { type: 'worktree.claimed'; task: string; root: string; claimed: Saved }
  | { type: 'worktree.committed'; id: string; commit: string }
  | { type: 'worktree.merged'; id: string; tree: string }
  | { type: 'worktrees.moved'; move: DirectoryMove }
  | { type: 'worktree.conflicted'; task: string; files: string[] }
  | { type: 'landing.worded'; claim: string; message: string }
  | { type: 'landing.committed_here'; claim: string }

export type Ledger = Projection<LedgerState, LedgerEvent>

function change<T extends object>(target: T | undefined, fields: Partial<T>): void {
  if (target) Object.assign(target, fields)
}

function advance(state: LedgerState, run: RunBranch | undefined): void {
  const step = run?.intent
  if (!run || !step) return
  run.steps.push(step)
  change(run, { tip: step.commit, intent: undefined })
  if (!step.claim) return
  state.steps.set(step.claim.id, step)
  change(state.claimants.get(step.claim.task), { landed: step.claim.work, conflicted: [] })
}

function relocate(state: LedgerState, event: Extract<LedgerEvent, { type: 'branch.relocated' }>): void {
  const { root, common, move } = event
  const run = state.runs.get(event.run)
  if (!run) return
  const workspace = applyMove(run.workspace, { from: run.root, to: root })
  change(run, { root, common, workspace, copied: { ...run.copied, from: root } })
  if (!move) return
  for (const [task, claimant] of state.claimants)
    if (task.startsWith(`${run.run}/`)) claimant.root = applyMove(claimant.root, move)
  for (const { claim } of run.steps) if (claim) claim.folder = applyMove(claim.folder, move)
}

/** Every branch and checkout that Flock has made, and every move of a run's branch. */
export const ledgerReducer: Reducer<LedgerState, LedgerEvent> = {
  stream: 'landing',
  initial: () => ({
    runs: new Map(),
    worktrees: new Map(),
    claimants: new Map(),
    steps: new Map(),
    messages: new Map(),
    committedHere: new Set(),
  }),
  apply(state, event) {
    const { runs, worktrees, claimants } = state
    switch (event.type) {
      case 'branch.opened':
        return void runs.set(event.opening.run, {
          ...event.opening,
          tip: event.opening.start,
          steps: [],
          upstreams: [],
        })
      case 'branch.intended':
        return change(runs.get(event.run), { intent: event.step })
      case 'branch.advanced':
        return advance(state, runs.get(event.run))
      case 'branch.abandoned':
        return change(runs.get(event.run), { intent: undefined })
      case 'branch.updating':
        return void runs.get(event.run)?.upstreams.push(event.upstream)
      case 'branch.merged': {
        const { tip, into, commit } = event
        return change(runs.get(event.run), { merged: { tip, into, commit } })
      }
      case 'branch.relocated':
        return relocate(state, event)
      case 'branch.published':
        return change(runs.get(event.run), { pull_request: event.url, pull_request_remote: event.remote })
      case 'worktree.made': {
        const { merged_tree, provisional } = worktrees.get(event.worktree.id) ?? {}
        return void worktrees.set(event.worktree.id, {
          ...event.worktree,
          merged_tree,
          provisional,
          ready: false,
        })
      }
      case 'worktree.committed': {
        const worktree = worktrees.get(event.id)
        return change(worktree, { provisional: [...(worktree?.provisional ?? []), event.commit] })
      }
      case 'worktree.merged':
        return change(worktrees.get(event.id), { merged_tree: event.tree })
      case 'worktrees.moved':
        for (const checkout of [...worktrees.values(), ...claimants.values()])
          checkout.root = applyMove(checkout.root, event.move)
        return
      case 'worktree.prepared':
        return change(worktrees.get(event.id), { ready: true })
      case 'worktree.saved':
        return change(worktrees.get(event.id), { saved: event.saved, ready: false })
      case 'worktree.retiring':
      case 'worktree.retired':
        return change(worktrees.get(event.id), { retiring: event.type === 'worktree.retiring' })
      case 'worktree.claimed':
        change(worktrees.get(event.task), { merged_tree: undefined })
        return void claimants.set(event.task, {
          conflicted: [],
          ...claimants.get(event.task),
          root: event.root,
          claimed: event.claimed,
        })
      case 'worktree.conflicted': {
        const claimant = claimants.get(event.task)
        return change(claimant, {
          conflicted: [...new Set([...(claimant?.conflicted ?? []), ...event.files])],
        })
      }
      case 'landing.worded':
        change(state.steps.get(event.claim)?.claim, { is_reworded: true })
        return void state.messages.set(event.claim, event.message)
      case 'landing.committed_here':
        return void state.committedHere.add(event.claim)
      default:
        return event satisfies never
    }
  },
}

/** The steps that `tip` holds. More can land on `run` while a merge or a push of `tip` is awaited. */
export function listStepsUpTo({ steps }: RunBranch, tip: string): Step[] {
  return steps.slice(0, steps.findLastIndex(({ commit }) => commit === tip) + 1)
}
