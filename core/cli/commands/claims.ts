import type { Command } from 'commander'
import type { Claim } from '../../api/claims.ts'
import { call } from '../client.ts'
import { print, table } from '../output.ts'
import { withProgress } from '../progress.ts'

const short = (digest: string) => digest.slice(0, 12)
const indent = (text: string) => text.trimEnd().replace(/^/gm, '    ')
const headline = ({ id, task, state, why }: Claim) => `${id} (${task}) is ${state}. ${why}`

function describe(claim: Claim): string {
  const current = ({ version }: { version: number }) => version === claim.version
  return [
    headline(claim),
    `Version ${claim.version}, by ${claim.author.name}${claim.on_behalf ? ' (proposed by Flock)' : ''}`,
    `Digest ${claim.digest}`,
    indent(claim.summary),
    ...claim.checks
      .filter(current)
      .flatMap(({ command, stage, state, pane, output }) => [
        `Check on the ${stage}: ${command}: ${state}${pane ? ` in pane ${pane}` : ''}`,
        ...(output.trim() ? [indent(output)] : []),
      ]),
    ...claim.votes.map(
      ({ id, sender, verdict, standing, reason }) =>
        `Vote ${id}: ${sender.name} says ${verdict} (${standing})${reason ? `: ${reason}` : ''}`,
    ),
    ...claim.critiques.flatMap(({ id, severity, sender, ended, text, comments }) => [
      `Critique ${id}: ${severity}, from ${sender.name} (${ended?.how ?? 'open'})`,
      indent([text, ...comments.map((at) => `${at.path}:${at.line}: ${at.text}`)].join('\n').trim()),
    ]),
    ...claim.pricings.flatMap(({ ask, belief, lambda, options }) =>
      options.map(
        ({ reviewer, chance, gain, cost, net, value }) =>
          `Optional review by ${reviewer}: ${reviewer === ask ? 'asked' : 'not asked'}. ` +
          `Chance ${belief.toFixed(2)} → ${chance.toFixed(2)}, gain ${gain.toFixed(2)} − ${lambda} × ${cost} = ` +
          `${net.toFixed(2)}, Bellman value ${value.toFixed(2)}`,
      ),
    ),
  ].join('\n')
}

const DECISIONS = {
  approve: 'approve a ready claim, and wait until it has landed or is held',
  freeze: 'hold a claim and what depends on it',
  unfreeze: 'lift a manual freeze',
  reject: 'reject a claim, which ends its task',
} as const

export function addClaimCommands(program: Command): void {
  const claims = program.command('claim').description('see and decide claims')

  claims
    .command('list')
    .description('list the claims')
    .option('--run <run>', 'only those of one run')
    .action(async (options: { run?: string }, command: Command) =>
      print(command, await call('claim.list', options), (rows) =>
        table(
          ['ID', 'TASK', 'STATE', 'VERSION', 'DIGEST', 'WHY'],
          rows.map(({ id, task, state, version, digest, why }) => [
            id,
            task,
            state,
            version,
            short(digest),
            why,
          ]),
          'No claims yet. `flk propose` or a task with a worktree makes one.',
        ),
      ),
    )

  claims
    .command('show <claim>')
    .description('show a claim with its checks, votes and critiques')
    .action(async (claim: string, _, command: Command) =>
      print(command, await call('claim.show', { claim }), describe),
    )

  for (const decision of Object.keys(DECISIONS) as (keyof typeof DECISIONS)[]) {
    claims
      .command(`${decision} <claim>`)
      .description(DECISIONS[decision])
      .option('--digest <digest>', 'the digest that you looked at, or its start')
      .option('--reason <text>', 'why, for the record')
      .action(async (claim: string, options: { digest?: string; reason?: string }, command: Command) => {
        const deciding = call(`claim.${decision}`, { claim, ...options })
        const decided = await (decision === 'approve'
          ? withProgress(command, `Landing ${claim}`, deciding)
          : deciding)
        const held = decision === 'approve' && decided.state !== 'committed'
        print(command, decided, (row) => `${held ? 'Approved, but it has not landed. ' : ''}${headline(row)}`)
      })
  }

  claims
    .command('review <claim>')
    .description('ask again each reviewer that could not start, or gave no verdict')
    .action(async (claim: string, _, command: Command) =>
      print(
        command,
        await call('claim.review', { claim }),
        ({ reviewers }) => `Asking ${reviewers.join(', ')} again.`,
      ),
    )

  claims
    .command('dismiss <claim> <critique>')
    .description('end an open critique or waive a failed check')
    .requiredOption('--reason <text>', 'why, for the record')
    .action(async (claim: string, critique: string, { reason }: { reason: string }, command: Command) =>
      print(command, await call('claim.dismiss', { claim, critique, reason }), headline),
    )
}
