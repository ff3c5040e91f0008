import type { Command } from 'commander'
import type { Measure } from '../../api/metrics.ts'
import { Refusal } from '../../api/refusal.ts'
import { numberFrom } from '../arguments.ts'
import { call } from '../client.ts'
import { print, table } from '../output.ts'
import { whileBusy, withProgress } from '../progress.ts'

function figure({ value, unit }: Measure): string {
  if (value === null) return '-'
  if (unit === 'ms') return `${(value / 1000).toFixed(1)} s`
  return unit === 'count' ? String(value) : value.toFixed(3)
}

export function addProtocolCommands(program: Command): void {
  program
    .command('metrics')
    .description('measure the protocol over everything in the journal')
    .action(async (_, command: Command) =>
      print(command, await call('protocol.metrics', {}), (metrics) =>
        table(
          ['MEASURE', 'VALUE', 'BASIS'],
          Object.entries(metrics).map(([name, measure]) => [name, figure(measure), measure.basis]),
          '',
        ),
      ),
    )

  program
    .command('drill [file]')
    .description("run a flock file's quorum rules against injected faults, in a scratch state; needs no host")
    .option('--schedules <n>', 'schedules for each fault', numberFrom(1, 100_000), 200)
    .option('--seed <n>', 'the seed of the first', numberFrom(0, 2 ** 30), 1)
    .action(
      async (file: string | undefined, options: { seed: number; schedules: number }, command: Command) => {
        const { drillFile, describeDrill } = await import('../drill.ts')
        const report = whileBusy(command, 'Playing faults against the rules', () => drillFile(file, options))
        print(command, report, describeDrill)
        if (!report.held) throw new Refusal('A rule did not hold.')
      },
    )

  program
    .command('audit [claim]')
    .description("verify the journal's chain and signatures, and explain a claim step by step; needs no host")
    .action(async (claim: string | undefined, _, command: Command) => {
      const { audit, describeAudit } = await import('../audit.ts')
      const report = await withProgress(command, 'Verifying the journal', audit(claim))
      print(command, report, describeAudit)
      if (!report.ok) throw new Refusal(`The journal has been changed. ${report.findings[0]?.text}`)
    })
}
