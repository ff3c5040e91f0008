// Decides by name and value how a variable of a run's environment outlives the processes that hold it in memory.
import { existsSync } from 'node:fs'
import { delimiter, isAbsolute } from 'node:path'
import { WINDOWS } from '../../store/platform.ts'

/**
 * - `public`: no secret, so its value is stored.
 * - `session`: describes one login, so the current login's value replaces it.
 * - `transient`: describes one terminal or shell process, so it is dropped.
 * - `private`: possibly a secret, so only its name and a digest are stored.
 */
export type VariableKind = 'public' | 'session' | 'transient' | 'private'

/** Windows ignores the case of names. */
const matchNames = (...lines: string[]) =>
  new RegExp(`^(${lines.join(' ').replaceAll(' ', '|')})$`, WINDOWS ? 'i' : '')

/** These describe the user and the machine, and are the same in every project's shell. */
const ACCOUNT_NAMES = matchNames(
  'HOME USER LOGNAME SHELL MAIL HOSTNAME TZ LANG LANGUAGE TERM COLORTERM FLOCK_HOME',
  'LC_(ALL|ADDRESS|COLLATE|CTYPE|IDENTIFICATION|MEASUREMENT|MESSAGES|MONETARY|NAME|NUMERIC|PAPER|TELEPHONE|TIME)',
  'XDG_(CONFIG|DATA|CACHE|STATE)_(HOME|DIRS) GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)',
  'EDITOR VISUAL BROWSER (MAN)?PAGER LESS(OPEN|CLOSE|_TERMCAP_.*)? LS_?COLORS CLICOLOR GCC_COLORS HIST(SIZE|CONTROL)',
  '__CF_USER_TEXT_ENCODING COMMAND_MODE',
  'USERNAME USERPROFILE USERDOMAIN(_ROAMINGPROFILE)? HOMEDRIVE HOMEPATH (LOCAL)?APPDATA ALLUSERSPROFILE PUBLIC',
  String.raw`SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS COMPUTERNAME PROGRAMDATA (COMMON)?PROGRAM(FILES(\(X86\))?|W6432)`,
  'PROCESSOR_(ARCHITECTURE|IDENTIFIER|LEVEL|REVISION) NUMBER_OF_PROCESSORS PSMODULEPATH MSYSTEM',
)

/** These select a toolchain or a mode. None takes a URL, which could hold a password. */
const TOOLCHAIN_NAMES = matchNames(
  '(MAN|INFO|F|C|PYTHON|CLASS|GO|NODE_|GEM_|PKG_CONFIG_|(LD_|DYLD_)?LIBRARY_|CMAKE_PREFIX_)?PATH',
  '(NODE|RAILS|RACK|MIX)_ENV VIRTUAL_ENV(_PROMPT)? CONDA_(DEFAULT_ENV|PREFIX|SHLVL|PROMPT_MODIFIER)',
  '(PYENV|RBENV|NODENV|NODE|PYTHON|RUBY|JAVA|YARN)_VERSION (PYENV|RBENV|NODENV|MISE)_SHELL RUSTUP_TOOLCHAIN',
  'NVM_(DIR|BIN|INC|CD_FLAGS) FNM_(ARCH|LOGLEVEL|VERSION_FILE_STRATEGY) (JAVA|CARGO|RUSTUP|PNPM|GEM)_HOME',
  'CC CXX GO(ROOT|BIN|OS|ARCH) CONDA_PREFIX_[0-9]+ AWS_(DEFAULT_)?(PROFILE|REGION) RUST_(LOG|BACKTRACE)',
)

