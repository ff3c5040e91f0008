import { Option, type Command } from 'commander'
import { count } from '../../api/count.ts'
import { HOOK_CHECKS } from '../../api/hook-checks.ts'
import type { MergePreview } from '../../api/landing.ts'
import { listed } from '../../api/listed.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { call } from '../client.ts'
import { printDiff, summarizeDiff } from '../diff-output.ts'
import { inert, print, wantsJson } from '../output.ts'
import { note, withProgress } from '../progress.ts'

const env = process.env as Record<string, string>

interface MergeOptions {
  into?: string
  dismiss?: string[]
  message?: string
  includeDropped?: boolean
  preview?: boolean
  yes?: boolean
}

async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import('node:readline/promises')
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await terminal.question(`${inert(question)} [Y/n] `).finally(() => terminal.close())
  return /^(y(es)?)?$/i.test(answer.trim())
}

function describeMerge({ run, target, conflicts, checks }: MergePreview): string {
  if (!target) return `The work of run ${run}:\n`
  const verification =
    checks.length > 0 ? `after ${count(checks.length, 'check')} of the merged tree` : 'with no check'
  const outcome = conflicts.length > 0 ? `which conflicts in ${listed(conflicts)}` : verification
  return `Run ${run} into ${target.branch}, ${outcome}:\n`
}

/** After a conflict or a failed check. Rethrows `error` unless the developer has it sent. */
async function offerToAgent(command: Command, run: string, error: unknown): Promise<never> {
  const { merge_failure, base } = error instanceof Refusal ? await call('branch.status', { run }) : {}
  // An agent has no part in the merge commit that a hook refuses.
  if (!merge_failure || merge_failure.check === HOOK_CHECKS.merge) throw error
  note(messageOf(error))
  if (await confirm('Send this to an agent of the run?')) {
    const from = merge_failure.into === base ? undefined : merge_failure.into
    const updated = await withProgress(command, `Updating ${run}`, call('branch.update', { run, from, env }))
    note(updated.message.split('\n').at(-1) ?? '')
  }
  throw new Refusal('Nothing was merged.')
}

async function mergeRun(name: string, options: MergeOptions, command: Command): Promise<void> {
  const { into, dismiss, message, includeDropped: include_dropped } = options
  const preview = await call('diff.run', { run: name, into, pin: options.preview, env })
  const { run, tip, target, conflicts, total, dropped, warnings } = preview
  if (options.preview) await printDiff(command, preview, false, describeMerge(preview))
  else if (!wantsJson(command) && target && total.files > 0)
    process.stdout.write(`${inert(describeMerge(preview) + summarizeDiff(preview))}\n`)
  warnings.forEach(note)
  if (dropped && (options.preview || include_dropped)) note(dropped)
  if (options.preview) return

  const isInteractive = !options.yes && !wantsJson(command) && process.stdin.isTTY && process.stdout.isTTY
  const asks =
    isInteractive && target && total.files > 0 && conflicts.length === 0 && (!dropped || include_dropped)
  if (asks && !(await confirm(`Merge into ${target.branch}?`))) throw new Refusal('Nothing was merged.')
  // An answer holds for the target as it was shown. With no question, a merge may wait its turn behind another.
  const merging = call('branch.merge', {
    run,
    into,
    tip,
    target: asks ? target : undefined,
    dismiss,
    message,
    include_dropped,
    env,
  })
  const result = await withProgress(command, `Checking and merging ${run}`, merging).catch((error: unknown) =>
    isInteractive ? offerToAgent(command, run, error) : Promise.reject(error),
  )
  print(command, result, ({ commit, already }) =>
    already
      ? `${result.into} has all of run ${run} already.`
      : `Merged run ${run} into ${result.into}, now at ${commit.slice(0, 12)}.`,
  )
}

export function createDismissOption(): Option {
  return new Option('--dismiss <check>', 'leave out the check with this command; may be repeated').argParser(
    (check, earlier: string[] = []) => [...earlier, check],
  )
}

export function addMergeCommand(program: Command): void {
  program
    .command('merge <run>')
    .description("check a run's landed work merged with its base branch, then move that branch")
    .option('--into <branch>', "merge into this branch in place of the run's base")
    .option('-m, --message <text>', "the merge commit's message")
    .addOption(createDismissOption())
    .option('--include-dropped', 'also take commits that the base has dropped since the run took them')
    .option('--preview', 'print the whole diff and merge nothing')
    .option('-y, --yes', 'do not ask first')
    .action(mergeRun)
}
