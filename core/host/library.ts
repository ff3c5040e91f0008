import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { FlockEngine as Engine, type EngineOptions } from '../engine/flock-engine.ts'
import { memoryJournal } from '../engine/memory-journal.ts'
import type { RunHost } from '../engine/run-host.ts'
import { Substrate } from '../engine/substrate.ts'
import { respelled, type Environment } from '../panes/environment.ts'
import { toShellCommand } from '../panes/shell-command.ts'
import { APART, killGroup, shScript } from '../panes/side-process.ts'
import { systemClock } from '../store/system-clock.ts'
import { newRunId } from './runs/run-ids.ts'

export type { Clock } from '../api/clock.ts'
export type { Deposit } from '../api/field.ts'
export type { Goal, GoalResult } from '../engine/flock-engine.ts'
export type { Attempt, RunHost } from '../engine/run-host.ts'
export type { TaskDescriptor } from '../engine/task-descriptor.ts'
export type {
  AgentReport,
  NextAction,
  Observation,
  Plugin,
  PluginContext,
  PluginManifest,
  TaskData,
  Work,
} from '../plugins/plugin.ts'

const OUTPUT_KEPT = 16_384

/** Runs commands as child processes of this one. Agents and claims need the app, or a `RunHost` of your own. */
export const localRunHost: RunHost = {
  async spawn(work, { run, task, signal }) {
    if (work.kind === 'none') return { outcome: 'finished', exit_code: null, output: '' }
    if (work.kind === 'agent' || task.descriptor.worktree) {
      throw new Error('localRunHost runs plain commands only. Use `flk run` for agents and worktrees')
    }
    const { env, deadline } = task.descriptor
    const sh = shScript(
      toShellCommand(work.command),
      [],
      respelled({ ...process.env, ...env } as Environment),
      'sh',
    )
    const child = spawn(sh.file, sh.args, {
      cwd: run.workspace,
      env: sh.env,
      stdio: ['ignore', 'pipe', 'pipe'],
      ...APART,
    })
    let output = ''
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-OUTPUT_KEPT)))
    }
    let overdue = false
    const end = () => {
      overdue = true
      if (child.pid) killGroup(child.pid)
    }
    const cancel = deadline === undefined ? undefined : systemClock.after(deadline, end)
    signal.addEventListener('abort', end)
    const [exit_code] = await once(child, 'close').finally(() => {
      cancel?.()
      signal.removeEventListener('abort', end)
    })
    return { outcome: overdue ? 'overdue' : 'exited', exit_code, output: output.trim() }
  },
}

/** The engine for use in a program of your own. Its journal and field are in memory. */
export class FlockEngine extends Engine {
  constructor({
    host = localRunHost,
    clock = systemClock,
    plugins,
  }: Partial<Pick<EngineOptions, 'host' | 'clock' | 'plugins'>> = {}) {
    super({ host, clock, plugins, newRunId, journal: memoryJournal(clock), substrate: new Substrate(clock) })
  }
}
