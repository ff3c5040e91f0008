import { readFileSync } from 'node:fs'
import { Argument, type Command } from 'commander'
import { installation } from '../../store/installation.ts'

const SHELLS = ['bash', 'zsh', 'fish']

export function addCompletionCommands(program: Command): void {
  program
    .command('completion')
    .description('print the script with which a shell completes commands, options and names')
    .addArgument(new Argument('<shell>').choices(SHELLS))
    .action((shell: string) => {
      process.stdout.write(readFileSync(installation.resource('completions', `flk.${shell}`)))
    })

  // Those scripts call this with the line up to the cursor. Bash adds the end of it that it will replace.
  program
    .command('complete <line> [replaced]', { hidden: true })
    .action(async (line: string, replaced: string | undefined) => {
      const { complete } = await import('../completion/complete.ts')
      process.stdout.write((await complete(program, line, replaced)).map((one) => `${one}\n`).join(''))
    })
}
