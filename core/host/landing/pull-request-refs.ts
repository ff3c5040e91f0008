// Names the two ends of a pull request for `gh pr create`. Left to itself, gh takes the remote called upstream,
// github or origin for the base repository, and looks there for a head branch that has no owner.
import { Refusal } from '../../api/refusal.ts'
import type { Environment } from '../../panes/environment.ts'
import type { PushTarget } from './push-target.ts'
import { parseRemoteUrl, type RemoteRepository } from './remote-url.ts'
import { askLines, readConfig, runAsUser, type GitReader, type Upstream } from './remotes.ts'

interface UserShell {
  cwd: string
  env: Environment
}

const equalsIgnoringCase = (a: string, b: string) => a.toLowerCase() === b.toLowerCase()

const isSameRepository = (a: RemoteRepository, b: RemoteRepository) =>
  equalsIgnoringCase(a.owner, b.owner) && equalsIgnoringCase(a.name, b.name)

/** Resolves an ssh alias with `ssh -G`, which connects to nothing, as gh does. */
async function resolveHost({ host, isSsh }: RemoteRepository, shell: UserShell): Promise<string | undefined> {
  if (!host) return undefined
  const config = isSsh ? await runAsUser('ssh', ['-G', '--', host], shell).catch(() => '') : ''
  return (/^hostname (\S+)/m.exec(config)?.[1] ?? host).replace(/^(ssh|www)\.(?=github\.com$)/, '')
}

/** The repositories that a remote fetches from or pushes to. */
async function listRepositories(
  git: GitReader,
  remote: string,
  direction: 'fetch' | 'push',
  shell: UserShell,
) {
  const readUrls = (key: string) => askLines(git, ['config', '--get-all', `remote.${remote}.${key}`])
  const pushUrls = direction === 'push' ? await readUrls('pushurl') : []
  const configured = pushUrls.length > 0 ? pushUrls : await readUrls('url')
  const rewritten = await askLines(
    git,
    configured.length > 0
      ? ['remote', 'get-url', '--all', ...(direction === 'push' ? ['--push'] : []), '--', remote]
      : ['ls-remote', '--get-url', '--', remote],
  )
  const repositories: RemoteRepository[] = []
  for (const [index, url] of rewritten.entries()) {
    // `insteadOf` may expand a shorthand into the forge's URL, or turn that URL into a mirror's.
    const candidates = [url, configured[index] ?? remote].map(parseRemoteUrl)
    const repository = candidates.find((candidate) => candidate?.host) ?? candidates[0]
    if (repository) repositories.push({ ...repository, host: await resolveHost(repository, shell) })
  }
  return repositories
}

/** The repository that the developer has chosen for gh, with GH_REPO or `gh repo set-default`. */
async function findGhDefault(git: GitReader, shell: UserShell): Promise<RemoteRepository | undefined> {
  const { GH_REPO, GH_HOST = 'github.com' } = shell.env
  if (GH_REPO?.includes(':')) return parseRemoteUrl(GH_REPO)
  if (GH_REPO)
    return parseRemoteUrl(`https://${GH_REPO.split('/').length > 2 ? '' : `${GH_HOST}/`}${GH_REPO}`)
  for (const remote of await askLines(git, ['remote'])) {
    const resolved = await readConfig(git, `remote.${remote}.gh-resolved`)
    if (!resolved) continue
    // It is "base" for the remote's own repository, or else OWNER/NAME on the remote's host.
    const [repository] = await listRepositories(git, remote, 'fetch', shell)
    const [owner, name] = resolved.split('/').slice(-2)
    return owner && name ? { host: repository?.host, owner, name, isSsh: false } : repository
  }
  return undefined
}

async function findBaseRepository(
  git: GitReader,
  base: Upstream,
  target: PushTarget,
  shell: UserShell,
): Promise<RemoteRepository | undefined> {
  const chosen = await findGhDefault(git, shell)
  if (chosen) return chosen
  const [followed] = await listRepositories(git, base.remote ?? target.remote, 'fetch', shell)
  if (base.tracking || (base.remote ?? target.remote) !== target.remote) return followed
  // In a clone of a fork, the base follows the fork, and the project is by convention the remote "upstream".
  if (!(await readConfig(git, 'remote.upstream.url'))) return followed
  const branches = await askLines(git, [
    'for-each-ref',
    '--format=%(refname:lstrip=3)',
    'refs/remotes/upstream',
  ])
  if (base.branch && branches.length > 0 && !branches.includes(base.branch)) return followed
  const [project] = await listRepositories(git, 'upstream', 'fetch', shell)
  return project && project.host === followed?.host ? project : followed
}

/** The values of `--repo` and `--head`. There is no `repository` where no URL names one on a forge. */
export async function findPullRequestRefs(
  git: GitReader,
  base: Upstream,
  target: PushTarget,
  shell: UserShell,
): Promise<{ repository?: string; head: string }> {
  const into = await findBaseRepository(git, base, target, shell)
  const repository = into?.host && `${into.host}/${into.owner}/${into.name}`
  const pushed = await listRepositories(git, target.remote, 'push', shell)
  const onSameHost = pushed.filter(({ host }) => host === into?.host)
  const from = onSameHost.find((one) => into && isSameRepository(one, into)) ?? onSameHost[0] ?? pushed[0]
  if (!into || !from || isSameRepository(from, into)) return { repository, head: target.branch }
  if (repository && from.host === into.host && equalsIgnoringCase(from.owner, into.owner)) {
    throw new Refusal(
      `gh names a fork by its owner, so it cannot tell ${from.owner}/${from.name} from ${into.owner}/${into.name}. ` +
        `Open it at https://${repository}/compare.`,
    )
  }
  return { repository, head: `${from.owner}:${target.branch}` }
}
