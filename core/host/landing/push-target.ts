import { Refusal } from '../../api/refusal.ts'
import type { RunBranch } from './ledger.ts'
import {
  askLines,
  getBranchName,
  mapRef,
  readConfig,
  readRefspecs,
  type GitReader,
  type Upstream,
} from './remotes.ts'

export interface PushTarget {
  /** A remote's name or, as git allows, a URL. */
  remote: string
  /** The branch's name on that remote. */
  branch: string
}

type PushedRun = Pick<RunBranch, 'root' | 'branch' | 'pull_request' | 'pull_request_remote'>

/** The local branches whose push settings stand for the base's. */
async function listBaseBranches(git: GitReader, base: Upstream): Promise<string[]> {
  if (base.localBranch) return [base.localBranch]
  if (!base.tracking) return []
  const format = '--format=%(upstream:remotename) %(upstream:remoteref) %(refname:lstrip=2)'
  const prefix = `${base.remote} refs/heads/${base.branch} `
  const lines = await askLines(git, ['for-each-ref', format, 'refs/heads'])
  return lines.filter((line) => line.startsWith(prefix)).map((line) => line.slice(prefix.length))
}

/** Git's own order. A run's branch seldom has settings, so at each step it inherits those of its base. */
async function findDefaultRemote(git: GitReader, run: PushedRun, base: Upstream, remotes: string[]) {
  const keys = [
    ...[run.branch, ...(await listBaseBranches(git, base))].map((branch) => `branch.${branch}.pushRemote`),
    'remote.pushDefault',
    `branch.${run.branch}.remote`,
  ]
  for (const key of keys) {
    const remote = await readConfig(git, key)
    if (remote && remote !== '.') return remote
  }
  if (base.remote) return base.remote
  if (remotes.includes('origin')) return 'origin'
  return remotes.length === 1 ? remotes[0] : undefined
}

/** As `git push REMOTE BRANCH` does, this follows a `remote.NAME.push` that renames branches. */
async function resolveTarget(git: GitReader, remote: string, branch: string): Promise<PushTarget> {
  const renamed = (await readRefspecs(git, remote, 'push'))
    .map(({ source, destination }) => getBranchName(mapRef(`refs/heads/${branch}`, source, destination)))
    .find(Boolean)
  return { remote, branch: renamed ?? branch }
}

/** Where a run's branch is pushed: to `requestedRemote`, or else where `git push` would push it. */
export async function findPushTarget(
  git: GitReader,
  run: PushedRun,
  base: Upstream,
  requestedRemote?: string,
): Promise<PushTarget> {
  const remotes = await askLines(git, ['remote'])
  if (requestedRemote !== undefined) {
    if (!remotes.includes(requestedRemote))
      throw new Refusal(`There is no remote "${requestedRemote}" in ${run.root}.`)
    return resolveTarget(git, requestedRemote, run.branch)
  }
  // Later landings go to the remote of the pull request. Where that is not on record, its tracking ref tells.
  if (run.pull_request_remote && remotes.includes(run.pull_request_remote))
    return resolveTarget(git, run.pull_request_remote, run.branch)
  const defaultRemote = await findDefaultRemote(git, run, base, remotes)
  for (const remote of run.pull_request ? new Set([defaultRemote ?? [], remotes].flat()) : []) {
    const target = await resolveTarget(git, remote, run.branch)
    if (await git.ask(['rev-parse', '--quiet', '--verify', `refs/remotes/${remote}/${target.branch}`]))
      return target
  }
  if (defaultRemote) return resolveTarget(git, defaultRemote, run.branch)
  throw new Refusal(
    remotes.length === 0
      ? `${run.root} has no remote to push to. Add one with \`git remote add\`.`
      : `Git has no default among the remotes ${remotes.join(', ')}. Name one with --remote, or set remote.pushDefault.`,
  )
}
