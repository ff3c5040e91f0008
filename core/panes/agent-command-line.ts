import type { Launch } from '../api/launch.ts'
import { escapePrompt, opensCompletionList, padSlashCommand } from './prompt-syntax.ts'

/** Unlike `latest`, an index or a title, this names the same conversation tomorrow. */
const CONVERSATION_ID = /^\w[\w-]{19,}$/

/** Options that submit a prompt at start-up, or attach an image to it. */
const PROMPT_OPTIONS = ['-i', '--image', '--prompt', '--prompt-interactive']

interface Option {
  name: string
  value: string | undefined
  /** As it was typed, with its values. */
  args: string[]
}

const isOption = (arg: string) => /^-./.test(arg)

/** An agent's arguments as it reads them, but for whatever follows `--`. */
function parse(launch: Launch, args: string[]): { options: Option[]; words: string[] } {
  const options: Option[] = []
  const words: string[] = []
  let open: Option | undefined
  for (const arg of args) {
    if (arg === '--') break
    if (isOption(arg)) {
      const [, name = '', value] = /^([^=]*)(?:=(.*))?$/s.exec(arg) ?? []
      options.push((open = { name, value, args: [arg] }))
      // `-mopus` carries its value too.
      if (value !== undefined || /^-[^-]./.test(name) || launch.switches.includes(name)) open = undefined
    } else if (open) {
      open.value ??= arg
      open.args.push(arg)
      if (!launch.lists.includes(open.name)) open = undefined
    } else {
      words.push(arg)
    }
  }
  return { options, words }
}

export interface CommandLine {
  args: string[]
  /** Known here only if the arguments name it. */
  conversation_id: string | null
  /** What a resume is started with: the user's options, and no prompt. */
  kept: string[]
}

/** The user's arguments with `added` among them, or nothing if they start no conversation. */
export function commandLine(launch: Launch, typed: string[], added: string[]): CommandLine | undefined {
  const { options, words } = parse(launch, typed)
  const plain = (name = '') => launch.plain.includes(name)
  if (plain(words[0]) || options.some(({ name }) => plain(name))) return undefined

  const selectors = options.filter(({ name }) => launch.selectors.includes(name))
  const named = words[0] === launch.resume ? words[1] : selectors[0]?.value
  // After any subcommand, and before the user's options, so that theirs win.
  const at = typed.some(isOption) ? typed.findIndex(isOption) : typed.length
  return {
    args: [...typed.slice(0, at), ...added, ...typed.slice(at)],
    conversation_id: named && CONVERSATION_ID.test(named) ? named : null,
    kept: options
      .filter(({ name }) => !launch.selectors.includes(name) && !launch.once.includes(name))
      .flatMap((option) => option.args),
  }
}

/** The arguments that give an agent its first prompt, if it takes one that way. */
export function promptArguments(launch: Launch, prompt: string, agent?: string): string[] | undefined {
  const escaped = escapePrompt(prompt)
  // Even after `--`, "update" would be taken for that subcommand, and "/orders" would open a completion list.
  const isAmbiguous = [...launch.plain, launch.resume].includes(escaped) || opensCompletionList(escaped)
  const text = padSlashCommand(agent, isAmbiguous ? `${escaped} ` : escaped)
  return launch.prompt?.map((arg) => arg.replace('{prompt}', () => text))
}

/** `args` without the first prompt that they hold. */
export function removeFirstPrompt(launch: Launch, args: string[]): string[] {
  if (!commandLine(launch, args, [])) return args
  const { options, words } = parse(launch, args)
  const promptOptions = [
    ...parse(launch, launch.prompt ?? [])
      .options.filter(({ value }) => value?.includes('{prompt}'))
      .map(({ name }) => name),
    ...launch.once.filter((name) => PROMPT_OPTIONS.includes(name)),
  ]
  // Claude Code, Codex and Gemini CLI take a positional prompt. For another agent it may be a directory.
  const isPositional = launch.transcript !== undefined
  const isSubcommand = words[0] !== undefined && [launch.resume, 'fork'].includes(words[0])
  const subcommandLength = isSubcommand ? (options.some(({ name }) => name === '--last') ? 1 : 2) : 0
  const keepsOperands = args.includes('--') && !isPositional && !launch.prompt?.includes('--')
  return [
    ...(isPositional ? words.slice(0, subcommandLength) : words),
    ...options.filter(({ name }) => !promptOptions.includes(name)).flatMap((option) => option.args),
    ...(keepsOperands ? args.slice(args.indexOf('--')) : []),
  ]
}
