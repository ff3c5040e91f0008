import { basename, delimiter, dirname } from 'node:path'
import type { Environment } from '../../panes/environment.ts'
import type { Home } from '../../store/home.ts'
import { keepFile } from '../../store/keep-file.ts'

const BASH_PATH = `case $PATH in "$FLOCK_PATH":*) ;; *) PATH=$FLOCK_PATH:$PATH ;; esac
`

const BASH = `[ -r ~/.bashrc ] && . ~/.bashrc
${BASH_PATH}`

// A login bash reads no --rcfile, and the bash of macOS no $ENV, so this file does what a login bash would.
const LOGIN_BASH = `logout() { exit "$@"; }
trap '[ -r ~/.bash_logout ] && . ~/.bash_logout' EXIT
[ -r /etc/profile ] && . /etc/profile
if [ -r ~/.bash_profile ]; then . ~/.bash_profile
elif [ -r ~/.bash_login ]; then . ~/.bash_login
elif [ -r ~/.profile ]; then . ~/.profile
fi
${BASH_PATH}`

// zsh reads its other files from ZDOTDIR as this one leaves it, and shows its first prompt after all of them.
const ZSH = `if [[ -n $FLOCK_ZDOTDIR ]]; then ZDOTDIR=$FLOCK_ZDOTDIR; else unset ZDOTDIR; fi
unset FLOCK_ZDOTDIR
[[ -r \${ZDOTDIR:-$HOME}/.zshenv ]] && source "\${ZDOTDIR:-$HOME}/.zshenv"
_flock_path() {
  [[ $PATH == "$FLOCK_PATH":* ]] || PATH=$FLOCK_PATH:$PATH
  precmd_functions=(\${precmd_functions:#_flock_path})
}
precmd_functions+=(_flock_path)
`

const FISH = 'string match -q -- "$FLOCK_PATH:*" "$PATH"; or set --prepend PATH $FLOCK_PATH'

const SHELL_NAME = /^-?((?:ba|z|da|a|m?k|t?c)?sh|fish|nu|pwsh|elvish)$/
const INTERACTIVE_OPTION = /^(-[il]+|--login|--interactive)$/

/** Describes `command` if it starts a shell that shows a prompt, with no script and no other option. */
export function parseInteractiveShell([program = '', ...args]: string[]) {
  const name = SHELL_NAME.exec(basename(program))?.[1]
  if (!name || !args.every((arg) => INTERACTIVE_OPTION.test(arg))) return undefined
  return { name, isLogin: args.some((arg) => arg.includes('l')) }
}

/**
 * Has an interactive shell put `folders` back at the head of its PATH once the user's own start-up files have
 * run, which often put an agent's folder there. No file of the user's is touched.
 */
export function keepPathFirst(
  home: Home,
  folders: string[],
  command: string[],
  inherited: Environment,
): { command: string[]; env: Environment } {
  const env: Environment = { ...inherited, FLOCK_PATH: folders.join(delimiter) }
  const shell = parseInteractiveShell(command)
  switch (shell?.name) {
    case 'bash': {
      const [name, text] = shell.isLogin ? ['bash_profile', LOGIN_BASH] : ['bashrc', BASH]
      return { command: [command[0]!, '--rcfile', keepFile(home.path('shells', name), text)], env }
    }
    case 'fish':
      return { command: [...command, '--init-command', FISH], env }
    case 'zsh': {
      const ZDOTDIR = dirname(keepFile(home.path('shells', '.zshenv'), ZSH))
      return { command, env: { ...env, ZDOTDIR, FLOCK_ZDOTDIR: env.ZDOTDIR ?? '' } }
    }
    default:
      return { command, env }
  }
}
