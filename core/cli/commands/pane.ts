import { resolve } from 'node:path'
import { InvalidArgumentError, Option, type Command } from 'commander'
import type { Pane, PaneRole, PaneState, Size } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { readStandardInput } from '../../store/standard-input.ts'
import { systemClock } from '../../store/system-clock.ts'
import { numberFrom, repeated } from '../arguments.ts'
import { call, waitOn } from '../client.ts'
import { print, table } from '../output.ts'
import { withProgress } from '../progress.ts'

const STATES: PaneState[] = ['working', 'blocked', 'idle', 'failed', 'unknown', 'paused', 'exited']

function parseSize(text: string): Size {
  const [, cols, rows] = /^(\d+)x(\d+)$/.exec(text) ?? []
  if (!cols) throw new InvalidArgumentError('Give columns and rows, such as 120x36.')
  return { cols: Number(cols), rows: Number(rows) }
}

function parseStates(text: string, earlier: PaneState[] = []): PaneState[] {
  const states = text.split(',') as PaneState[]
  if (states.every((state) => STATES.includes(state))) return [...earlier, ...states]
  throw new InvalidArgumentError(`Give one or more of ${STATES.join(', ')}.`)
}

function describeState({ state, exit_code, interrupted, closed }: Pane): string {
  if (state !== 'exited') return state
  return `exited (${closed ? 'closed' : interrupted ? 'interrupted' : exit_code})`
}

function paneTable(panes: Pane[]): string {
  return table(
    ['ID', 'NAME', 'PID', 'STATE', 'COMMAND'],
    panes.map((pane) => [
      pane.id,
      pane.name,
      pane.pid,
      describeState(pane),
      pane.command.join(' ').slice(0, 60),
    ]),
    'No panes. Start one with `flk pane start -- COMMAND`.',
  )
}

interface StartOptions {
  name?: string
  cwd?: string
  size?: Size
  agent?: string
  role?: PaneRole[]
  record: boolean
}

async function start(
  words: string[],
  { cwd = '.', role, record, ...options }: StartOptions,
  command: Command,
) {
  const environment = process.env as Record<string, string>
  const pane = await call('pane.start', {
    ...options,
    command: words,
    cwd: resolve(cwd),
    roles: role,
    unrecorded: record ? undefined : true,
    environment,
  })
  print(command, pane, ({ id }) => id)
}

async function wait(
  pane: string,
  { until, timeout }: { until: PaneState[]; timeout?: number },
  command: Command,
) {
  let cancel = () => {}
  const timedOut = async (seconds: number) => {
    await new Promise<void>((done) => (cancel = systemClock.after(seconds * 1000, done)))
    // One last look, so that a timeout of 0 asks how things are now.
    const now = await call('pane.wait', { pane, until: STATES })
    if (until.includes(now.state)) return now
    throw new Refusal(
      `Timed out after ${seconds} s: the pane "${now.name}" is ${now.state}, not ${until.join(' or ')}.`,
    )
  }
  const waits = [waitOn('pane.wait', { pane, until }), ...(timeout === undefined ? [] : [timedOut(timeout)])]
  const waiting = Promise.race(waits).finally(() => cancel())
  print(
    command,
    await withProgress(command, `Waiting until ${pane} is ${until.join(' or ')}`, waiting),
    describeState,
  )
}

/** Adds `flk pane`, and gives it so that other areas can add commands of their own under it. */
export function addPaneCommands(program: Command): Command {
  const pane = program.command('pane').description('start, read and control terminal panes')

  pane
    .command('start')
    .description('start a command in a new pane, or the shell if none is given')
    .argument('[command...]', 'the program and its arguments, after --')
    .option('--name <name>', 'a name to use in place of its id')
    .option('--cwd <folder>', 'where it starts; the current folder by default')
    .option('--size <COLSxROWS>', 'its size until a window shows it; 120x36 by default', parseSize)
    .option('--agent <agent>', 'the agent that it runs; with no command, that agent is started')
    .option('--role <role>', 'drafter (the default), reviewer or integrator; may be repeated', repeated)
    .option('--no-record', 'keep its output out of the recording')
    .action(start)

  pane
    .command('list')
    .description('list the open panes')
    .option('--all', 'also closed panes, and those that ran a setup or a check')
    .action(async (options: { all?: boolean }, command: Command) =>
      print(command, await call('pane.list', options), paneTable),
    )

  pane
    .command('read <pane>')
    .description('print the screen of a live or past pane as text')
    .option('--all', 'print its whole history')
    .action(async (name: string, options: { all?: boolean }, command: Command) =>
      print(command, await call('pane.read', { pane: name, ...options }), ({ text }) => text),
    )

  pane
    .command('send <pane> [text]')
    .description('type text into a pane, as it is, with no Enter added')
    .option('--stdin', 'take the text from standard input')
    // Text such as -rf is typed like any other.
    .allowUnknownOption()
    .action(
      async (name: string, given: string | undefined, { stdin }: { stdin?: true }, command: Command) => {
        if (Boolean(stdin) === (given !== undefined)) command.error('error: give either a text or --stdin')
        const text = given ?? (await readStandardInput())
        print(command, await call('pane.send', { pane: name, text }))
      },
    )

  pane
    .command('wait <pane>')
    .description('wait until a pane is in some state')
    .addOption(
      new Option('--until <state>', 'one state, or several with commas')
        .choices(STATES)
        .argParser(parseStates)
        .makeOptionMandatory(),
    )
    .option('--timeout <seconds>', 'fail after this long', numberFrom(0))
    .action(wait)

  for (const [verb, description] of [
    ['pause', 'stop every process of a pane'],
    ['resume', 'let a paused pane go on'],
  ] as const) {
    pane
      .command(`${verb} [pane]`)
      .description(description)
      .option('--all', 'every pane')
      .action(async (name: string | undefined, { all }: { all?: true }, command: Command) => {
        if (Boolean(all) === (name !== undefined)) command.error('error: give either a pane or --all')
        print(command, await call(`pane.${verb}`, name === undefined ? { all: true } : { pane: name }))
      })
  }

  for (const [verb, description] of [
    ['close', 'end every process of a pane; its recording stays'],
    ['restart', "run an exited pane's command again, in its place"],
  ] as const) {
    pane
      .command(`${verb} <pane>`)
      .description(description)
      .action(async (name: string, _, command: Command) =>
        print(command, await call(`pane.${verb}`, { pane: name })),
      )
  }

  pane
    .command('rename <pane> <name>')
    .description('give a pane another name')
    .action(async (old: string, name: string, _, command: Command) =>
      print(command, await call('pane.rename', { pane: old, name })),
    )

  pane
    .command('attach <pane>')
    .description('use a pane from this terminal; Ctrl+] detaches')
    .action(async (name: string) => (await import('../attach.ts')).attach(name))

  return pane
}
