// All that panes need of the operating system beyond what Node gives.
import type { Socket } from 'node:net'
import { MACOS, WINDOWS } from '../store/platform.ts'
import * as jobs from '../windows/jobs.ts'
import * as pipes from '../windows/pipes.ts'
import * as processes from '../windows/processes.ts'
import * as darwin from './darwin-processes.ts'
import * as unix from './unix.ts'

export type { ProcessInfo } from './process-info.ts'
// On Windows a mark names a job, so no process sets one on itself.
export { foregroundOf, isMarked, newMark, setOwnMark } from './unix.ts'

const posix = MACOS ? darwin : unix

export const { allProcesses } = posix
export const { commandLine, currentFolder, processInfo, programFile } = WINDOWS ? processes : posix
export const { signal } = WINDOWS ? processes : unix
export const { markOf } = WINDOWS ? jobs : unix
export const { peerPid } = WINDOWS ? pipes : unix

/** Whether a process that `peerPid` gave is still there, and so was that process in all that was learnt since. */
export function isStillPeer(socket: Socket, pid: number): boolean {
  return processInfo(pid) !== undefined && (!WINDOWS || peerPid(socket) === pid)
}
