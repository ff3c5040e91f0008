import { spawn } from 'node:child_process'
import { Refusal } from '../../api/refusal.ts'
import { withoutLeaks, type Environment } from '../../panes/environment.ts'
import { APART, onPath } from '../../panes/side-process.ts'

/** Long enough for a large push and the hook before it. */
const NETWORK_TIMEOUT_MS = 10 * 60_000
const MAX_OUTPUT_LENGTH = 2 ** 20
/** Of a failed program's output, a refusal quotes this much from the end. */
const MAX_QUOTED_LENGTH = 8000

/** What reads a repository's refs and config: Flock's own `Git`, or the developer's. */
export interface GitReader {
  ask(args: string[]): Promise<string | undefined>
}

export interface Upstream {
  /** A remote's name or, as git allows, a URL. */
  remote?: string
  /** Its name on the remote. Undefined where the base is no branch. */
  branch?: string
  /** The base's own name, where it is a local branch. */
  localBranch?: string
  /** The base is the remote's branch itself, and not a local one that follows it. */
  tracking: boolean
}

export async function askLines(git: GitReader, args: string[]): Promise<string[]> {
  return ((await git.ask(args)) ?? '').split('\n').filter(Boolean)
}

export const readConfig = (git: GitReader, key: string) => git.ask(['config', '--get', key])

export const getBranchName = (ref: string | undefined) => /^refs\/heads\/(.+)$/.exec(ref ?? '')?.[1]

/** A remote's `fetch` or `push` refspecs, each as its source and destination. */
export async function readRefspecs(git: GitReader, remote: string, direction: 'fetch' | 'push') {
  const refspecs = await askLines(git, ['config', '--get-all', `remote.${remote}.${direction}`])
  return refspecs.flatMap((refspec) => {
    const [source, destination] = refspec.replace(/^\+/, '').split(':')
    return source && destination ? [{ source, destination }] : []
  })
}

/** Maps `ref` from one side of a refspec to the other. Undefined if it does not match the pattern `from`. */
export function mapRef(ref: string, from: string, to: string): string | undefined {
  const [prefix = '', suffix] = from.split('*')
  if (suffix === undefined) return ref === from ? to : undefined
  if (!ref.startsWith(prefix) || !ref.slice(prefix.length).endsWith(suffix)) return undefined
  return to.replace('*', () => ref.slice(prefix.length, ref.length - suffix.length))
}

/** Goes by the fetch refspecs, since a remote's name may hold a slash and its refs may be kept under any name. */
async function findRemoteBranch(git: GitReader, ref: string): Promise<Upstream | undefined> {
  // The longest name first: the refs of "team/fork" also match the refspec of "team".
  for (const remote of (await askLines(git, ['remote'])).sort((a, b) => b.length - a.length)) {
    const usual = { source: 'refs/heads/*', destination: `refs/remotes/${remote}/*` }
    for (const { source, destination } of [...(await readRefspecs(git, remote, 'fetch')), usual]) {
      const remoteRef = mapRef(ref, destination, source)
      if (remoteRef) return { remote, branch: getBranchName(remoteRef), tracking: true }
    }
  }
  return undefined
}

export async function upstreamOf(git: GitReader, base: string): Promise<Upstream> {
  const ref = await git.ask([
    'rev-parse',
    '--quiet',
    '--verify',
    '--symbolic-full-name',
    '--end-of-options',
    base,
  ])
  if (ref?.startsWith('refs/remotes/')) return (await findRemoteBranch(git, ref)) ?? { tracking: false }
  const localBranch = getBranchName(ref)
  if (!localBranch) return { tracking: false }
  const remote = await readConfig(git, `branch.${localBranch}.remote`)
  // "." means that it follows another local branch.
  if (!remote || remote === '.') return { branch: localBranch, localBranch, tracking: false }
  const branch = getBranchName(await readConfig(git, `branch.${localBranch}.merge`)) ?? localBranch
  return { remote, branch, localBranch, tracking: false }
}

/** Reads with the developer's environment, and so sees the config that their `git push` sees. */
export function createUserGitReader(cwd: string, env: Environment): GitReader {
  return {
    ask: (args) =>
      runAsUser('git', args, { cwd, env }).then(
        (stdout) => stdout.replace(/\n$/, ''),
        () => undefined,
      ),
  }
}

/**
 * Runs `git`, `gh` or `ssh` as the developer would, with their credentials and hooks. It has no terminal, so it
 * fails where it would have asked for a password.
 */
export function runAsUser(
  program: 'git' | 'gh' | 'ssh',
  args: string[],
  { cwd, env, input }: { cwd: string; env: Environment; input?: string },
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(onPath(program, env), args, {
      cwd,
      env: { ...withoutLeaks(env), GIT_TERMINAL_PROMPT: '0', GH_PROMPT_DISABLED: '1' },
      timeout: NETWORK_TIMEOUT_MS,
      ...APART,
    })
    const said = { stdout: '', stderr: '' }
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]
        .setEncoding('utf8')
        .on('data', (text: string) => (said[stream] = (said[stream] + text).slice(-MAX_OUTPUT_LENGTH)))
    }
    child.stdin.on('error', () => {}).end(input)
    child.on('error', ({ message }) =>
      reject(new Refusal(`Flock could not run \`${program}\`. Is it installed? (${message})`)),
    )
    child.on('close', (code) => {
      if (code === 0) return resolve(said.stdout)
      const how = child.killed ? 'timed out' : 'failed'
      reject(
        new Refusal(
          `\`${program} ${args[0]}\` ${how}: ${`${said.stdout}${said.stderr}`.slice(-MAX_QUOTED_LENGTH).trim()}`,
        ),
      )
    })
  })
}
