import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { existsSync } from 'node:fs'
import { Refusal } from '../api/refusal.ts'
import { withoutLeaks } from '../panes/environment.ts'
import { APART, onPath } from '../panes/side-process.ts'
import { WINDOWS } from '../store/platform.ts'
import { decodePaths } from './paths.ts'

/** Whatever the user has configured, these commands run no hook, ask nothing and leave no process behind. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.safecrlf=false',
  'core.ignoreStat=false',
  'commit.gpgSign=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'merge.autoStash=false',
  'merge.verifySignatures=false',
  'rerere.enabled=false',
  'submodule.recurse=false',
  // A worktree lies deep in the data directory.
  ...(WINDOWS ? ['core.longpaths=true'] : []),
].flatMap((setting) => ['-c', setting])

/** Unless a filter is `required`, git reports its failure, uses the unfiltered content and exits with 0. */
const FILTER_FAILURE =
  /^error: (external filter .* failed|cannot fork to run (external filter|subprocess)|initialization for subprocess)/m

/** The host answers nothing while it waits for a synchronous command. */
const SYNC_TIMEOUT_MS = 10_000

export type Environment = Record<string, string | undefined>
export type EnvironmentSource = () => Environment | Promise<Environment>

export interface GitOptions {
  input?: string | Buffer
  env?: Environment
  /** Git is killed once it has printed more than this. */
  maxBytes?: number
  /** For a command that may prompt. It gets no terminal, and is killed after this time. */
  timeoutMs?: number
  /** Leaves out Flock's overrides, to read a setting that they would hide. */
  withoutOverrides?: boolean
}

export interface GitResult {
  ok: boolean
  stdout: Buffer
  stderr: string
}

export class GitError extends Refusal {}

/** The command was killed, and may or may not have taken effect. */
export class GitTimeout extends GitError {}

/** The GIT_ variables that say who the developer is and where their git is set up. Others change what commands do. */
const DEVELOPERS_OWN =
  /^GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL)|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|EXEC_PATH|SSH.*|SSL_.*|LFS_.*)$/

let hostEnvironment: Environment = withoutLeaks(process.env)
let pendingHostEnvironment: Promise<unknown> | undefined

/**
 * Sets the environment of commands that belong to no run. An app that is opened from the desktop has to ask a login
 * shell for it, so commands wait for a promise.
 */
export function inheritForGit(env: Environment | Promise<Environment>): void {
  if (env instanceof Promise) pendingHostEnvironment = env.then(inheritForGit)
  else hostEnvironment = env
}

export async function getHostEnvironment(): Promise<Environment> {
  await pendingHostEnvironment
  return hostEnvironment
}

function buildEnvironment(inherited: Environment, variables: Environment): Environment {
  const allowed = Object.entries(inherited).filter(
    ([name]) => !name.startsWith('GIT_') || DEVELOPERS_OWN.test(name),
  )
  return {
    ...Object.fromEntries(allowed),
    LC_ALL: 'C',
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    ...variables,
  }
}

/** The git CLI, run in one directory. Filters and signing programs are found in the environment of `source`. */
export class Git {
  readonly directory: string
  readonly #source: EnvironmentSource
  readonly #variables: Environment

  constructor(
    directory: string,
    source: EnvironmentSource = getHostEnvironment,
    variables: Environment = {},
  ) {
    this.directory = directory
    this.#source = source
    this.#variables = variables
  }

  /** Git in another directory, with the same inherited environment. */
  at(directory: string): Git {
    return new Git(directory, this.#source)
  }

  withIndex(indexFile: string): Git {
    return new Git(this.directory, this.#source, { GIT_INDEX_FILE: indexFile })
  }

  async getEnvironment(): Promise<Environment> {
    return buildEnvironment(await this.#source(), this.#variables)
  }

  async spawn(args: string[], options: GitOptions = {}): Promise<ChildProcessWithoutNullStreams> {
    const env = { ...(await this.getEnvironment()), ...options.env }
    const child = spawn(onPath('git', env), [...(options.withoutOverrides ? [] : SETTINGS), ...args], {
      cwd: this.directory,
      env,
      windowsHide: true,
      ...(options.timeoutMs && { ...APART, timeout: options.timeoutMs }),
    })
    // Git may exit without reading its input; its exit code tells why.
    child.stdin.on('error', () => {})
    return new Promise((resolve, reject) => {
      child.on('spawn', () => resolve(child)).on('error', (error) => reject(this.#describeSpawnError(error)))
    })
  }

  /** Resolves whatever the exit code. */
  async attempt(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const { input, maxBytes = Infinity } = options
    const child = await this.spawn(args, options)
    const stdout: Buffer[] = []
    let byteCount = 0
    let stderr = ''
    child.stdout.on('data', (chunk: Buffer) => {
      stdout.push(chunk)
      if ((byteCount += chunk.length) > maxBytes) child.kill()
    })
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text))
    child.stdin.end(input)
    const exitCode = await new Promise((resolve) => child.on('close', resolve))
    const ok = (exitCode === 0 || byteCount > maxBytes) && !FILTER_FAILURE.test(stderr)
    return { ok, stdout: Buffer.concat(stdout), stderr: stderr.trim() }
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const { ok, stdout, stderr } = await this.attempt(args, options)
    if (!ok) throw this.#describeFailure(args, stderr || String(stdout))
    return stdout
  }

  async run(args: string[], options?: GitOptions): Promise<string> {
    return String(await this.bytes(args, options)).replace(/\n$/, '')
  }

  /** The fields of `-z` output. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return decodePaths(await this.bytes(args, options))
      .split('\0')
      .slice(0, -1)
  }

  /** For a question that git answers with its exit code: undefined means no. */
  async ask(args: string[], options?: GitOptions): Promise<string | undefined> {
    const { ok, stdout } = await this.attempt(args, options)
    return ok ? String(stdout).replace(/\n$/, '') : undefined
  }

  /** Blocks the host, for the few ref operations between which no message may be handled. They run no filter. */
  runSync(
    args: string[],
    { input, timeoutMs = SYNC_TIMEOUT_MS }: { input?: string; timeoutMs?: number } = {},
  ): string {
    const env = buildEnvironment(hostEnvironment, this.#variables)
    const options = {
      cwd: this.directory,
      env,
      input,
      encoding: 'utf8',
      windowsHide: true,
      timeout: timeoutMs,
    } as const
    const { error, status, stdout, stderr } = spawnSync(onPath('git', env), [...SETTINGS, ...args], options)
    if (error && 'code' in error && error.code === 'ETIMEDOUT')
      throw new GitTimeout(`git ${args[0]} timed out after ${timeoutMs} ms in ${this.directory}.`)
    if (error) throw this.#describeSpawnError(error)
    if (status !== 0) throw this.#describeFailure(args, stderr.trim())
    return stdout.replace(/\n$/, '')
  }

  #describeFailure(args: string[], output: string): GitError {
    const command = args.find((arg, index) => arg !== '-c' && args[index - 1] !== '-c')
    return new GitError(`git ${command} failed in ${this.directory}: ${output}`)
  }

  #describeSpawnError(error: Error): GitError {
    return new GitError(
      existsSync(this.directory)
        ? `Flock could not run git (${error.message}). Install git 2.34 or later.`
        : `The folder ${this.directory} no longer exists.`,
    )
  }
}
