import type { Claim } from '../../api/claims.ts'
import { listed } from '../../api/listed.ts'
import type { Evidence } from '../../api/speech.ts'
import type { Baseline } from '../../git/baseline.ts'
import { makeCommit, readCommit } from '../../git/commit.ts'
import { committedCopies } from '../../git/copied.ts'
import type { Git } from '../../git/git.ts'
import { withoutCommits } from '../../git/history.ts'
import { filesWithMarkers } from '../../git/merge.ts'
import { contains, treeOf } from '../../git/repository.ts'
import { snapshot, type Snapshot } from '../../git/snapshot.ts'
import type { Claimant, LedgerState, RunBranch } from './ledger.ts'

const SUBJECT_LENGTH = 72

/** What a checkout holds, and how that joins the history of its run. */
export interface Work extends Snapshot {
  parents: string[]
  /** The latest commit that it shares with the run's branch. */
  base: string
  /** The latest commit that an update brought into it, if the run's branch lacks that. */
  upstream?: string
}

interface WorkOptions {
  landed?: string
  baseline?: Baseline
  /** Commits that must not enter the run's history. They and their descendants are folded into the claim's own. */
  withheld: string[]
}

/**
 * The task's `landed` work becomes a parent although the checkout's HEAD never moved to it. So a further
 * claim holds only what is newer, and nobody's checkout has to be touched after a landing.
 */
export async function readWork(
  git: Git,
  run: RunBranch,
  { landed, baseline, withheld }: WorkOptions,
): Promise<Work> {
  const { tip, start, copied } = run
  const taken = await snapshot(git, { base: tip, copied, baseline })
  let parents = [...taken.heads, ...(landed ? [landed] : [])]
  let base = parents.length > 0 ? await git.ask(['merge-base', tip, ...parents]) : undefined
  if (!base) parents.push((base = start))
  const upstream = await findUpstream(git, run, parents)
  parents = await withoutCommits(git, parents, withheld, tip)
  if (parents.length === 0) parents = [base]
  if (await committedCopies(git, copied, parents, tip)) parents = [base, ...(upstream ? [upstream] : [])]
  if (parents.length > 1) {
    const independent = await git.run(['merge-base', '--independent', ...parents])
    parents = [...new Set(parents)].filter((parent) => independent.includes(parent))
  }
  return { ...taken, parents, base, upstream }
}

async function findUpstream(git: Git, { tip, upstreams }: RunBranch, parents: string[]) {
  const latest = upstreams.at(-1)?.commit
  const shared = latest && (await git.ask(['merge-base', latest, ...parents]))
  return shared && !(await contains(git, tip, shared)) ? shared : undefined
}

export async function differsFromBase(git: Git, work: Work): Promise<boolean> {
  // Resolving a merge is work even where it takes one side whole. One that has landed is no parent any more.
  const isMerging = work.heads.slice(1).some((head) => work.parents.includes(head))
  return isMerging || work.upstream !== undefined || work.tree !== (await treeOf(git, work.base))
}

/** The commits that a claim started from: its base or, where that stands for a merge with an update, both sides. */
export async function listOrigins(git: Git, { base, commit }: Evidence): Promise<string[]> {
  return (await contains(git, commit, base)) ? [base] : (await readCommit(git, base)).parents
}

/** The objection to a claim that adds conflict markers, if it does. */
export async function markersLeft(
  git: Git,
  evidence: Evidence,
  claimant?: Claimant,
): Promise<string | undefined> {
  const files = await filesWithMarkers(
    git,
    await listOrigins(git, evidence),
    evidence.commit,
    claimant?.conflicted ?? [],
  )
  if (files.length === 0) return undefined
  return `Conflict markers are left in ${listed(files)}. Resolve the conflicts and remove them.`
}

/** Gives a tree a commit and a ref, so that git never collects it. */
export async function keep(
  git: Git,
  run: RunBranch,
  kind: 'snapshots' | 'saved',
  { tree, parents }: { tree: string; parents: string[] },
  message: string,
): Promise<{ commit: string; ref: string }> {
  const commit = await makeCommit(git, { tree, parents, message })
  const ref = keptRef(run, kind, commit)
  await git.run(['update-ref', ref, commit])
  return { commit, ref }
}

export function keptRef(run: RunBranch, kind: 'snapshots' | 'saved', commit: string): string {
  return `refs/flock/${run.run}/${kind}/${commit.slice(0, 12)}`
}

/** The message for a claim's uncommitted work: the developer's, if they have written one. */
export function messageFor({ messages }: LedgerState, claim: Claim): string {
  const title = claim.on_behalf && claim.versions[0]?.title
  return messages.get(claim.id) ?? commitMessage(title ? `${title}\n${claim.summary}` : claim.summary)
}

/** A summary may be an agent's whole last reply. One with a long first line gets a short subject above it. */
export function commitMessage(summary: string): string {
  const text = summary.replaceAll('\r\n', '\n').trim()
  const [first = '', ...rest] = text.split('\n')
  if (first.length <= SUBJECT_LENGTH) return `${first || 'Claimed work'}\n\n${rest.join('\n').trim()}`.trim()
  const cut = Array.from(first).slice(0, SUBJECT_LENGTH).join('')
  return `${/^(.{20,}?)[.!?] /.exec(cut)?.[1] ?? `${cut.replace(/\s+\S*$|.$/u, '')}…`}\n\n${text}`
}
