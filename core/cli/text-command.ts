import { Command, type ParseOptionsResult } from 'commander'

const OPTION = /^(--|--?[a-z][\w-]*(=.*)?)$/is

/** A command for which `- a list` or `--force is wrong` is text, since no option is spelled like that. */
export class TextCommand extends Command {
  override createCommand(name?: string): Command {
    return new TextCommand(name)
  }

  override parseOptions(args: string[]): ParseOptionsResult {
    const { operands, unknown } = super.parseOptions(args)
    if (this.commands.length > 0 || unknown.some((word) => OPTION.test(word))) return { operands, unknown }
    return { operands: [...operands, ...unknown], unknown: [] }
  }
}
