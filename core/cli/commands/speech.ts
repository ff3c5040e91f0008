import { Argument, InvalidArgumentError, Option, type Command } from 'commander'
import { parseJson } from '../../api/bounded-json.ts'
import type { Commitment } from '../../api/commitments.ts'
import { describeIssues } from '../../api/method.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Recovery, Verdict } from '../../api/speech.ts'
import { repeated } from '../arguments.ts'
import { call } from '../client.ts'
import { print, table } from '../output.ts'

type About = { to?: string[]; digest?: string }
type Comment = { path: string; line: number; text: string }

const sent = ({ id, held }: { id: string; held?: string }) =>
  held ? `Recorded as ${id}. ${held}` : `Sent as ${id}.`
const headline = ({ id, owner, state, condition }: Commitment) =>
  `${id} (${owner.name}) is ${state}: ${condition}`

async function milliseconds(text: string | undefined): Promise<number | undefined> {
  const { Duration } = await import('../../api/duration.ts')
  const { data, error } = Duration.optional().safeParse(text)
  if (error) throw new Refusal(describeIssues(error))
  return data
}

function lineComment(value: string, earlier: Comment[] = []): Comment[] {
  const [, path, line, text] = /^(.+?):(\d+):(.+)$/s.exec(value) ?? []
  if (!path || !text) throw new InvalidArgumentError('Write it as PATH:LINE:TEXT.')
  return [...earlier, { path, line: Number(line), text }]
}

function aboutClaim(command: Command): Command {
  return command
    .option('--to <participant>', 'a recipient; by default, everyone involved', repeated)
    .option('--digest <digest>', 'the digest that you examined, or its start')
}

export function addSpeechCommands(program: Command): void {
  aboutClaim(program.command('vote <claim>'))
    .description('give your verdict on a claim')
    .addArgument(new Argument('<verdict>').choices(['verified', 'unsure', 'refuted']))
    .option('--supersedes <message>', 'your earlier vote, if you have changed your mind')
    .option('--reason <text>', 'what you found')
    .action(async (claim: string, verdict: Verdict, options: About, command: Command) =>
      print(command, await call('message.vote', { claim, verdict, ...options }), sent),
    )

  aboutClaim(program.command('critique <claim> [text]'))
    .description('object to a claim; a major critique blocks it')
    .addOption(
      new Option('--severity <severity>', 'a minor one is only a remark')
        .choices(['minor', 'major'])
        .makeOptionMandatory(),
    )
    .option('--comment <path:line:text>', 'a comment on one line', lineComment)
    .action(async (claim: string, text: string | undefined, _, command: Command) => {
      const { comment, ...options } = command.opts<
        About & { severity: 'minor' | 'major'; comment?: Comment[] }
      >()
      print(command, await call('message.critique', { claim, text, comments: comment, ...options }), sent)
    })

  program
    .command('commit <condition>')
    .description('take on an obligation, which `flk commitment done` completes')
    .option('--deadline <duration>', 'such as 30m, which is the default')
    .addOption(
      new Option('--recovery <rule>', 'what happens at the deadline; escalate by default').choices([
        'remind',
        'retry',
        'reassign',
        'escalate',
      ]),
    )
    .option('--reassign-to <participant>', 'who takes over under the rule `reassign`')
    .option('--waits-for <participant>', 'who must act before you can', repeated)
    .option('--claim <claim>', 'the claim that it concerns')
    .action(async (condition: string, _, command: Command) => {
      const { deadline, reassignTo, waitsFor, ...options } = command.opts<{
        deadline?: string
        recovery?: Recovery
        reassignTo?: string
        waitsFor?: string[]
        claim?: string
      }>()
      const terms = {
        deadline_ms: await milliseconds(deadline),
        reassign_to: reassignTo,
        waits_for: waitsFor,
      }
      print(command, await call('commitment.take', { condition, ...terms, ...options }), headline)
    })

  program
    .command('handoff <participant> [payload]')
    .description('pass work to another participant, as data; the payload is JSON')
    .option('--commitment <commitment>', 'a commitment of yours, which becomes theirs')
    .option('--claim <claim>', 'a claim to look at')
    .option('--task <task>', 'a task that it concerns')
    .option('--slot <slot>', 'a blackboard slot to read', repeated)
    .action(
      async (
        to: string,
        json: string | undefined,
        { slot, ...options }: { slot?: string[] },
        command: Command,
      ) => {
        const payload = json === undefined ? undefined : parseJson(json)
        print(command, await call('commitment.handoff', { to, payload, slots: slot, ...options }), sent)
      },
    )

  program
    .command('inbox')
    .description('read the messages that are waiting for you')
    .option('--all', 'also those you have read before')
    .action(async (options: { all?: boolean }, command: Command) =>
      print(command, await call('message.inbox', options), (rows) =>
        table(
          ['ID', 'FROM', 'KIND', 'CLAIM', 'SAYS'],
          rows.map(({ id, sender_name, kind, claim, text }) => [id, sender_name, kind, claim, text]),
          'No messages are waiting.',
        ),
      ),
    )

  const commitments = program.command('commitment').description('see and end commitments')
  commitments
    .command('list')
    .description('list who owes what')
    .option('--all', 'also those that have ended')
    .action(async (options: { all?: boolean }, command: Command) =>
      print(command, await call('commitment.list', options), (rows) =>
        table(
          ['ID', 'OWNER', 'CONDITION', 'STATE', 'OWNER IS', 'WHY'],
          rows.map((row) => [row.id, row.owner.name, row.condition, row.state, row.liveness, row.why]),
          'No one owes anything.',
        ),
      ),
    )
  commitments
    .command('done <commitment>')
    .description('say that the condition of your commitment is met')
    .action(async (commitment: string, _, command: Command) =>
      print(command, await call('commitment.satisfy', { commitment }), headline),
    )
  commitments
    .command('extend <commitment> [duration]')
    .description('start a deadline afresh')
    .action(async (commitment: string, duration: string | undefined, _, command: Command) =>
      print(
        command,
        await call('commitment.extend', { commitment, deadline_ms: await milliseconds(duration) }),
        headline,
      ),
    )
  commitments
    .command('cancel <commitment>')
    .description('release its owner, which is the way out of a deadlock')
    .action(async (commitment: string, _, command: Command) =>
      print(command, await call('commitment.cancel', { commitment }), headline),
    )
}
