import type { Command } from 'commander'
import type { StateChange } from '../../detection/replay.ts'
import { Home } from '../../store/home.ts'
import type { CastEvent } from '../../terminal/asciicast.ts'
import { print, table } from '../output.ts'

function remark({ state, dialog, failure, turn }: StateChange): string {
  if (failure) return failure.cause
  if (dialog) return `${dialog.question} [${dialog.options.join(' | ')}]`
  return state === 'idle' && turn ? `turn ${turn.count} ${turn.outcome}` : ''
}

async function detect(file: string, { agent }: { agent?: string }, command: Command): Promise<void> {
  const [{ AgentManifests }, { detectIn }, { readCastFile }] = await Promise.all([
    import('../../store/agent-manifests.ts'),
    import('../../detection/replay.ts'),
    import('../../store/cast-file.ts'),
  ])
  const manifest = agent === undefined ? undefined : new AgentManifests(new Home()).get(agent)
  const events: CastEvent[] = []
  const header = await readCastFile(file, (event) => events.push(event))
  print(command, detectIn({ ...header, events }, manifest), (changes) =>
    table(
      ['SECONDS', 'STATE', ''],
      changes.map((change) => [change.t.toFixed(2), change.state, remark(change)]),
      '',
    ),
  )
}

export function addDetectCommand(program: Command): void {
  program
    .command('detect <file>')
    .description('run the live detector over an asciicast recording; needs no host')
    .option('--agent <agent>', 'the agent that was recorded')
    .action(detect)
}
