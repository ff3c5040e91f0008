import { homedir } from 'node:os'
import { delimiter } from 'node:path'
import { isChore, type Pane } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { Disconnected } from '../../api/rpc.ts'
import { MAX_CHECK_OUTPUT } from '../../api/speech.ts'
import type { Environment } from '../../panes/environment.ts'
import { toShellCommand } from '../../panes/shell-command.ts'
import { isWithin } from '../../store/folders.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes, PaneStart } from '../panes/panes.ts'
import type { RunBranch } from './ledger.ts'
import { workFolder } from './run-branches.ts'

const DEFAULT_TIMEOUT_MS = 30 * 60_000
/** A chore that the pane host's crash ended starts again after this, in case it was the cause. */
const RESTART_MS = 2000

/** Nobody watches these terminals, so a watch mode, a pager or a question would wait until the timeout. */
const UNATTENDED = { CI: 'true', PAGER: 'cat', GIT_PAGER: 'cat' }
/** Python trusts its cache for a source of the same size and second, which a quick run of checks can produce. */
const NO_STALE_CACHE = { PYTHONDONTWRITEBYTECODE: '1' }

/** A task's own variables, on top of the whole environment of whoever started it. */
export type Variables = Pick<PaneStart, 'env'> & { environment: Environment }

export interface Chore extends Variables {
  purpose: 'setup' | 'check'
  command: string
  run: RunBranch
  /** The top of the checkout. */
  root: string
  /** What it is for, as a person would say it. */
  subject: string
  timeout_ms?: number
  signal?: AbortSignal
  started?: (pane: Pane) => void
}

type Limits = Pick<Chore, 'timeout_ms' | 'signal'>

export interface Outcome {
  passed: boolean
  pane: string | null
  exit_code: number | null
  timed_out: boolean
  output: string
}

/** Setups and checks. Each runs in a pane with no role, so it is recorded and can approve nothing. */
export class Chores {
  readonly #kernel: Kernel
  readonly #panes: Panes

  constructor(kernel: Kernel, panes: Panes) {
    this.#kernel = kernel
    this.#panes = panes
  }

  async run(chore: Chore): Promise<Outcome> {
    for (;;) {
      chore.signal?.throwIfAborted()
      const pane = await this.#kernel.setbacks.outlast(() => this.#start(chore), chore.signal)
      chore.started?.(pane)
      const outcome = await this.outcome(pane, chore)
      if (outcome) return outcome
      await new Promise<void>((resolve) => this.#kernel.clock.after(RESTART_MS, resolve))
    }
  }

  /** Waits for a chore's pane. Undefined means that it was interrupted, or failed on a full disk, which says nothing about the work. */
  outcome({ id }: Pane, limits: Limits): Promise<Outcome | undefined> {
    return this.#finish(id, limits).catch(unlessDisconnected)
  }

  async #start({ purpose, command, run, root, subject, env, environment }: Chore): Promise<Pane> {
    if (this.#kernel.home.isFull) throw new Refusal(`The disk of ${this.#kernel.home.root} is full.`)
    return this.#panes.start({
      command: ['/bin/sh', '-c', `exec </dev/null; ${toShellCommand(command)}`],
      cwd: workFolder(run, root),
      name: `${purpose} of ${subject}`.slice(0, 100),
      environment,
      env: {
        ...UNATTENDED,
        ...NO_STALE_CACHE,
        ...env,
        ...retarget({ ...environment, ...env }, run.root, root),
      },
      purpose,
      run: run.run,
      workspace: run.workspace,
    })
  }

  async #finish(
    id: string,
    { timeout_ms = DEFAULT_TIMEOUT_MS, signal }: Limits,
  ): Promise<Outcome | undefined> {
    const { clock, closing } = this.#kernel
    const close = () => this.#kernel.background('Closing a chore', () => this.#panes.close(id))
    let timed_out = false
    signal?.addEventListener('abort', close)
    if (signal?.aborted) close()
    let pane = this.#panes.require(id)
    while (pane.state !== 'exited') {
      // A paused chore has no deadline, and gets its whole time again when it is resumed.
      // The time of day is left out of it, since a machine that slept has not run the chore meanwhile.
      const paused = pane.state === 'paused'
      const cancel = paused ? undefined : clock.after(timeout_ms, () => ((timed_out = true), close()))
      const moved = ({ state }: Pane) => state === 'exited' || (state === 'paused') !== paused
      pane = await this.#panes.until(id, moved, closing).finally(cancel)
    }
    signal?.removeEventListener('abort', close)
    const { exit_code, interrupted, closed } = pane
    const starved = this.#kernel.home.isFull
    const text = interrupted ? '' : await this.#panes.read(id, { all: true })
    // A server that it left running would answer the next check from this one's tree.
    await this.#panes.close(id)
    signal?.throwIfAborted()
    if (interrupted || (exit_code !== 0 && starved && !timed_out)) return undefined
    const output = text.trimEnd().slice(-MAX_CHECK_OUTPUT)
    return { passed: exit_code === 0 && !closed && !timed_out, pane: id, exit_code, timed_out, output }
  }

  /** The panes whose process runs in a folder. */
  liveIn(root: string): Pane[] {
    return this.#panes.live().filter(({ cwd }) => isWithin(root, cwd))
  }

  /** Ends the chores that an earlier host left in a checkout, before it is used again. */
  async clear(root: string): Promise<void> {
    await Promise.all(
      this.liveIn(root)
        .filter(isChore)
        .map(({ id }) => this.#panes.close(id)),
    )
  }
}

function unlessDisconnected(error: unknown): undefined {
  if (!(error instanceof Disconnected)) throw error
}

export function describeFailure(what: string, { timed_out, exit_code, output }: Outcome): string {
  const failed = exit_code === null ? 'failed' : `failed with exit code ${exit_code}`
  return `${what} ${timed_out ? 'timed out' : failed}.\n${output}`.trimEnd()
}

/**
 * Points the search paths that lead into the developer's checkout at another. With their own virtual
 * environment active, a check would import their files instead of the claimed ones.
 */
export function retarget(env: Environment, from: string, to: string): Environment {
  if (isWithin(from, homedir())) return {}
  const moved = (path: string) =>
    isWithin(from, path) && !isWithin(to, path) ? to + path.slice(from.length) : path
  const isVirtual = (path: string) =>
    [`${env.VIRTUAL_ENV}/bin`, `${env.VIRTUAL_ENV}\\Scripts`].includes(path) ||
    /\/\.?v?env\/bin$|\\\.?v?env\\Scripts$/.test(path)
  const changed: Environment = {}
  for (const name of ['PATH', 'PYTHONPATH', 'NODE_PATH', 'VIRTUAL_ENV']) {
    const paths = env[name]?.split(delimiter) ?? []
    // Other tools that only the developer's checkout has stay within reach.
    const next = paths.flatMap((path) => [
      ...new Set([moved(path), ...(name === 'PATH' && !isVirtual(path) ? [path] : [])]),
    ])
    if (paths.some((path) => moved(path) !== path)) changed[name] = next.join(delimiter)
  }
  return changed
}
