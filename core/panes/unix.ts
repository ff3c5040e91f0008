// All that panes need of Linux and macOS beyond what Node gives. For what is read from /proc here, macOS has
// `darwin-processes.ts`.
import { randomInt } from 'node:crypto'
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import type { Socket } from 'node:net'
import { bindLibc } from './libc.ts'
import type { ProcessInfo } from './process-info.ts'

const LINUX = process.platform === 'linux'
const POLLIN = 1
const RLIMIT_LOCKS = 10
/** Linux reports processor time in these, whatever its real tick. */
const MS_PER_TICK = 10

const getsockopt = bindLibc('int getsockopt(int, int, int, _Out_ int32_t *, _Inout_ uint32_t *)')
const tcgetpgrp = bindLibc('int tcgetpgrp(int)')
const poll = bindLibc('int poll(void *, unsigned long, int)')
const prlimit = LINUX ? bindLibc('int prlimit(int, int, const uint64_t *, _Out_ uint64_t *)') : undefined
const PAGE_BYTES = LINUX ? bindLibc('int getpagesize()')() : 0

/** A process may end between any two looks at it. */
function ifAlive<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}

function stateOf(letter = ''): ProcessInfo['state'] {
  return /^[Tt]/.test(letter) ? 'stopped' : /^[ZX]/.test(letter) ? 'dead' : 'running'
}

export function processInfo(pid: number): ProcessInfo | undefined {
  const stat = ifAlive(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))
  if (!stat) return undefined
  // The name before the last bracket may hold anything, spaces and brackets too.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  const field = (index: number) => Number(fields[index])
  return {
    pid,
    parent: field(1),
    session: field(3),
    foreground: field(5),
    state: stateOf(fields[0]),
    cpu_ms: (field(11) + field(12)) * MS_PER_TICK,
    memory_bytes: field(21) * PAGE_BYTES,
  }
}

export function allProcesses(): ProcessInfo[] {
  return readdirSync('/proc').flatMap((name) => (Number(name) > 0 && processInfo(Number(name))) || [])
}

export function commandLine(pid: number): string[] {
  return (ifAlive(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')) ?? '').split('\0').filter(Boolean)
}

export function currentFolder(pid: number): string | undefined {
  return ifAlive(() => readlinkSync(`/proc/${pid}/cwd`))
}

export function programFile(pid: number): string | undefined {
  return ifAlive(() => readlinkSync(`/proc/${pid}/exe`))
}

/** Says whether the process, or the group for a negative number, was there to get the signal. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  return ifAlive(() => process.kill(pid, name)) ?? false
}

/** The process group that a terminal gives its input to. */
export function foregroundOf(terminal: number): number | undefined {
  const group: number = tcgetpgrp(terminal)
  return group > 0 ? group : undefined
}

/** The process at the other end of a Unix socket. */
export function peerPid(socket: Socket): number | undefined {
  const fd = (socket as Socket & { _handle?: { fd: number } })._handle?.fd ?? -1
  // SOL_SOCKET and SO_PEERCRED, or SOL_LOCAL and LOCAL_PEERPID. Both answers start with the pid.
  const [level, option] = LINUX ? [1, 17] : [0, 2]
  const answer = new Int32Array(3)
  return getsockopt(fd, level, option, answer, Uint32Array.of(answer.byteLength)) === 0
    ? answer[0]
    : undefined
}

// A mark is a soft limit on file locks. Linux has not enforced that limit since 2.4, but still hands it down
// through fork and exec, so it stays with a daemon that has shed its parent, session and environment.

const MARKS = { from: 2 ** 40, to: 2 ** 48 }

export function newMark(): number {
  return randomInt(MARKS.from, MARKS.to)
}

/** Whether this process carries the mark of any pane, whichever data folder that belongs to. */
export function isMarked(): boolean {
  const mark = markOf(0) ?? 0
  return mark >= MARKS.from && mark < MARKS.to
}

function lockLimits(pid: number): BigUint64Array | undefined {
  const limits = new BigUint64Array(2)
  return prlimit?.(pid, RLIMIT_LOCKS, null, limits) === 0 ? limits : undefined
}

export function markOf(pid: number): number | undefined {
  const limits = lockLimits(pid)
  return limits && Number(limits[0])
}

/** Marks this process and whatever it starts from now on. With no mark given, it takes the mark off. */
export function setOwnMark(mark?: number): void {
  const hard = lockLimits(0)?.[1]
  if (hard !== undefined) prlimit?.(0, RLIMIT_LOCKS, BigUint64Array.of(BigInt(mark ?? hard), hard), null)
}

/** Says of each descriptor whether a read would not wait. */
export function readiness(descriptors: number[]): boolean[] {
  // A `struct pollfd` is the descriptor, then the events asked for and those found, in 16 bits each.
  const asked = new Int32Array(2 * descriptors.length)
  descriptors.forEach((descriptor, index) => {
    asked[2 * index] = descriptor
    asked[2 * index + 1] = POLLIN
  })
  poll(asked, descriptors.length, 0)
  return descriptors.map((_, index) => asked[2 * index + 1] !== POLLIN)
}
