import { resolve } from 'node:path'
import { Option, type Command } from 'commander'
import { count } from '../../api/count.ts'
import { getRunLabel, getTaskLabel } from '../../api/run-outcome.ts'
import type { RunRow } from '../../api/runs.ts'
import { splitCommaList } from '../../api/listed.ts'
import { Refusal } from '../../api/refusal.ts'
import { repeated } from '../arguments.ts'
import { call, waitOn } from '../client.ts'
import { print, table, wantsJson } from '../output.ts'
import { note, showsProgress, withProgress } from '../progress.ts'

type Approve = 'manual' | 'auto'

const RUN_PREDICATES = {
  running: 'is running',
  paused: 'is paused',
  failed: 'failed',
  cancelled: 'was cancelled',
  rejected: 'was rejected',
}

const env = process.env as Record<string, string>
const approveOption = () =>
  new Option('--approve <who>', '"auto" lands a claim as soon as its checks and quorum hold').choices([
    'manual',
    'auto',
  ])

function announce({ id, branch, counts, awaiting_approval }: RunRow): string {
  const tasks = Object.values(counts).reduce((sum, some) => sum + some)
  const lines = [`Started run ${id} with ${count(tasks, 'task')}${branch ? `, landing on ${branch}` : ''}.`]
  if (awaiting_approval > 0) {
    lines.push(
      `${count(awaiting_approval, 'task')} will wait for your approval, and hold what needs ${awaiting_approval === 1 ? 'it' : 'them'}. ` +
        'With --approve auto, a claim lands once its checks pass.',
    )
  }
  return lines.join('\n')
}

/** Tells of each task as it moves, until the function that it gives is called. */
function followTasks(run: string): () => void {
  const shown = new Map<string, string>()
  const look = async () => {
    for (const task of await waitOn('task.list', { run })) {
      const { name, state, why } = task
      const line = `${name}: ${getTaskLabel(task)}${state === 'running' && !why.startsWith('waits') ? '' : ` (${why})`}`
      if (state !== 'pending' && shown.get(name) !== line) note(line)
      shown.set(name, line)
    }
  }
  const timer = setInterval(() => look().catch(() => {}), 1000)
  return () => clearInterval(timer)
}

async function report(command: Command, started: RunRow, wait: boolean | undefined): Promise<void> {
  if (!wait) return print(command, started, announce)
  if (!wantsJson(command)) note(announce(started))
  const stop = showsProgress(command) ? followTasks(started.id) : undefined
  const run = await withProgress(
    command,
    `Running ${started.id}`,
    waitOn('run.wait', { run: started.id }).finally(stop),
  )
  const next = run.branch ? ` \`flk merge ${run.id}\` merges the work.` : ''
  print(command, run, ({ state }) => (state === 'accepted' ? `Run ${run.id} is accepted.${next}` : ''))
  const label = getRunLabel(run)
  if (label !== 'accepted') throw new Refusal(`Run ${run.id} ${RUN_PREDICATES[label]}: ${run.why}`)
}

/** Asks once how checkouts of a repository with no flock file are prepared and checked. */
async function settlePreparation(workspace: string, yes: boolean | undefined): Promise<void> {
  const { source, ...suggested } = await call('preparation.get', { workspace })
  if (source !== 'suggested') return
  if (yes) return call('preparation.set', { workspace, ...suggested })
  if (!process.stdin.isTTY) {
    if (suggested.check)
      note(`No check is set for this folder. --yes takes the suggested \`${suggested.check}\`.`)
    return
  }
  const { createInterface } = await import('node:readline/promises')
  const terminal = createInterface(process.stdin, process.stderr)
  const ask = (question: string, answer = '') => {
    const asked = terminal.question(`${question}: `)
    terminal.write(answer)
    return asked
  }
  note('Flock asks this once for each repository, and keeps the answers outside it. Empty means none.')
  try {
    const setup = await ask('Prepare each checkout with', suggested.setup)
    const copy = await ask('Copy these ignored files in', suggested.copy.join(', '))
    const check = await ask('Check each claim with', suggested.check)
    const cache =
      suggested.cache.length > 0
        ? await ask('Keep these caches between checks', suggested.cache.join(', '))
        : ''
    await call('preparation.set', {
      workspace,
      setup,
      check,
      copy: splitCommaList(copy),
      cache: splitCommaList(cache),
    })
  } finally {
    terminal.close()
  }
}

