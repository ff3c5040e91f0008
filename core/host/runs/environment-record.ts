// What is stored of a run's environment, and how the environment is rebuilt from that.
import { delimiter } from 'node:path'
import type { Environment } from '../../panes/environment.ts'
import { realPath } from '../../store/folders.ts'
import { classifyVariable, isExistingPath } from './environment-variables.ts'
import type { ValueDigests } from './value-digests.ts'

export interface EnvironmentRecord {
  /** The values of the public variables. */
  values: Environment
  /** The session variables: a value if it is a path, such as an agent's socket, and otherwise null. */
  session: Record<string, string | null>
  /** The digests of the private variables. */
  digests: Record<string, string>
  salt: string
}

/** fnm puts a symlink on PATH that belongs to one shell and does not survive a reboot. */
function resolveShellSymlinks(path: string): string {
  return path
    .split(delimiter)
    .map((entry) => (entry.includes('fnm_multishells') && isExistingPath(entry) ? realPath(entry) : entry))
    .join(delimiter)
}

export async function createRecord(env: Environment, digests: ValueDigests): Promise<EnvironmentRecord> {
  const record: EnvironmentRecord = { values: {}, session: {}, digests: {}, salt: digests.salt }
  await Promise.all(
    Object.entries(env).map(async ([name, value]) => {
      const kind = classifyVariable(name, value)
      if (kind === 'public') record.values[name] = name === 'PATH' ? resolveShellSymlinks(value) : value
      if (kind === 'session') record.session[name] = isExistingPath(value) ? value : null
      if (kind === 'private') record.digests[name] = await digests.compute(record.salt, name, value)
    }),
  )
  return record
}

export function pickVariables(env: Environment, isPicked: (name: string, value: string) => boolean) {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => isPicked(name, value)))
}

/** Those of `names` for which `candidate` has the very value that the run started with. */
export async function findMatchingValues(
  record: EnvironmentRecord,
  names: string[],
  candidate: Environment,
  digests: ValueDigests,
): Promise<Environment> {
  const matching: Environment = {}
  await Promise.all(
    Object.entries(pickVariables(candidate, (name) => names.includes(name))).map(async ([name, value]) => {
      if ((await digests.compute(record.salt, name, value)) === record.digests[name]) matching[name] = value
    }),
  )
  return matching
}

/** The run's session variables: its own path while that exists, and otherwise the value in `currentLogin`. */
export function restoreSession({ session }: EnvironmentRecord, currentLogin: Environment): Environment {
  return Object.fromEntries(
    Object.entries(session).flatMap(([name, path]) => {
      const value = path !== null && isExistingPath(path) ? path : currentLogin[name]
      return value === undefined ? [] : [[name, value]]
    }),
  )
}

/** The pane host can outlive a login, whose sockets and temporary directory are then gone. */
export function replaceExpiredPaths(
  env: Environment,
  record: EnvironmentRecord,
  currentLogin: Environment,
): Environment {
  const isExpired = (name: string, value: string) => record.session[name] === value && !isExistingPath(value)
  const expired = pickVariables(env, isExpired)
  return {
    ...pickVariables(env, (name) => !(name in expired)),
    ...pickVariables(currentLogin, (name) => name in expired),
  }
}