const SESSION_NAMES = matchNames(
  'SSH_(AUTH_SOCK|AGENT_PID|AGENT_LAUNCHER) GPG_AGENT_INFO TMPDIR TEMP TMP',
  '(GIT|SSH|SUDO)_ASKPASS PAM_KWALLET[0-9]*_LOGIN',
  '(WAYLAND_)?DISPLAY XAUTHORITY ICEAUTHORITY SESSION_MANAGER DBUS_(SESSION|STARTER)_.* PULSE_SERVER',
  'XDG_(RUNTIME_DIR|SESSION_.*|SEAT(_PATH)?|VTNR|CURRENT_DESKTOP|MENU_PREFIX) DESKTOP_SESSION GDMSESSION',
  'GNOME_(KEYRING_(CONTROL|PID)|SETUP_DISPLAY|DESKTOP_SESSION_ID|SHELL_SESSION_MODE) KDE_(FULL_SESSION|SESSION_.*)',
  'SWAYSOCK I3SOCK NIRI_SOCKET HYPRLAND_INSTANCE_SIGNATURE KRB5CCNAME SECURITYSESSIONID WSL_INTEROP',
  '(GTK|QT)_IM_MODULES? GTK_MODULES QT_ACCESSIBILITY XMODIFIERS XCURSOR_(SIZE|THEME) SESSIONNAME LOGONSERVER',
)

const TRANSIENT_NAMES = matchNames(
  // Terminals and shell plugins are too many to list, but they name their variables alike.
  '(.*_)?(TTY|SHLVL|WINDOW_?ID) (.*_)?(Q?TERM|TERMINAL|SHELL)_(PID|(SESSION_|PANE_|TAB_)?(ID|UUID))',
  '(BYOBU|PTYXIS)_.* _OLD_VIRTUAL_.*',
  'SSH_(CLIENT|CONNECTION) WINDOWPATH MOTD_SHOWN SUDO_(COMMAND|USER|UID|GID)',
  'INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MANAGERPID(FDID)? MEMORY_PRESSURE_(WATCH|WRITE)',
  'DESKTOP_STARTUP_ID XDG_ACTIVATION_TOKEN GIO_LAUNCHED_.* GJS_DEBUG_.* XPC_(FLAGS|SERVICE_NAME)',
  '__CFBundleIdentifier LaunchInstanceID OSLogRateLimit EFC_[0-9_]+',
  'GNOME_TERMINAL_.* TERMINATOR_.* TILIX_ID XTERM_.* WT_(SESSION|PROFILE_ID) CURSOR_TRACE_ID',
  'WARP_(IS_LOCAL_SHELL_SESSION|HONOR_PS1|USE_SSH_WRAPPER|SESSION_ID)',
  'VSCODE_(GIT_(ASKPASS|IPC|EDITOR)_.*|IPC_HOOK(_CLI)?|INJECTION|NONCE|PID|STABLE|SHELL_LOGIN|PROFILE_INITIALIZED)',
  'VSCODE_(ENV_(APPEND|PREPEND|REPLACE)|DEBUGPY_.*|PATH_PREFIX|CWD|NLS_CONFIG|CODE_CACHE_PATH)',
  'TERMINAL_EMULATOR TERM_FEATURES NVIM(_LISTEN_ADDRESS)? INSIDE_EMACS',
  'PS[0-4] PROMPT_COMMAND STARSHIP_(SHELL|SESSION_KEY) ATUIN_(SESSION|HISTORY_ID) _?P9K_.*',
  'POSH_(SESSION_ID|PID) MCFLY_(SESSION_ID|HISTORY) DIRENV_(DIR|FILE|DIFF|WATCHES) __MISE_.* FNM_MULTISHELL_PATH',
  ...(WINDOWS ? ['PROMPT'] : []),
)

const FLAG_VALUE = /^(|0|1|true|false)$/i

/** A reader of the disk sees such a path anyway. */
export const isExistingPath = (value: string): boolean => isAbsolute(value) && existsSync(value)

/** A search path, such as PERL5LIB, whose entries all exist. */
function isSearchPath(value: string): boolean {
  const entries = value.split(delimiter).filter(Boolean)
  return entries.length > 0 && entries.every(isExistingPath)
}

export const isAccountVariable = (name: string): boolean => ACCOUNT_NAMES.test(name)

export function classifyVariable(name: string, value: string): VariableKind {
  if (SESSION_NAMES.test(name)) return 'session'
  if (TRANSIENT_NAMES.test(name)) return 'transient'
  const isPublicName = ACCOUNT_NAMES.test(name) || TOOLCHAIN_NAMES.test(name)
  return isPublicName || FLAG_VALUE.test(value) || isExistingPath(value) || isSearchPath(value)
    ? 'public'
    : 'private'
}
