import { homedir } from 'node:os'
import { basename, join } from 'node:path'
import type { Launch } from '../api/launch.ts'
import { shellWord } from '../api/shell-word.ts'
import { AgentManifests } from '../store/agent-manifests.ts'
import { Home } from '../store/home.ts'
import { keepFile } from '../store/keep-file.ts'
import { readAccountVariables } from './account-variables.ts'
import { commandLine } from './agent-command-line.ts'
import { appendToLog, LOG_VARIABLE } from './conversation-log.ts'
import type { Environment } from './environment.ts'
import { programName } from './executable.ts'

type Inherited = Partial<Environment>

const isTable = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Tables are merged and lists joined. Where they differ otherwise, the user's value stands. */
function merged(users: unknown, ours: unknown): unknown {
  if (Array.isArray(users) && Array.isArray(ours)) return [...new Set([...users, ...ours])]
  if (!isTable(users) || !isTable(ours)) return users ?? ours
  const all = new Map(Object.entries(users))
  for (const [key, value] of Object.entries(ours)) all.set(key, merged(all.get(key), value))
  return Object.fromEntries(all)
}

function jsonVariables(launch: Launch, env: Inherited, fill: (text: string) => string): [string, string][] {
  return Object.entries(launch.json_env).flatMap(([name, table]): [string, string][] => {
    const ours = JSON.parse(JSON.stringify(table), (_, value) =>
      typeof value === 'string' ? fill(value) : value,
    )
    try {
      return [[name, JSON.stringify(merged(JSON.parse(env[name] || '{}'), ours))]]
    } catch {
      // What the user has there is no plain JSON. It stays as it is, and the agent goes without.
      return []
    }
  })
}

/** What Flock adds to an agent's launch. `log` takes the pid, before the agent runs. */
function planLaunch(home: Home, agent: string, typed: string[], env: Inherited, cwd: string) {
  const { launch } = new AgentManifests(home).get(agent)
  const pane = env.FLOCK_PANE
  if (!launch || !pane) return undefined
  const files = home.path('launch', agent)
  const fill = (text: string) => text.replaceAll('{files}', () => files)
  const line = commandLine(launch, typed, launch.args.map(fill))
  if (!line) return undefined

  for (const [name, text] of Object.entries(launch.files)) keepFile(join(files, name), text)
  const file = join(home.folder('conversations'), `${pane}.jsonl`)
  const log = (pid: number) =>
    appendToLog(file, {
      type: 'launch',
      agent,
      at: Date.now(),
      pid,
      cwd,
      home: env.GEMINI_CLI_HOME || homedir(),
      kept: line.kept,
      account: readAccountVariables(env, launch.account_env),
      conversation_id: line.conversation_id,
      format: launch.transcript,
    })
  const variables: [string, string][] = [
    [LOG_VARIABLE, file],
    ['FLOCK_CLI', home.path('bin', 'flk')],
    ...jsonVariables(launch, env, fill),
  ]
  return { args: line.args, variables, log }
}

/** `flk shim`: logs a launch, and gives the shell commands that set its arguments and variables. */
export function prepareLaunch(agent: string, pid: number, typed: string[]): string {
  const plan = planLaunch(new Home(), agent, typed, process.env, process.cwd())
  if (!plan) return ''
  plan.log(pid)
  return [
    ...plan.variables.map((pair) => `export ${shellWord(pair.join('='))}`),
    `set -- ${plan.args.map(shellWord).join(' ')}`,
  ].join('\n')
}

/**
 * The same for a pane whose command is an agent's name, on Windows. No shim stands before an agent there, since
 * cmd.exe and Git's `sh` would each rewrite its arguments.
 */
export function launchWithoutShim({
  command,
  env,
  cwd,
}: {
  command: string[]
  env: Environment
  cwd: string
}) {
  const home = new Home()
  const [program = '', ...typed] = command
  if (program !== basename(program)) return undefined
  const agent = new AgentManifests(home)
    .all()
    .manifests.find(({ programs }) => programs.includes(programName(program)))
  const plan = agent && planLaunch(home, agent.name, typed, env, cwd)
  return (
    plan && {
      command: [program, ...plan.args],
      env: { ...env, ...Object.fromEntries(plan.variables) },
      log: plan.log,
    }
  )
}
