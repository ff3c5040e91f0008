import type { Command } from 'commander'
import { TRUNCATED_DIALOG, type Dialog, type Explanation } from '../../api/agent-status.ts'
import type { AttentionItem } from '../../api/attention.ts'
import { numberFrom } from '../arguments.ts'
import { call } from '../client.ts'
import { print, table } from '../output.ts'
import { note, withProgress } from '../progress.ts'

/** A prompt that is still waiting after this long says what it waits for. */
const SAY_WHY_MS = 2000

function describeDialog(pane: string, { id, question, detail, options, truncated }: Dialog): string[] {
  const name = /^[\w.-]+$/.test(pane) ? pane : 'PANE'
  if (truncated)
    return ['', detail || question, '', `${TRUNCATED_DIALOG} Open it with: flk pane attach ${name}`]
  return [
    '',
    detail || question,
    ...options.map((option, index) => `  ${index + 1}. ${option}`),
    options.length > 0
      ? `Answer with: flk pane answer ${name} NUMBER --dialog ${id}`
      : 'Answer it in the pane.',
  ]
}

function describe(pane: string, { state, status, evidence }: Explanation): string {
  const { failure, dialog } = status ?? {}
  const reset = failure?.resets_at ? ` (until ${new Date(failure.resets_at).toLocaleString()})` : ''
  return [
    failure ? `${state}: ${failure.cause}${reset}` : state,
    ...evidence.map((line) => `- ${line}`),
    ...(dialog ? describeDialog(pane, dialog) : []),
  ].join('\n')
}

async function prompt(
  pane: string,
  text: string,
  options: { queue?: true; timeout?: number },
  command: Command,
) {
  if (options.queue) {
    const [queued] = await call('prompt.queue', { panes: [pane], text })
    return print(command, queued, (row) => row?.id ?? '')
  }
  const sayWhy = async () => {
    const why = (await call('prompt.list', {})).findLast((row) => row.text === text)?.why
    if (why) note(`Waiting. ${why}`)
  }
  // If the host is gone, the prompt's own call says so.
  const timer = setTimeout(() => sayWhy().catch(() => {}), SAY_WHY_MS)
  const timeout_ms = options.timeout === undefined ? undefined : options.timeout * 1000
  const prompting = call('pane.prompt', { pane, text, timeout_ms }).finally(() => clearTimeout(timer))
  print(command, await withProgress(command, `Prompting ${pane}`, prompting))
}

function needsTable(items: AttentionItem[]): string {
  const mark = ({ unread, snoozed_until }: AttentionItem) => (snoozed_until ? 'snoozed' : unread ? 'new' : '')
  const rows = items.map((item) => [
    mark(item),
    item.kind,
    item.claim ?? item.pane ?? item.task ?? '',
    item.title,
    // The end of a held run's detail says how to go on, and a prompt's holds its reason.
    item.held_run || item.prompt ? item.detail : (item.last_reply ?? item.detail).slice(0, 100),
  ])
  const listing = table(['', 'KIND', 'ID', 'WHO', 'WHAT'], rows, 'Nothing needs you.')
  const asking = items.find(({ dialog }) => dialog && !dialog.truncated)?.pane
  const hints = items
    .filter(({ dialog }) => dialog?.truncated)
    .map(
      ({ pane }) =>
        `The dialog of ${pane} is cut off. Read and answer it in the pane: \`flk pane attach ${pane}\`.`,
    )
  if (asking) hints.unshift(`\`flk pane explain ${asking}\` shows the whole dialog, and how to answer it.`)
  return hints.length > 0 ? `${listing}\n\n${hints.join('\n')}` : listing
}

export function addSupervisionCommands(program: Command, pane: Command): void {
  pane
    .command('explain <pane>')
    .description("name the evidence for a pane's state")
    .action(async (name: string, _, command: Command) =>
      print(command, await call('pane.explain', { pane: name }), (found) => describe(name, found)),
    )

  pane
    .command('prompt <pane> <text>')
    .description('submit a prompt to an agent and confirm that its turn began')
    .option('--timeout <seconds>', 'fail if the agent is still busy after this long', numberFrom(0))
    .option('--queue', 'return at once, and let it wait in the host, through dialogs too')
    .action(prompt)

  pane
    .command('answer <pane>')
    .description('pick an option of the dialog that `flk pane explain` shows')
    .argument('<option>', 'its number, from 1', numberFrom(1))
    .requiredOption('--dialog <id>', 'the dialog that you read; the answer is dropped if it has changed')
    .action(async (name: string, option: number, { dialog }: { dialog: string }, command: Command) =>
      print(command, await call('pane.answer', { pane: name, dialog, option: option - 1 })),
    )

  const prompts = program.command('prompt').description('see and cancel prompts that wait for an agent')
  prompts
    .command('list')
    .description('list the prompts that have not reached their agents')
    .action(async (_, command: Command) =>
      print(command, await call('prompt.list', {}), (rows) =>
        table(
          ['ID', 'PANE', 'STATE', 'PROMPT', 'WHY'],
          rows.map(({ id, pane, state, text, why }) => [id, pane, state, text.slice(0, 40), why]),
          'No prompt waits.',
        ),
      ),
    )
  prompts
    .command('cancel <id>')
    .description('drop a prompt that waits or has failed')
    .action(async (id: string, _, command: Command) => print(command, await call('prompt.cancel', { id })))

  program
    .command('needs')
    .description('list what needs you, most urgent first')
    .action(async (_, command: Command) => print(command, await call('attention.list', {}), needsTable))
}
