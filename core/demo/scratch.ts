import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { Refusal } from '../api/refusal.ts'
import type { Settings } from '../api/settings.ts'
import { shellWord } from '../api/shell-word.ts'
import type { Environment } from '../panes/environment.ts'
import { findExecutable } from '../panes/executable.ts'
import { signal } from '../panes/system.ts'
import { daemonPid } from '../store/daemon.ts'
import { Home } from '../store/home.ts'
import { installation } from '../store/installation.ts'
import { readSettings, SETTINGS_FILE } from '../store/settings-file.ts'
import { STAND_IN } from './parts.ts'

const GIT_CONFIG = '[user]\nname = Flock demo\nemail = demo@localhost\n'

/** How the developer likes the window, without anything that would run a command or raise an alert. */
function looks(): Partial<Settings> {
  const quiet = { notifications: false, needs_you_command: '', editor: '' }
  try {
    return { ...readSettings(new Home().path(SETTINGS_FILE)).values, ...quiet }
  } catch {
    // A mistake in that file is for the real app to report.
    return quiet
  }
}

/** The temporary folder that holds all of one demo: its data folder, its repository and a HOME. */
export class Scratch {
  readonly root: string
  readonly home: Home
  readonly shop: string

  constructor(root: string) {
    this.root = root
    this.home = new Home(join(root, 'data'))
    this.shop = join(root, 'demo-shop')
  }

  /** Fills the folder, and gives the whole environment to run in: no keys, git config or agents of the developer's. */
  furnish(): Environment {
    const git = findExecutable('git', process.cwd(), process.env.PATH ?? '')
    if (!git) throw new Refusal('The demo needs git, and there is none on the PATH.')
    const resource = (...parts: string[]) => readFileSync(installation.resource('demo', ...parts))
    const running = (...words: string[]) =>
      `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${words.map(shellWord).join(' ')} "$@"\n`
    this.#write('bin/git', running(git), 0o700)
    this.#write('bin/node', running(process.execPath), 0o700)
    this.#write(`bin/${STAND_IN}`, running(process.execPath, installation.entry(STAND_IN)), 0o700)
    this.#write('home/.gitconfig', GIT_CONFIG)
    this.#write(`data/${SETTINGS_FILE}`, JSON.stringify(looks()))
    this.#write(`data/agents/${STAND_IN}.toml`, resource(`${STAND_IN}.toml`))
    for (const name of readdirSync(installation.resource('demo', 'shop')))
      this.#write(`demo-shop/${name}`, resource('shop', name))

    const env = {
      PATH: `${join(this.root, 'bin')}:/usr/bin:/bin`,
      HOME: join(this.root, 'home'),
      SHELL: existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh',
      FLOCK_HOME: this.home.root,
      GIT_CONFIG_NOSYSTEM: '1',
      ELECTRON_RUN_AS_NODE: '1',
    }
    for (const args of [
      ['init', '-b', 'main'],
      ['add', '-A'],
      ['commit', '-m', 'Open the shop'],
    ])
      execFileSync(git, args, { cwd: this.shop, env, stdio: 'pipe' })
    return env
  }

  /** Ends what still runs, and deletes everything. The pane host takes its panes with it. */
  async remove(): Promise<void> {
    for (const daemon of ['host', 'pane-host'] as const) {
      const pid = await daemonPid(this.home, daemon)
      if (pid) signal(pid, 'SIGTERM')
      while (await daemonPid(this.home, daemon)) await delay(20)
    }
    // Where the path is too long for a socket, that folder lies elsewhere.
    for (const folder of [dirname(this.home.socket('host')), this.root])
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  #write(name: string, content: string | Buffer, mode = 0o600): void {
    const path = join(this.root, name)
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(path, content, { mode })
  }
}
