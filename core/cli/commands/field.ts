import type { Command } from 'commander'
import { parseJson } from '../../api/bounded-json.ts'
import { inertJson } from '../../api/inert-json.ts'
import { readStandardInput } from '../../store/standard-input.ts'
import { numberFrom } from '../arguments.ts'
import { call } from '../client.ts'
import { print, table } from '../output.ts'

const RUN = ['--run <run>', 'the run; your own, or else the latest, by default'] as const

async function fromArgumentOrStdin(text: string): Promise<unknown> {
  return parseJson(text === '-' ? await readStandardInput() : text)
}

export function addFieldCommands(program: Command): void {
  program
    .command('field')
    .description('show the pheromone field')
    .option('--run <run>', "read it with this run's half-life and boost")
    .action(async (options, command: Command) =>
      print(command, await call('field.read', options), ({ zones, herdr_wake_boost, wake_threshold }) => {
        const rows = Object.entries(zones).flatMap(([zone, signals]) =>
          Object.entries(signals).map(([signal, strength]) => [zone, signal, strength.toFixed(2)]),
        )
        const signals = table(['ZONE', 'SIGNAL', 'STRENGTH'], rows, 'The field is quiet.')
        return `${signals}\n\nherdr_wake_boost ${herdr_wake_boost.toFixed(2)}; tasks wake at ${wake_threshold}`
      }),
    )

  program
    .command('observe')
    .description('report something seen, which may deposit in the field')
    .argument(
      '<json>',
      'such as {"pheromone_deposits":[{"zone":"ci","signal":"red","amount":1}]}, or - for stdin',
    )
    .action(async (json: string, _, command: Command) => {
      const observation = (await fromArgumentOrStdin(json)) as Record<string, unknown>
      print(
        command,
        await call('field.observe', { observation }),
        ({ id, deposited }) => `Observed as ${id}. Deposits: ${deposited}.`,
      )
    })

  const slot = program.command('slot').description("read and write the blackboard's slots")
  slot
    .command('list')
    .description('list the slots')
    .option(...RUN)
    .action(async (options, command: Command) =>
      print(command, await call('slot.list', options), (slots) =>
        table(
          ['SLOT', 'VERSION', 'WRITER', 'VALUE'],
          slots.map(({ name, version, writer, value }) => [
            name,
            version,
            writer,
            JSON.stringify(value).slice(0, 80),
          ]),
          'No slots.',
        ),
      ),
    )
  slot
    .command('get <slot>')
    .description("print a slot's value; --json adds its version and schema")
    .option(...RUN)
    .action(async (name: string, options, command: Command) =>
      print(command, await call('slot.get', { name, ...options }), ({ value }) => inertJson(value)),
    )
  slot
    .command('set <slot> [json]')
    .description('write a slot, from stdin if no value is given')
    .option('--if-version <n>', 'only if it is still at this version', numberFrom(0))
    .option(...RUN)
    .action(async (name: string, json = '-', { run, ifVersion }, command: Command) => {
      const value = await fromArgumentOrStdin(json)
      print(
        command,
        await call('slot.set', { name, value, run, if_version: ifVersion }),
        ({ version }) => `"${name}" is at version ${version}.`,
      )
    })
}