function listRuns(runs: RunRow[]): string {
  return table(
    ['RUN', 'NAME', 'STATE', 'ACCEPTED', 'BRANCH', 'WHY'],
    runs.map((run) => [
      run.id,
      run.name,
      getRunLabel(run),
      `${run.counts.accepted}/${Object.values(run.counts).reduce((sum, some) => sum + some)}`,
      run.branch,
      run.why,
    ]),
    'No runs. Start one with `flk run` or `flk new`.',
  )
}

export function addRunCommands(program: Command): void {
  program
    .command('run')
    .description('start a flock file')
    .argument('[file]', 'the flock file', 'flock.toml')
    .option('--wait', 'exit 0 when every task is accepted, and 1 when the rest never can be')
    .addOption(approveOption())
    .option('--dry-run', 'check the file and list its tasks; start nothing')
    .action(
      async (
        typed: string,
        options: { wait?: boolean; approve?: Approve; dryRun?: boolean },
        command: Command,
      ) => {
        const params = { file: resolve(typed), approve: options.approve, env }
        if (!options.dryRun) return report(command, await call('run.start', params), options.wait)
        print(command, await call('run.preview', params), ({ tasks }) =>
          table(
            ['TASK', 'NEEDS', 'DOES'],
            tasks.map(({ name, needs, goal }) => [name, needs.join(', '), goal]),
            '',
          ),
        )
      },
    )

  program
    .command('new')
    .description('give a prompt to an agent in a fresh worktree, or to several rivals')
    .argument('<prompt...>')
    .option(
      '-a, --agent <agent>',
      'the agent, again for each rival; by default the first that is installed',
      repeated,
    )
    .option('--arg <argument>', "an argument for the agent's command; may be repeated", repeated)
    .option('-b, --branch <name>', 'the branch that the work lands on')
    .option('--base <commit>', 'where the work starts from')
    .option('--no-worktree', 'work in this checkout')
    .addOption(approveOption())
    .option('-y, --yes', 'take the suggested setup, copied files and check without asking')
    .option('--wait', 'exit 0 when the work is accepted, and 1 when it never can be')
    .action(async (words: string[], { agent, arg, yes, wait, ...options }, command: Command) => {
      const workspace = process.cwd()
      const agents: string[] =
        agent ?? (await call('agent.list', {})).flatMap(({ name, path }) => (path ? name : [])).slice(0, 1)
      if (agents.length === 0)
        throw new Refusal('No agent is installed. `flk agent list` shows those that Flock knows.')
      await settlePreparation(workspace, yes)
      await report(
        command,
        await call('run.new', { ...options, workspace, agents, prompt: words.join(' '), args: arg, env }),
        wait,
      )
    })

  const runs = program.command('runs').description('list, pause, resume and cancel runs')
  runs
    .command('list', { isDefault: true })
    .description('list the unfinished runs and the latest finished ones')
    .option('--all', 'every run there has been')
    .action(async (options, command: Command) => print(command, await call('run.list', options), listRuns))
  runs
    .command('pause [run]')
    .description('pause a run and its panes; with no run, stop all work')
    .action(async (run, _, command: Command) => print(command, await call('run.pause', { run }), listRuns))
  runs
    .command('resume [run]')
    .description('resume a run, or all of them')
    .option('--adopt-env', "give a held run this shell's values of the variables that it is missing")
    .option('--drop-env', 'let a held run go on without the variables that it is missing')
    .action(async (run, { adoptEnv: adopt_env, dropEnv: drop_env }, command: Command) =>
      print(command, await call('run.resume', { run, env, adopt_env, drop_env }), listRuns),
    )
  runs
    .command('cancel <run>')
    .description("cancel a run's unfinished tasks; their work stays in their worktrees")
    .action(async (run, _, command: Command) =>
      print(command, await call('run.cancel', { run }), (one) => listRuns([one])),
    )

  program
    .command('propose')
    .description('claim the tree of the current folder')
    .requiredOption('--summary <text>', 'what was done')
    .action(async ({ summary }, command: Command) =>
      print(
        command,
        await call('claim.propose', {
          summary,
          folder: process.cwd(),
          env: env.FLOCK_PANE ? undefined : env,
        }),
        ({ id, version, digest, run }) => `Claim ${id}, version ${version}, in run ${run}: tree ${digest}`,
      ),
    )
}
