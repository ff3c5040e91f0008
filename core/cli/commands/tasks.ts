import { InvalidArgumentError, type Command } from 'commander'
import { parseJson } from '../../api/bounded-json.ts'
import { getTaskLabel } from '../../api/run-outcome.ts'
import type { TaskRow } from '../../api/runs.ts'
import { numberFrom, repeated } from '../arguments.ts'
import { call } from '../client.ts'
import { print, table } from '../output.ts'

const MAX_WHY_LENGTH = 200

function listTasks(tasks: TaskRow[]): string {
  return table(
    ['TASK', 'STATE', 'PRESSURE', 'PANE', 'CLAIM', 'WHY'],
    tasks.map((task) => [
      task.id,
      getTaskLabel(task),
      task.pressure.toFixed(2),
      task.pane,
      task.claim,
      task.why.slice(0, MAX_WHY_LENGTH),
    ]),
    'No tasks. Start some with `flk run` or `flk new`.',
  )
}

const list = (value: string, earlier: string[] = []) => [
  ...earlier,
  ...value.split(',').map((one) => one.trim()),
]

/** A parser for a repeated option whose value has two parts. */
function pairs(separator: string, shape: string) {
  return (value: string, earlier: [string, string][] = []): [string, string][] => {
    const at = value.indexOf(separator)
    if (at < 1) throw new InvalidArgumentError(`Write it as ${shape}.`)
    return [...earlier, [value.slice(0, at), value.slice(at + 1)]]
  }
}

export function addTaskCommands(program: Command): void {
  const task = program.command('task').description('list, add, cancel and retry tasks')

  task
    .command('list')
    .description('list tasks with their state, pressure and why they wait')
    .option('--run <run>', 'of one run only')
    .option('--all', 'of every run there has been')
    .action(async (options, command: Command) => print(command, await call('task.list', options), listTasks))

  task
    .command('add <name>')
    .description('add a task to a run; the options are the keys of a flock file')
    .option('--to <run>', 'the run; the latest by default')
    .option('--run <command>', 'a shell command')
    .option('--agent <agent>', 'an agent, which works on --prompt')
    .option('--prompt <text>', 'what the agent is to do')
    .option('--arg <argument>', "an argument for the agent's command; may be repeated", repeated)
    .option('--plugin <module>', "the path of your own plugin, from the run's workspace")
    .option('--payload <json>', 'data for it', parseJson)
    .option('--needs <tasks>', 'tasks that must be accepted first', list)
    .option('--when <zone:signal>', 'a signal that must read above zero', pairs(':', 'ZONE:SIGNAL'))
    .option('--base-pressure <n>', 'its urgency; 1 by default', numberFrom(0))
    .option('--worktree', 'work in a worktree and end in a claim')
    .option('--check <command>', "the check of its claim, in place of the run's")
    .option('--approve <who>', 'manual or auto')
    .option('--review <agents>', 'agents that review its claim', list)
    .option('--paths <glob>', 'files that it will change; may be repeated', repeated)
    .option('--apart <tasks>', 'tasks that never run beside it', list)
    .option('--env <name=value>', 'a variable; may be repeated', pairs('=', 'NAME=VALUE'))
    .option('--attempts <n>', 'tries in all', numberFrom(1))
    .option('--deadline <duration>', 'the time that one attempt may take, such as 30m')
    .action(
      async (name: string, { to, arg, basePressure, when = [], env = [], ...keys }, command: Command) => {
        const definition = {
          ...keys,
          args: arg,
          base_pressure: basePressure,
          when: when.map(([zone, signal]: string[]) => ({ zone, signal })),
          env: Object.fromEntries(env),
        }
        print(command, await call('task.add', { run: to, name, definition }), (row) => listTasks([row]))
      },
    )

  const actions = {
    cancel: 'cancel a task and end its pane; its work stays in its worktree',
    retry: 'queue a failed, cancelled or stopped task again',
    claim: "claim a stopped task's worktree as it stands",
  }
  for (const [action, description] of Object.entries(actions)) {
    task
      .command(`${action} <task>`)
      .description(description)
      .action(async (id: string, _, command: Command) =>
        print(command, await call(`task.${action as keyof typeof actions}`, { task: id }), (row) =>
          listTasks([row]),
        ),
      )
  }

  task
    .command('reply <task> <text...>')
    .description("send a follow-up to a task's agent")
    .action(async (id: string, words: string[], _, command: Command) =>
      print(
        command,
        await call('task.reply', { task: id, text: words.join(' ') }),
        () => 'Queued for its agent.',
      ),
    )
}
