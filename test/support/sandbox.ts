import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const FLK = join(ROOT, 'out/main/flk.cjs')

/** A FLOCK_HOME, a HOME and a project folder of one test's own, driven through the built `flk`. */
export class Sandbox {
  root: string
  home: string
  project: string
  env: Record<string, string>

  constructor(parent = tmpdir()) {
    this.root = realpathSync(mkdtempSync(join(parent, 'flock-test-')))
    this.home = join(this.root, 'data')
    this.project = join(this.root, 'my project')
    this.env = {
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      HOME: join(this.root, 'home'),
      FLOCK_HOME: this.home,
      SHELL: '/bin/bash',
      LANG: 'C.UTF-8',
      GIT_CONFIG_NOSYSTEM: '1',
    }
    mkdirSync(this.project)
    this.write({ '.gitconfig': '[user]\nname = Developer\nemail = developer@example.com\n' }, this.env.HOME)
    // On macOS a pane's bash is a login shell, and prints a notice about zsh.
    if (process.platform === 'darwin') {
      this.env.BASH_SILENCE_DEPRECATION_WARNING = '1'
      this.write({ '.bash_profile': '[ ! -f ~/.bashrc ] || . ~/.bashrc\n' }, this.env.HOME)
    }
  }

  write(files: Record<string, string | Buffer>, folder = this.project) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true })
      writeFileSync(join(folder, name), content, { mode: name.endsWith('.sh') ? 0o755 : 0o644 })
    }
  }

  git(...args: string[]) {
    return execFileSync('git', args, {
      cwd: this.project,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim()
  }

  /** Makes the project a repository whose one commit holds these files. */
  repository(files: Record<string, string | Buffer> = { 'README.md': 'A project.\n' }) {
    this.write(files)
    this.git('init', '-b', 'main')
    this.git('add', '-A')
    this.git('commit', '-m', 'Start')
  }

  /** Runs `flk` in the project, whatever its exit code. */
  flk(...args: string[]) {
    return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      const options = { cwd: this.project, env: this.env, maxBuffer: Infinity }
      execFile(process.execPath, [FLK, ...args], options, (error, stdout, stderr) =>
        resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
      ).stdin.end()
    })
  }

  /** Runs `flk --json`, which must succeed. */
  async json(...args: string[]) {
    const { code, stdout, stderr } = await this.flk('--json', ...args)
    if (code !== 0) throw new Error(`flk ${args.join(' ')} exited with ${code}: ${stderr}`)
    return JSON.parse(stdout)
  }

  /** Starts `flk serve`, and gives its sign-in URL. */
  async serve(...nodeFlags: string[]): Promise<string> {
    const host = spawn(process.execPath, [...nodeFlags, FLK, 'serve', '--json'], {
      env: this.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    const [line] = await Promise.race([
      once(createInterface(host.stdout), 'line'),
      once(host, 'exit').then(() => ['null']),
    ])
    return JSON.parse(line).url
  }

  /** `kill -9` of the host or the pane host. */
  async kill(which: 'host_pid' | 'pane_host_pid' = 'host_pid') {
    const pid = (await this.json('status'))[which]
    if (!pid) throw new Error(`There is no ${which} to kill.`)
    process.kill(pid, 'SIGKILL')
    while ((await this.json('status'))[which] === pid);
  }

  async dispose() {
    await this.flk('stop')
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 })
  }
}
