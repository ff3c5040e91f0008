import type { Command } from 'commander'
import { Refusal } from '../../api/refusal.ts'
import { Home } from '../../store/home.ts'
import { print, table } from '../output.ts'
import { withProgress } from '../progress.ts'

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check what Flock needs, and which agents are installed; starts nothing')
    .action(async (_, command: Command) => {
      const { examine } = await import('../doctor.ts')
      const findings = await withProgress(command, 'Asking each program for its version', examine(new Home()))
      const rows = findings.map(({ name, status, detail }) => [name, status, detail])
      print(command, findings, () => table(['CHECK', 'STATUS', 'DETAIL'], rows, ''))
      const failed = findings.filter(({ status }) => status === 'problem').map(({ name }) => name)
      if (failed.length > 0) throw new Refusal(`There is a problem with: ${failed.join(', ')}.`)
    })
}
