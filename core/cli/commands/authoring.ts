import { existsSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Command } from 'commander'
import { Refusal } from '../../api/refusal.ts'
import { print } from '../output.ts'

export function addAuthoringCommands(program: Command): void {
  program
    .command('init')
    .description("write a first flock.toml from the repository's own test command")
    .option('--print', 'print it, and write nothing')
    .action(async (options: { print?: boolean }, command: Command) => {
      const file = resolve('flock.toml')
      if (!options.print && existsSync(file))
        throw new Refusal(`${file} exists already. \`flk init --print\` shows what Flock would write.`)
      const { suggestPreparation } = await import('../../host/runs/suggestions.ts')
      const { flockTemplate } = await import('../flock-template.ts')
      const preparation = await suggestPreparation(process.cwd())
      const text = flockTemplate(preparation)
      if (!options.print) writeFileSync(file, text, { flag: 'wx' })
      const next = preparation.check
        ? 'Add your tasks'
        : 'No test command was found: set `check`, add your tasks'
      print(command, { file, text, ...preparation }, () =>
        options.print ? text.trimEnd() : `${text}\nWrote ${file}. ${next}, then \`flk run\`.`,
      )
    })

  program
    .command('schema')
    .description('print the JSON Schema of flock.toml, for editors')
    .action(async () => {
      const { flockSchema } = await import('../flock-template.ts')
      process.stdout.write(`${JSON.stringify(flockSchema(), null, 2)}\n`)
    })
}
