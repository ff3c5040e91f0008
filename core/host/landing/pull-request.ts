import type { Claim } from '../../api/claims.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Environment } from '../../panes/environment.ts'
import type { RunBranch } from './ledger.ts'
import { findPullRequestRefs } from './pull-request-refs.ts'
import { findPushTarget } from './push-target.ts'
import { createUserGitReader, runAsUser, upstreamOf } from './remotes.ts'

/** GitHub refuses a description of more than 65,536 characters. */
const MAX_BODY = 60_000

/** Agents write summaries and reasons. In a code block they mention nobody, close no issue and forge no result. */
function block(text: string): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1)
  return `${fence}text\n${text}\n${fence}`
}

function evidence({ checks, votes, critiques, version, gate, approved }: Claim): string[] {
  const ran = checks
    .filter((check) => check.version === version && check.stage !== 'base' && check.state !== 'running')
    .map(({ stage, state, dismissed, command }) => {
      const where = stage === 'claim' ? 'the claimed tree' : 'the merged tree'
      return `Check ${state}${dismissed ? ' (dismissed)' : ''} on ${where}: ${command}`
    })
  const voted = votes
    .filter((vote) => vote.version === version && vote.standing !== 'superseded')
    .map(({ sender, verdict, standing, reason }) => {
      return `Vote by ${sender.name}: ${verdict}${standing === 'counted' ? '' : ` (${standing})`}${reason ? `. ${reason}` : ''}`
    })
  const waived = critiques.flatMap(({ ended, sender }) =>
    ended?.how === 'dismissed' ? [`Critique by ${sender.name} dismissed: ${ended.reason}`] : [],
  )
  const approval =
    approved || gate.approve === 'manual' ? 'Approved by the developer' : 'Landed without manual approval'
  return [...(gate.check === undefined ? ['No check'] : ran), ...voted, ...waived, approval].map((line) =>
    line.replace(/\s+/g, ' '),
  )
}

export function describeRun(
  landed: Claim[],
  messageOf: (claim: Claim) => string,
): { title: string; body: string } {
  const [subject = ''] = landed.map((claim) => messageOf(claim).split('\n')[0])
  let body = ''
  for (const [index, claim] of landed.entries()) {
    const section = [
      `### \`${claim.task}\``,
      block(messageOf(claim).slice(0, 2000)),
      `Checks and votes on tree \`${claim.digest.slice(0, 12)}\`:`,
      block(evidence(claim).join('\n')),
    ].join('\n\n')
    if (body.length + section.length > MAX_BODY) {
      body += `And ${landed.length - index} more claims.\n`
      break
    }
    body += `${section}\n\n`
  }
  return { title: landed.length > 1 ? `${subject}, and ${landed.length - 1} more` : subject, body }
}

export interface PullRequest {
  title: string
  body: string
  draft: boolean
  remote?: string
  env: Environment
}

/** Pushes the run's last landing, never by force, and gives the URL of its pull request. */
export async function openPullRequest(
  run: RunBranch,
  { title, body, draft, env, ...asked }: PullRequest,
): Promise<{ url: string; remote?: string }> {
  const git = createUserGitReader(run.root, env)
  const base = await upstreamOf(git, run.base)
  const target = await findPushTarget(git, run, base, asked.remote)
  await runAsUser('git', ['push', '--', target.remote, `${run.tip}:refs/heads/${target.branch}`], {
    cwd: run.root,
    env,
  })
  if (run.pull_request) return { url: run.pull_request }

  // The remote may be a URL with a password.
  const pushed = `${run.branch} is pushed to ${target.remote.replace(/\/\/[^/]*@/, '//')}, but has no pull request.`
  const { repository, head } = await findPullRequestRefs(git, base, target, { cwd: run.root, env }).catch(
    ({ message }: Error) => {
      throw new Refusal(`${pushed} ${message}`)
    },
  )
  const args = ['pr', 'create', `--head=${head}`, `--title=${title}`, '--body-file=-']
  if (repository) args.push(`--repo=${repository}`)
  if (base.branch) args.push(`--base=${base.branch}`)
  if (draft) args.push('--draft')
  const said = await runAsUser('gh', args, { cwd: run.root, env, input: body }).catch(
    ({ message }: Error) => {
      if (/already exists:\s+https?:/.test(message)) return message
      throw new Refusal(`${pushed} ${message}`)
    },
  )
  const url = said.match(/https?:\/\/\S+/g)?.at(-1) ?? said.trim()
  // A URL in place of a name may hold a password.
  return { url, remote: target.remote.includes(':') ? undefined : target.remote }
}
