import { GitError, type Git } from './git.ts'

/** Time to enter a passphrase or touch a security key. */
const SIGNING_TIMEOUT_MS = 120_000

export interface Commit {
  tree: string
  parents: string[]
  message: string
}

export class SigningError extends GitError {}

/** Variables that name Flock as author and committer, where neither git's config nor its environment names anyone. */
export async function getFallbackIdentity(git: Git): Promise<Record<string, string>> {
  const [name, email] = await Promise.all(['user.name', 'user.email'].map((key) => git.ask(['config', key])))
  const environment = await git.getEnvironment()
  return Object.fromEntries(
    ['AUTHOR', 'COMMITTER']
      .flatMap((role) => [
        ...(name ? [] : [[`GIT_${role}_NAME`, 'Flock']]),
        ...(email || environment.EMAIL ? [] : [[`GIT_${role}_EMAIL`, 'flock@localhost']]),
      ])
      .filter(([variable = '']) => !environment[variable]),
  )
}

function getCommitArguments({ tree, parents }: Commit): string[] {
  return ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])]
}

export function normalizeMessage(message: string): string {
  return `${message.replaceAll('\0', '').trim()}\n`
}

/** An unsigned commit, for a ref of Flock's that no branch will contain. `date` makes its id reproducible. */
export async function makeCommit(git: Git, commit: Commit, date?: string): Promise<string> {
  return git.run(getCommitArguments(commit), {
    input: normalizeMessage(commit.message),
    env: { ...(await getFallbackIdentity(git)), GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
  })
}

/** A commit for a branch, which is signed if `commit.gpgSign` is set. `commit-tree` ignores that setting. */
export async function makeBranchCommit(git: Git, commit: Commit): Promise<string> {
  const setting = await git.ask(['config', '--type=bool', 'commit.gpgSign'], { withoutOverrides: true })
  if (setting !== 'true') return makeCommit(git, commit)
  const { ok, stdout, stderr } = await git.attempt([...getCommitArguments(commit), '-S'], {
    input: normalizeMessage(commit.message),
    env: await getFallbackIdentity(git),
    timeoutMs: SIGNING_TIMEOUT_MS,
  })
  if (ok) return String(stdout).trim()
  const cause = stderr || `no signature within ${SIGNING_TIMEOUT_MS / 1000} s`
  throw new SigningError(`commit.gpgSign is set, and git could not sign the commit: ${cause}`)
}

export async function readCommit(git: Git, commit: string): Promise<Omit<Commit, 'message'>> {
  const [tree = '', ...parents] = (await git.run(['rev-parse', `${commit}^{tree}`, `${commit}^@`])).split(
    '\n',
  )
  return { tree, parents }
}

export async function readCommitMessage(git: Git, commit: string): Promise<string> {
  const content = await git.run(['cat-file', 'commit', commit])
  return content.slice(content.indexOf('\n\n') + 2)
}
