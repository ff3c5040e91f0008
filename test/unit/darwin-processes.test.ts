// The replies here are constructed from the struct declarations in XNU's headers. None was recorded on a Mac.
import koffi from 'koffi'
import { beforeEach, expect, test, vi } from 'vitest'
import {
  allProcesses,
  commandLine,
  currentFolder,
  processInfo,
  programFile,
} from '../../core/panes/darwin-processes.ts'

vi.mock('../../core/panes/libc.ts', () => ({
  bindLibc:
    (declaration: string) =>
    (...args: unknown[]) =>
      systemCalls[/(\w+)\(/.exec(declaration)[1]](...args),
}))

const declareFields = (type: unknown, names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, type]))
const declareString = (length: number) => koffi.array('char', length, 'String')

// koffi computes the offsets by the C ABI, independently of those in the code under test.
const TaskAllInfo = koffi.struct({
  pbsd: koffi.struct({
    ...declareFields('uint32_t', 'flags status xstatus pid ppid uid gid ruid rgid svuid svgid rfu'),
    comm: declareString(16),
    name: declareString(32),
    ...declareFields('uint32_t', 'nfiles pgid pjobc tdev tpgid nice'),
    ...declareFields('uint64_t', 'start_tvsec start_tvusec'),
  }),
  ptinfo: koffi.struct({
    ...declareFields('uint64_t', 'virtual_size resident_size total_user total_system'),
    ...declareFields('uint64_t', 'threads_user threads_system'),
    ...declareFields('int32_t', 'policy faults pageins cow_faults messages_sent messages_received'),
    ...declareFields('int32_t', 'syscalls_mach syscalls_unix csw threadnum numrunning priority'),
  }),
})
const ShortBsdInfo = koffi.struct({
  ...declareFields('uint32_t', 'pid ppid pgid status'),
  comm: declareString(16),
  ...declareFields('uint32_t', 'flags uid gid ruid rgid svuid svgid rfu'),
})
const VnodeInfoPath = koffi.struct({
  stat: koffi.struct({
    dev: 'uint32_t',
    ...declareFields('uint16_t', 'mode nlink'),
    ino: 'uint64_t',
    ...declareFields('uint32_t', 'uid gid'),
    ...declareFields('int64_t', 'atime atimensec mtime mtimensec ctime ctimensec birthtime birthtimensec'),
    ...declareFields('int64_t', 'size blocks'),
    ...declareFields('uint32_t', 'blksize flags gen rdev'),
    qspare: koffi.array('int64_t', 2),
  }),
  ...declareFields('int', 'type pad'),
  fsid: koffi.array('int32_t', 2),
  path: declareString(1024),
})
const VnodePathInfo = koffi.struct({ cdir: VnodeInfoPath, rdir: VnodeInfoPath })

const [SRUN, SSTOP, SZOMB] = [2, 4, 5]
const AGENT = {
  ppid: 400,
  pgid: 500,
  tpgid: 510,
  session: 400,
  status: SRUN,
  isOwn: true,
  path: '/opt/homebrew/bin/node',
  cwd: '/Users/zoë/my project',
  argv: ['node', '/Users/zoë/Application Support/claude', '--prompt', 'two words'],
}
const processes = new Map<number, typeof AGENT>()

function writeStruct(buffer: Buffer, size: number, type: koffi.IKoffiCType, value: object): number {
  if (size < koffi.sizeof(type)) return 0
  koffi.encode(buffer, type, value)
  return koffi.sizeof(type)
}

const systemCalls: Record<string, (...args: any[]) => number> = {
  getsid: (pid) => processes.get(pid)?.session ?? -1,
  mach_timebase_info: (timebase) => (timebase.writeUInt32LE(125, 0), timebase.writeUInt32LE(3, 4), 0),
  proc_listallpids(pids: Int32Array, size) {
    const listed = [...processes.keys()].slice(0, size / 4)
    pids.set(listed)
    return listed.length
  },
  proc_pidinfo(pid, flavor, includeZombies, buffer, size) {
    const target = processes.get(pid)
    if (!target || (target.status === SZOMB && !(flavor === 13 && includeZombies))) return 0
    if (flavor === 13) return writeStruct(buffer, size, ShortBsdInfo, { ...target, pid })
    if (!target.isOwn) return 0
    if (flavor === 9) return writeStruct(buffer, size, VnodePathInfo, { cdir: { path: target.cwd } })
    expect(flavor).toBe(2)
    const ptinfo = { virtual_size: 2 ** 40, resident_size: 5e9, total_user: 48e6, total_system: 12e6 }
    return writeStruct(buffer, size, TaskAllInfo, { pbsd: { ...target, pid }, ptinfo })
  },
  proc_pidpath: (pid, buffer) => buffer.write(processes.get(pid)?.path ?? ''),
  sysctl([top, second, pid], nameLength, reply: Buffer, size) {
    expect([top, second, nameLength]).toEqual([1, 49, 3])
    const target = processes.get(pid)
    if (!target?.isOwn) return -1
    const path = target.path.padEnd(Math.ceil((target.path.length + 1) / 8) * 8, '\0')
    const strings = [...target.argv, 'TOKEN=secret', '', 'ptr_munge=', ''].join('\0')
    size[0] = reply.writeInt32LE(target.argv.length) + reply.write(path + strings, 4)
    return 0
  },
}

beforeEach(() => {
  processes.clear()
  processes.set(500, AGENT)
})

test('a process has its ancestry, foreground group, memory, and CPU time in ms on Apple silicon', () => {
  expect(processInfo(500)).toEqual({
    pid: 500,
    parent: 400,
    session: 400,
    foreground: 510,
    state: 'running',
    cpu_ms: 2500,
    memory_bytes: 5e9,
  })
  expect([currentFolder(500), programFile(500)]).toEqual([AGENT.cwd, AGENT.path])
})

test('stopped, zombie and exited processes are distinguished', () => {
  processes.set(501, { ...AGENT, status: SSTOP }).set(502, { ...AGENT, status: SZOMB })
  expect([501, 502, 503].map((pid) => processInfo(pid)?.state)).toEqual(['stopped', 'dead', undefined])
  expect([commandLine(503), currentFolder(503), programFile(503)]).toEqual([[], undefined, undefined])
})

test("another user's process still has its parent and session", () => {
  processes.set(501, { ...AGENT, ppid: 500, isOwn: false })
  expect(processInfo(501)).toMatchObject({ parent: 500, session: 400, state: 'running', foreground: -1 })
  expect([commandLine(501), currentFolder(501)]).toEqual([[], undefined])
})

test('a command line keeps arguments with spaces whole, and includes no environment variable', () => {
  expect(commandLine(500)).toEqual(AGENT.argv)
  processes.set(501, { ...AGENT, path: '/bin/sh', argv: ['sh', '', 'last'] })
  expect(commandLine(501)).toEqual(['sh', 'last'])
  // Setting `process.title` overwrites the arguments with NULs, and leaves argc unchanged.
  processes.set(502, { ...AGENT, argv: ['claude', '', '', ''] })
  expect(commandLine(502)).toEqual(['claude'])
})

test('the process list is complete when it exceeds the first buffer, and omits the kernel', () => {
  for (let pid = 0; pid <= 3000; pid++) processes.set(pid, { ...AGENT, isOwn: false })
  expect(allProcesses()).toHaveLength(3000)
})
