import type { Range } from './text-lines.ts'

/** By program, what precedes a login or password in an option whose name does not say that it is one. */
const OPTIONS: Record<string, string> = {
  curl: String.raw`-[a-zA-Z]{0,8}[uU] ?|--(?:proxy-)?user `,
  'https?|xh': '(?:-a|--auth)[ =]',
  'mysql(?:dump|admin)?|mariadb(?:-dump)?': '-p',
  'mongo(?:sh|dump|restore)|(?:docker|podman|az) login': '-p ',
  // Later options belong to the command that it runs.
  sshpass: '(?<=sshpass )-p ?',
  '(?:redis|valkey)-cli': '-a ',
}

/** The bound keeps the time linear in the length of the text. */
const ARGUMENTS = String.raw`(?:\\\n|'[^'\n]{0,500}'|"[^"\n]{0,500}"|[^\n\v|;&]|(?<! )&){0,1000}`
const VALUE = String.raw`(?:'([^'\n]+)'|"([^"\n]+)"|([^\s'"<$-]\S*))`

const RULES = Object.entries(OPTIONS).map(([program, option]) => ({
  command: new RegExp(String.raw`(?<![\w.-])(?:${program}) ${ARGUMENTS}`, 'g'),
  value: new RegExp(String.raw`\s(?:${option})${VALUE}`, 'dg'),
}))

/** The logins and passwords in the options of well-known programs, as in `curl -u user:password`. */
export function findOptionLogins(text: string): Range[] {
  const logins: Range[] = []
  for (const { command, value } of RULES) {
    for (const { 0: commandLine, index } of text.matchAll(command)) {
      for (const { indices } of commandLine.matchAll(value)) {
        const [start = 0, end = 0] = indices?.slice(1).find(Boolean) ?? []
        logins.push({ start: index + start, end: index + end })
      }
    }
  }
  return logins
}
