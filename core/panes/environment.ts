import { spawn } from 'node:child_process'
import { delimiter } from 'node:path'
import { WINDOWS } from '../store/platform.ts'
import { withGitTools } from '../windows/programs.ts'
import { spelledForFlock } from '../windows/variables.ts'

export type Environment = Record<string, string>
type Inherited = Record<string, string | undefined>

/** A profile that takes longer is waiting for something, such as a passphrase. */
const LOGIN_SHELL_TIMEOUT_MS = 5000
const START_OF_ENVIRONMENT = 'FLOCK-ENVIRONMENT'

/** Variables that describe how Flock, or the command that called it, was started. */
const LEAKS = [
  /^(ELECTRON_.*|NODE_ENV_ELECTRON_VITE|CHROME_DESKTOP|ORIGINAL_XDG_CURRENT_DESKTOP|NODE_CHANNEL_FD)$/,
  /^(npm_.*|INIT_CWD|APPIMAGE|APPDIR|ARGV0|OWD|FLOCK_(PANE|PATH|CLI|CONVERSATION|OPENCODE))$/,
  // An agent that sees its own marker takes itself for a subagent, or refuses to start.
  /^(CLAUDECODE|CLAUDE_PID|CLAUDE_PROJECT_DIR|CLAUDE_ENV_FILE|AI_AGENT|AGENT|CURSOR_AGENT)$/,
  /^CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID|CHILD_SESSION|EXECPATH)$/,
  /^(CODEX_(SANDBOX.*|THREAD_ID|CI|MANAGED_BY_.*)|GEMINI_CLI(_NO_RELAUNCH|_IDE_.*)?|OPENCODE(_PID)?)$/,
  // The terminal that Flock was started from.
  /^(TMUX(_PANE)?|STY|WINDOW(ID)?|TERMCAP|COLUMNS|LINES|COLORFGBG|TERM_(PROGRAM.*|SESSION_ID)|VTE_VERSION)$/,
  /^((KITTY|ITERM|WEZTERM|GHOSTTY|KONSOLE|ALACRITTY)_.*|ZELLIJ(_PANE_ID|_SESSION_NAME)?|LC_TERMINAL.*)$/,
  // They would point every git command at the repository whose hook started Flock.
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR)$/,
  /^(_|SHLVL|PWD|OLDPWD)$/,
]

/** With the names that Flock reads in capitals, where the system ignores their case. */
export function respelled<Env extends Inherited>(env: Env): Env {
  if (!WINDOWS) return env
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [spelledForFlock(name), value])) as Env
}

/** An environment without what it picked up on the way to Flock. */
export function withoutLeaks(inherited: Inherited): Environment {
  const kept = Object.entries(respelled(inherited)).flatMap(([name, value]): [string, string][] => {
    if (value === undefined || LEAKS.some((leak) => leak.test(name))) return []
    if (!/(PATH|^XDG_DATA_DIRS|^GSETTINGS_SCHEMA_DIR)$/.test(name)) return [[name, value]]
    // `npm run` puts its package's tools on the PATH, and an AppImage its own libraries and tools.
    const folders = value.split(delimiter).filter((folder) => {
      if (inherited.APPDIR && folder.startsWith(inherited.APPDIR)) return false
      return !(inherited.npm_execpath && /[\\/](node_modules[\\/]\.bin|node-gyp-bin)$/.test(folder))
    })
    return folders.some(Boolean) ? [[name, folders.join(delimiter)]] : []
  })
  return Object.fromEntries(kept)
}

/** The environment of the user's login shell, or nothing if that fails or hangs. */
export function readLoginEnvironment(
  env: Environment,
  timeout = LOGIN_SHELL_TIMEOUT_MS,
): Promise<Environment | undefined> {
  if (WINDOWS) return Promise.resolve(undefined)
  const script = `printf ${START_OF_ENVIRONMENT}; /usr/bin/env -0`
  return new Promise((resolve) => {
    // Detached, since an interactive shell would take over the terminal of `flk serve`.
    const shell = spawn(env.SHELL ?? '/bin/sh', ['-i', '-l', '-c', script], {
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    })
    let stdout = ''
    const finish = () => {
      clearTimeout(timer)
      shell.stdout.destroy()
      // An interactive shell ignores SIGTERM.
      shell.kill('SIGKILL')
      const start = stdout.indexOf(START_OF_ENVIRONMENT)
      if (start < 0) return resolve(undefined)
      const pairs = stdout
        .slice(start + START_OF_ENVIRONMENT.length)
        .matchAll(/(?<![^\0])([^=\0]+)=([^\0]*)\0/g)
      resolve(Object.fromEntries([...pairs].map(([, name, value]) => [name, value])))
    }
    const timer = setTimeout(finish, timeout)
    shell.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text))
    shell.on('error', finish).on('close', finish)
  })
}

/**
 * What everything that this process starts should inherit. An app that was opened from the desktop has
 * none of what the user's profile sets, so there the login shell is asked.
 */
export async function inheritedEnvironment(
  own: Inherited,
  fromDesktop: boolean,
  timeout = LOGIN_SHELL_TIMEOUT_MS,
): Promise<Environment> {
  // A caller's NODE_ENV is the developer's choice, but this one is the app's.
  const env = withoutLeaks({ ...own, NODE_ENV: undefined })
  return withoutLeaks((fromDesktop && (await readLoginEnvironment(env, timeout))) || env)
}

/** Adds what a program in a pane can rely on: a terminal type, UTF-8, and `folders` first on the PATH. */
export function paneEnvironment(inherited: Environment, folders: string[], extra: Environment): Environment {
  const env: Environment = {
    ...(inherited.LC_ALL || inherited.LC_CTYPE || inherited.LANG
      ? {}
      : { LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' }),
    ...inherited,
    TERM: 'xterm-256color',
    COLORTERM: 'truecolor',
    TERM_PROGRAM: 'flock',
    ...respelled(extra),
  }
  const path = (WINDOWS ? withGitTools(env.PATH ?? '') : (env.PATH ?? '/usr/local/bin:/usr/bin:/bin')).split(
    delimiter,
  )
  return { ...env, PATH: [...new Set([...folders, ...path])].join(delimiter) }
}
