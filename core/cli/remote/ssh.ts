import { spawn } from 'node:child_process'
import type { Socket } from 'node:net'
import { posix } from 'node:path'
import { version } from '../../../package.json'
import { Refusal } from '../../api/refusal.ts'
import { shellWord } from '../../api/shell-word.ts'
import { findExecutable } from '../../panes/executable.ts'
import { EXIT } from './wire.ts'

const SSH_FAILED = 255
/** How `flk` on the other machine gives a reason. */
export const REFUSED = /^flk: (.*)/m

export interface Destination {
  /** Anything that ssh takes: USER@HOST, an alias from its config, or an ssh:// address. */
  name: string
  /** The path of `flk` there. */
  flk?: string
  sshConfig?: string
}

/** A failure that trying again may mend. */
export class LinkDown extends Refusal {}

function sshArguments({ name, sshConfig }: Destination, again: boolean): string[] {
  return [
    ...(sshConfig === undefined ? [] : ['-F', sshConfig]),
    // No terminal, which would change bytes. No forwarded keys or display, which every pane there would inherit.
    '-Tax',
    '-oRemoteCommand=none',
    // A shared connection that has died must end too, or each new attempt would wait on it.
    '-oServerAliveInterval=5',
    // Not at first, since the time also runs while a jump host asks for a password.
    ...(again ? ['-oConnectTimeout=30'] : []),
    '--',
    name,
    // The script follows on standard input, so that no login shell's rules of quoting apply to it.
    'exec sh',
  ]
}

/** Starts the user's ssh, which asks for passwords and host keys on the terminal by itself. */
export function startSsh(
  destination: Destination,
  { again, signal }: { again: boolean; signal: AbortSignal },
) {
  const program = findExecutable('ssh', process.cwd(), process.env.PATH ?? '')
  if (!program) throw new Refusal('There is no ssh on the PATH. Install the OpenSSH client.')
  // Input and output are one socket. Over a pair of pipes, Node's HTTP/2 can crash when a write is cut short.
  const onOneSocket = ['-c', 'exec "$@" <&3 >&3 3>&-', 'sh', program]
  const ssh = spawn('/bin/sh', [...onOneSocket, ...sshArguments(destination, again)], {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    signal,
  })
  const [stderr, wire] = ssh.stdio.slice(2) as [Socket, Socket]
  // Either only means that ssh has ended, and its exit says why.
  for (const part of [ssh, wire]) part.on('error', () => {})
  return { ssh, wire, stderr }
}

/** Finds `flk` and runs the far end. `sh` reads all that is in the braces before any of it runs. */
export function startScript({ flk = 'flk' }: Destination): string {
  const word = (path: string) =>
    /^~(\/|$)/.test(path) ? `"$HOME"${shellWord(path.slice(1))}` : shellWord(path)
  // Version managers such as nvm keep node beside flk, and put both on the PATH of an interactive shell alone.
  return `{
  flk=${word(flk)}
  ${flk.includes('/') ? `PATH=${word(posix.dirname(flk))}:$PATH` : ''}
  has() { command -v "$1" >/dev/null; }
  if ! has "$flk" || ! has node; then
    login=$("\${SHELL:-sh}" -i -l -c 'echo; exec printenv PATH' </dev/null 2>/dev/null | tail -n 1)
    PATH=\${login:+$login:}$PATH
  fi
  has "$flk" || exit ${EXIT.no_flk}
  has node || ! head -n 1 "$(command -v "$flk")" | grep -q 'env node' || exit ${EXIT.no_node}
  exec "$flk" link ${shellWord(version)}
}
`
}

/** Why ssh ended before the far end greeted. What ssh itself said has been shown already. */
export function explain({ name, flk }: Destination, code: number | null, said: string): Refusal {
  const refusal = said.match(REFUSED)?.[1]
  if (refusal) return new Refusal(`Cannot use Flock on ${name}. ${refusal}`)
  if (code === EXIT.no_flk) {
    return new Refusal(
      flk
        ? `There is no program ${flk} on ${name}. Run \`command -v flk\` there to see its path.`
        : `There is no flk on ${name}, even on the PATH of a login shell. Install Flock there, or give its path with --flk.`,
    )
  }
  if (code === EXIT.no_node) return new Refusal(`${name} has flk, but no node on its PATH to run it with.`)
  if (code !== null && code !== SSH_FAILED) {
    return new Refusal(
      `The shell on ${name} ended with code ${code} before Flock answered. \`ssh ${name} flk --version\` should work, and a shell profile there must not read input or start another shell.`,
    )
  }
  // None of these is tried again: a server may ban an address that keeps failing to sign in.
  if (/Permission denied \(|Too many authentication failures/.test(said))
    return new Refusal(`${name} refused your key or password. Flock can connect once \`ssh ${name}\` does.`)
  if (said.includes('Host key verification failed'))
    return new Refusal(`ssh does not trust the host key of ${name}. Run \`ssh ${name}\` to see why.`)
  return new LinkDown(`ssh could not connect to ${name}.`)
}
