// Process information on macOS, from system calls: the pane host asks at each screen read, so it cannot spawn `ps`.
// Constants and offsets are those of XNU's <sys/proc_info.h> and <sys/sysctl.h>, the same on arm64 and x86-64.
import { bindLibc } from './libc.ts'
import type { ProcessInfo } from './process-info.ts'

const getsid = bindLibc('int getsid(int)')
const machTimebaseInfo = bindLibc('int mach_timebase_info(void *)')
const procListAllPids = bindLibc('int proc_listallpids(void *, int)')
const procPidInfo = bindLibc('int proc_pidinfo(int, int, uint64_t, void *, int)')
const procPidPath = bindLibc('int proc_pidpath(int, void *, uint32_t)')
const sysctl = bindLibc('int sysctl(const int *, unsigned int, void *, _Inout_ size_t *, void *, size_t)')

/** `struct proc_taskallinfo`. Refused for a zombie, and for a process of another user. */
const TASK_ALL_INFO = {
  flavor: 2,
  size: 232,
  status: 4,
  parent: 16,
  foreground: 112,
  residentBytes: 144,
  userTicks: 152,
  systemTicks: 160,
}
/** `struct proc_bsdshortinfo`. Available for every process, so an ancestry can be followed through `sudo`. */
const SHORT_BSD_INFO = { flavor: 13, size: 64, parent: 4, status: 12 }
/** `struct proc_vnodepathinfo`. */
const VNODE_PATH_INFO = { flavor: 9, size: 2352, workingDirectory: 152 }
const INCLUDE_ZOMBIES = 1
const PROC_PIDPATHINFO_MAXSIZE = 4096
const CTL_KERN = 1
const KERN_PROCARGS2 = 49
/** The value of `kern.argmax` since macOS 11. `sysctl` refuses a larger buffer. */
const ARG_MAX = 1024 * 1024
const ARGC_BYTES = 4
/** SSTOP and SZOMB. */
const STATES: Record<number, ProcessInfo['state']> = { 4: 'stopped', 5: 'dead' }

let msPerTick: number | undefined
let argumentsBuffer: Buffer | undefined

/** A Mach tick is 1 ns on x86-64, and 125/3 ns on Apple silicon. */
function readMsPerTick(): number {
  const timebase = Buffer.alloc(8)
  machTimebaseInfo(timebase)
  return timebase.readUInt32LE(0) / timebase.readUInt32LE(4) / 1e6
}

function readStruct(pid: number, { flavor, size }: { flavor: number; size: number }, argument = 0) {
  const struct = Buffer.alloc(size)
  return procPidInfo(pid, flavor, argument, struct, size) === size ? struct : undefined
}

export function processInfo(pid: number): ProcessInfo | undefined {
  const full = readStruct(pid, TASK_ALL_INFO)
  const struct = full ?? readStruct(pid, SHORT_BSD_INFO, INCLUDE_ZOMBIES)
  if (!struct) return undefined
  const offsets = full ? TASK_ALL_INFO : SHORT_BSD_INFO
  const readCounter = (offset: number) => Number(full?.readBigUInt64LE(offset) ?? 0)
  const ticks = readCounter(TASK_ALL_INFO.userTicks) + readCounter(TASK_ALL_INFO.systemTicks)
  return {
    pid,
    parent: struct.readUInt32LE(offsets.parent),
    session: getsid(pid),
    // -1 means unknown or no terminal, as on Linux.
    foreground: full?.readInt32LE(TASK_ALL_INFO.foreground) || -1,
    state: STATES[struct.readUInt32LE(offsets.status)] ?? 'running',
    cpu_ms: Math.round(ticks * (msPerTick ??= readMsPerTick())),
    memory_bytes: readCounter(TASK_ALL_INFO.residentBytes),
  }
}

export function allProcesses(): ProcessInfo[] {
  // A full buffer may have been truncated.
  for (let capacity = 2048; ; capacity *= 2) {
    const pids = new Int32Array(capacity)
    const pidCount = Math.max(0, procListAllPids(pids, pids.byteLength))
    if (pidCount < capacity)
      return [...pids.subarray(0, pidCount)].flatMap((pid) => (pid > 0 && processInfo(pid)) || [])
  }
}

/** The reply holds argc, the executable's path, NUL padding, the arguments, and then the environment. */
export function commandLine(pid: number): string[] {
  const reply = (argumentsBuffer ??= Buffer.alloc(ARG_MAX))
  const size: [number] = [reply.length]
  const name = Int32Array.of(CTL_KERN, KERN_PROCARGS2, pid)
  if (sysctl(name, name.length, reply, size, null, 0) !== 0) return []
  const strings = reply.toString('utf8', ARGC_BYTES, size[0]).replace(/^[^\0]*\0*/, '')
  return strings.split('\0', reply.readInt32LE(0)).filter(Boolean)
}

export function currentFolder(pid: number): string | undefined {
  const path = readStruct(pid, VNODE_PATH_INFO)?.subarray(VNODE_PATH_INFO.workingDirectory)
  return path?.toString('utf8', 0, path.indexOf(0)) || undefined
}

export function programFile(pid: number): string | undefined {
  const path = Buffer.alloc(PROC_PIDPATHINFO_MAXSIZE)
  const length = procPidPath(pid, path, path.length)
  return length > 0 ? path.toString('utf8', 0, length) : undefined
}
