import type { Command } from 'commander'
import type { Check } from '../../api/claims.ts'
import { describeArchive } from '../../api/archive-text.ts'
import { Refusal } from '../../api/refusal.ts'
import { Disconnected } from '../../api/rpc.ts'
import { numberFrom } from '../arguments.ts'
import { call } from '../client.ts'
import { printDiff } from '../diff-output.ts'
import { print } from '../output.ts'
import { note, withProgress } from '../progress.ts'
import { addMergeCommand, createDismissOption } from './merge.ts'

const env = process.env as Record<string, string>

async function isClaim(word: string): Promise<boolean> {
  // Unlike `claim.show`, this hands no message over to the pane that asks.
  return call('claim.trace', { claim: word }).then(
    () => true,
    (error: unknown) => {
      if (error instanceof Refusal && !(error instanceof Disconnected)) return false
      throw error
    },
  )
}

/** A run of one task has that task's name, which `flk diff` takes for the task. */
async function isRun(word: string): Promise<boolean> {
  return (await call('run.list', { all: true })).some(
    ({ id, name, branch, file }) => word === id || word === branch || (file !== null && word === name),
  )
}

function describeCheck({ state, stage, output, timed_out }: Check): string {
  return `${output}\nThe check ${timed_out ? 'timed out' : state}${stage === 'base' ? ' on the base' : ''}.`.trimStart()
}

export function addLandingCommands(program: Command): void {
  program
    .command('diff <what>')
    .description('show what a claim (c1), a task or a whole run changes')
    .option('--stat', 'list the files only')
    .option('--of <version>', "one of a claim's versions, the latest by default", numberFrom(1))
    .option('--since <version>', 'only what changed after this version of a claim', numberFrom(1))
    .action(
      async (what: string, options: { stat?: boolean; of?: number; since?: number }, command: Command) => {
        const diff =
          options.of || options.since || (await isClaim(what))
            ? call('diff.claim', { claim: what, version: options.of, since: options.since })
            : (await isRun(what))
              ? call('diff.run', { run: what })
              : call('diff.task', { task: what })
        await printDiff(command, await diff, options.stat)
      },
    )

  program
    .command('check <claim>')
    .description("run a claim's check again; exits with 1 if it fails")
    .option('--base', 'run it on the tree that the claim started from')
    .action(async (claim: string, { base }: { base?: boolean }, command: Command) => {
      const check = await withProgress(
        command,
        `Checking ${claim}`,
        call(base ? 'check.on_base' : 'check.rerun', { claim }),
      )
      print(command, check, describeCheck)
      if (check.state !== 'passed') process.exitCode = 1
    })

  program
    .command('reword <claim> <message>')
    .description("set the message under which a claim's uncommitted work will be committed")
    .action(async (claim: string, message: string, _, command: Command) =>
      print(command, await call('landing.set_message', { claim, message })),
    )

  program
    .command('commit-here <claim>')
    .description('commit a landed claim in the checkout of yours that it came from')
    .option('-m, --message <text>', "the commit's message")
    .action(async (claim: string, { message }: { message?: string }, command: Command) =>
      print(
        command,
        await call('landing.commit_here', { claim, message }),
        ({ commit }) => `Committed ${commit.slice(0, 12)}.`,
      ),
    )

  program
    .command('branch <run>')
    .description("describe a run's branch and how far it is behind its base")
    .action(async (run: string, _, command: Command) =>
      print(command, await call('branch.status', { run }), (status) =>
        [
          `${status.branch}: ${status.landed.length} landed, ${status.behind} behind ${status.base}${status.merged ? ', merged' : ''}`,
          ...[status.held, status.pull_request].filter(Boolean),
          ...status.worktrees.map(
            ({ task, folder, archived, ignored_directory }) =>
              `${task}  ${archived ? 'archived' : folder}${ignored_directory ? `, with its ignored files in ${ignored_directory}` : ''}`,
          ),
        ].join('\n'),
      ),
    )

  program
    .command('update <run>')
    .description('merge the base into a run and check it again; conflicts go to an agent of the run')
    .option('--adopt', "instead, check and accept commits that were put on the run's branch by hand")
    .option('--from <branch>', 'merge this branch in place of the base')
    .option('-m, --message <text>', "the merge commit's message")
    .addOption(createDismissOption())
    .action(
      async (
        run: string,
        { adopt, ...options }: { adopt?: boolean; from?: string; message?: string; dismiss?: string[] },
        command: Command,
      ) => {
        if (adopt)
          print(
            command,
            await withProgress(
              command,
              `Checking ${run}`,
              call('branch.adopt', { run, dismiss: options.dismiss }),
            ),
            ({ branch, tip }) => `${branch} is at ${tip.slice(0, 12)}.`,
          )
        else
          print(
            command,
            await withProgress(command, `Updating ${run}`, call('branch.update', { run, ...options, env })),
            ({ message }) => message,
          )
      },
    )

  addMergeCommand(program)

  program
    .command('pr <run>')
    .description("push a run's landed work and open a pull request with gh")
    .option('--title <text>', "by default, the first claim's subject")
    .option('--remote <name>', 'where to push')
    .option('--draft', 'open it as a draft')
    .option('--include-dropped', 'also push commits that the base has dropped since the run took them')
    .action(
      async (
        run: string,
        {
          includeDropped: include_dropped,
          ...options
        }: { title?: string; remote?: string; draft?: boolean; includeDropped?: boolean },
        command: Command,
      ) =>
        print(
          command,
          await withProgress(
            command,
            `Pushing ${run}`,
            call('branch.pull_request', { run, env, include_dropped, ...options }),
          ),
          ({ url, warnings = [] }) => (warnings.forEach(note), url),
        ),
    )

  program
    .command('archive <task>')
    .description("close a task's panes, save its worktree to a ref and free the folder")
    .option('--undo', 'bring the worktree back as it was')
    .action(async (task: string, { undo }: { undo?: boolean }, command: Command) => {
      if (undo) print(command, await call('worktree.restore', { task }), ({ folder }) => folder)
      else print(command, await call('worktree.archive', { task }), describeArchive)
    })

  program
    .command('edit <task> [file]')
    .description("open a task's worktree in your editor")
    .action(async (task: string, path: string | undefined, _, command: Command) =>
      print(command, await call('worktree.open_in_editor', { task, path })),
    )
}
