import { resolve } from 'node:path'
import type { Command } from 'commander'
import { print } from '../output.ts'
import { whileBusy } from '../progress.ts'

export function addEvolveCommand(program: Command): void {
  program
    .command('evolve')
    .description('propose a better tuning for a flock file, from the episodes of its past runs')
    .argument('[file]', 'the flock file', 'flock.toml')
    .option('--write', 'apply the proposal to the file')
    .action(async (file: string, { write = false }, command: Command) => {
      const { evolveFile } = await import('../evolution.ts')
      const { result, words } = whileBusy(command, 'Replaying past runs', () =>
        evolveFile(resolve(file), write),
      )
      print(command, result, () => words)
    })
}
