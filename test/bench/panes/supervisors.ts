// Flock and tmux, each doing the same job behind one shape: run programs, record them and watch their screens.
import { execFile, execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { spawn } from 'node-pty'
import { Console } from '../../support/console.ts'
import { Sandbox } from '../../support/sandbox.ts'
import { cpuMs } from './figures.ts'

export const SIZE = { cols: 120, rows: 36 }
/** How often a supervisor that is built on tmux captures every pane. */
const WATCH_MS = 500

type Started = { id: string; pid: number }

export interface Supervisor {
  name: string
  box: Sandbox
  /** The processes whose CPU time and memory count. */
  pids: number[]
  /** The CPU time so far of the other processes that it needs for the job. */
  helpersMs(): number
  start(script: string, agent?: string): Promise<Started>
  read(pane: Started): Promise<string>
  close(pane: Started): Promise<unknown>
  /** Attaches a client. Its function types a key, and resolves when the client has the echo. */
  attach(pane: Started): Promise<(key: string) => Promise<unknown>>
  stop(): Promise<void>
}

export type Flock = Supervisor & { window: Console }

async function flock(): Promise<Flock> {
  const box = new Sandbox()
  // For a profile, as with --cpu-prof or --perf-basic-prof.
  box.env.NODE_OPTIONS = process.env.FLOCK_BENCH_NODE_OPTIONS ?? ''
  const window = await new Console(box).connect()
  const { host_pid, pane_host_pid } = await box.json('status')
  return {
    name: 'Flock',
    box,
    window,
    pids: [host_pid, pane_host_pid],
    helpersMs: () => 0,
    start: (script, agent) => window.run(script, { agent, size: SIZE }),
    read: (pane) => window.read(pane),
    close: ({ id }) => window.call('pane.close', { pane: id }),
    async attach(pane) {
      const viewer = await window.view(pane)
      return (key) => (viewer.type(key), once(viewer.socket, 'message'))
    },
    stop: () => box.dispose(),
  }
}

/** Finds tmux, or installs it where that needs no password. */
export function tmuxVersion(): string {
  const version = () => spawnSync('tmux', ['-V'], { encoding: 'utf8' }).stdout?.trim()
  if (!version() && process.getuid() === 0)
    execFileSync('sh', ['-c', 'apt-get update && apt-get install -y tmux'], { stdio: ['ignore', 2, 2] })
  if (!version()) throw new Error('There is no tmux on PATH. Install it, as with `sudo apt install tmux`.')
  return version()
}

async function tmux(): Promise<Supervisor> {
  const box = new Sandbox()
  box.env.PATH = process.env.PATH
  const { env, root } = box
  const own = ['-S', join(root, 'tmux.sock'), '-f', '/dev/null']
  const run = async (...args: string[]) =>
    (await promisify(execFile)('tmux', [...own, ...args], { env })).stdout.trim()
  await run('new', '-d', '-x', `${SIZE.cols}`, '-y', `${SIZE.rows}`, 'cat', ';', 'set', '-g', 'status', 'off')
  const watched = new Set<string>()
  // A pane may close between this list and its capture.
  const capture = () =>
    run(...[...watched].flatMap((id) => ['capturep', '-p', '-t', id, ';'])).catch(() => {})
  const watch = setInterval(() => watched.size > 0 && capture(), WATCH_MS)
  const server = Number(await run('display', '-p', '#{pid}'))
  return {
    name: 'tmux',
    box,
    pids: [server],
    helpersMs() {
      // Its clients are the children that this process has waited for, counted in hundredths of a second.
      const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ').slice(13, 15)
      const pipes = readFileSync(`/proc/${server}/task/${server}/children`, 'utf8')
        .split(' ')
        .filter((pid) => pid && readlinkSync(`/proc/${pid}/fd/1`).endsWith('.log'))
        .map(Number)
      return 10 * (Number(user) + Number(system)) + cpuMs(pipes)
    },
    async start(script) {
      const made = await run('neww', '-d', '-P', '-F', '#{pane_id} #{pane_pid}', 'bash', '-c', script)
      const [id, pid] = made.split(' ')
      await run('pipe-pane', '-t', id, `exec cat > "$FLOCK_HOME-${pid}.log"`)
      watched.add(id)
      return { id, pid: Number(pid) }
    },
    read: ({ id }) => run('capturep', '-p', '-t', id),
    close: ({ id }) => (watched.delete(id), run('kill-pane', '-t', id)),
    async attach({ id }) {
      await run('select-window', '-t', id)
      const client = spawn('tmux', [...own, 'attach'], { env, name: 'xterm-256color', ...SIZE })
      let heard = (_output: string) => {}
      client.onData((output) => heard(output))
      await new Promise((resolve) => (heard = resolve))
      return (key) =>
        new Promise<void>((resolve) => {
          heard = (output) => output.includes(key) && resolve()
          client.write(key)
        })
    },
    async stop() {
      clearInterval(watch)
      await run('kill-server')
      await box.dispose()
    },
  }
}

export async function withFlock(work: (flock: Flock) => Promise<void>): Promise<void> {
  const started = await flock()
  await work(started).finally(started.stop)
}

export const besideTmux = (work: (both: Supervisor[]) => Promise<void>) =>
  withFlock(async (ours) => {
    const theirs = await tmux()
    await work([ours, theirs]).finally(theirs.stop)
  })
