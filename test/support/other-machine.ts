import { execFileSync, spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer, type AddressInfo, type Socket } from 'node:net'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { setOwnMark } from '../../core/panes/system.ts'
import { Foreground } from './foreground.ts'
import { FLK, Sandbox } from './sandbox.ts'

const SSHD = '/usr/sbin/sshd'
export const hasSshd = existsSync(SSHD)

/**
 * A sandbox behind a real sshd, with keys and configs of its own. As under inetd, the test listens and starts
 * an sshd for each connection, so it also holds the wire and can cut it.
 */
export class OtherMachine {
  readonly box = new Sandbox()
  /** Has flk and node, as a folder of nvm does. Only a shell profile puts it on the PATH. */
  readonly bin = join(this.box.env.HOME, "node's bin")
  readonly config = this.path('ssh_config')
  connections = 0
  turnedAway = 0
  reachable = true
  readonly #here: Sandbox
  readonly #server = createServer((socket) => this.#accept(socket))
  readonly #wires = new Map<Socket, ChildProcess>()
  readonly #commands: Foreground[] = []

  constructor(here: Sandbox) {
    this.#here = here
  }

  path(name: string) {
    return join(this.box.root, name)
  }

  async start() {
    // The tests may themselves be run in a pane, where `flk connect` is refused.
    setOwnMark()
    // Root's sshd needs this empty folder, which its service would otherwise have made.
    if (process.getuid() === 0 && process.platform === 'linux') mkdirSync('/run/sshd', { recursive: true })
    for (const key of ['host_key', 'key', 'other_key'])
      execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', this.path(key)])
    this.trust('key')
    writeFileSync(this.path('known_hosts'), `far ${readFileSync(this.path('host_key.pub'))}`)

    mkdirSync(this.bin)
    symlinkSync(process.execPath, join(this.bin, 'node'))
    this.box.write({ 'flk.sh': `#!/bin/sh\nexec node '${FLK}' "$@"\n` }, this.bin)
    symlinkSync('flk.sh', join(this.bin, 'flk'))
    this.profile(`PATH="${this.bin}:/usr/bin:/bin"`)
    // So that an flk which is installed on the real machine is not found.
    const tools = this.path('tools')
    mkdirSync(tools)
    for (const tool of ['sh', 'head', 'tail', 'grep', 'printenv'])
      symlinkSync(
        ['/usr/bin', '/bin'].map((folder) => join(folder, tool)).find(existsSync),
        join(tools, tool),
      )

    const { HOME, FLOCK_HOME, SHELL } = this.box.env
    writeFileSync(
      this.path('sshd_config'),
      `HostKey ${this.path('host_key')}
      AuthorizedKeysFile ${this.path('authorized_keys')}
      SetEnv HOME=${HOME} FLOCK_HOME=${FLOCK_HOME} SHELL=${SHELL} PATH=${tools}
      StrictModes no
      UsePAM no
      PermitUserRC no
      PasswordAuthentication no
      KbdInteractiveAuthentication no
      `,
    )
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    this.configure()
    return this
  }

  trust(key: string) {
    writeFileSync(this.path('authorized_keys'), readFileSync(this.path(`${key}.pub`)))
  }

  /** What a login shell there runs. The system's profile is not the test's, so its PATH is dropped. */
  profile(script: string) {
    this.box.write({ '.bash_profile': `PATH=${this.path('tools')}\n${script}\n` }, this.box.env.HOME)
  }

  /** Writes the client's config, in which every name leads here. `first` overrides the rest. */
  configure(first = '') {
    writeFileSync(
      this.config,
      `${first}
      Host *
      HostName 127.0.0.1
      Port ${(this.#server.address() as AddressInfo).port}
      User ${userInfo().username}
      HostKeyAlias far
      IdentityFile ${this.path('key')}
      IdentitiesOnly yes
      IdentityAgent none
      UserKnownHostsFile ${this.path('known_hosts')}
      GlobalKnownHostsFile /dev/null
      `,
    )
  }

  arguments(...more: string[]) {
    return ['connect', '-F', this.config, ...more]
  }

  connect(...more: string[]) {
    const command = new Foreground(this.#here, ...this.arguments('far', ...more))
    this.#commands.push(command)
    return command
  }

  /** Closes every connection, as a restarted router does. */
  cut() {
    for (const [socket, sshd] of this.#wires) {
      socket.destroy()
      sshd.stdin.destroy()
      sshd.stdout.destroy()
    }
    this.#wires.clear()
  }

  /** Lets no more bytes through, and closes nothing, as a lost network does. */
  silence() {
    for (const [socket, sshd] of this.#wires) {
      socket.unpipe()
      sshd.stdout.unpipe()
    }
  }

  async dispose() {
    await Promise.all(this.#commands.map((command) => command.interrupt()))
    this.#server.close()
    this.cut()
    await this.box.dispose()
  }

  #accept(socket: Socket) {
    if (!this.reachable) {
      this.turnedAway++
      return socket.destroy()
    }
    this.connections++
    const sshd = spawn(SSHD, ['-i', '-f', this.path('sshd_config'), '-E', this.path('sshd.log')], {
      stdio: ['pipe', 'pipe', 'ignore'],
      env: {},
    })
    this.#wires.set(socket, sshd)
    socket.setNoDelay().pipe(sshd.stdin)
    sshd.stdout.pipe(socket)
    for (const stream of [socket, sshd.stdin]) stream.on('error', () => {})
  }
}
