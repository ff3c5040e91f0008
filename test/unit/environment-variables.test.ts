import { tmpdir } from 'node:os'
import { delimiter } from 'node:path'
import { expect, test } from 'vitest'
import { classifyVariable } from '../../core/host/runs/environment-variables.ts'

const EXISTING_PATHS = [tmpdir(), import.meta.dirname].join(delimiter)

test.for([
  ['QTERM_SESSION_ID', '9f2c41', 'transient'],
  ['WARP_TERMINAL_SESSION_UUID', '9f2c41', 'transient'],
  ['SHELL_SESSION_ID', '9f2c41', 'transient'],
  ['SHELL_PID', '4711', 'transient'],
  ['ATUIN_SHLVL', '2', 'transient'],
  ['GPG_TTY', '/dev/pts/93', 'transient'],
  ['PTYXIS_VERSION', '48.1', 'transient'],
  ['VSCODE_DEBUGPY_ADAPTER_ENDPOINTS', '/missing/endpoint-4.txt', 'transient'],
  ['_OLD_VIRTUAL_PATH', '/usr/bin:/missing', 'transient'],
  ['GIT_ASKPASS', '/missing/askpass.sh', 'session'],
  ['PAM_KWALLET5_LOGIN', '/missing/kwallet5.socket', 'session'],
  ['AWS_PROFILE', 'staging', 'public'],
  ['PERL5LIB', EXISTING_PATHS, 'public'],
  ['SIGNING_KEY', `${EXISTING_PATHS}${delimiter}/Zq8+k==`, 'private'],
  ['APP_SESSION_ID', '9f2c41', 'private'],
  ['AWS_SESSION_TOKEN', '9f2c41', 'private'],
  ['WARP_API_KEY', '9f2c41', 'private'],
] as const)('%s=%s is %s', ([name, value, expected]) => {
  expect(classifyVariable(name, value)).toBe(expected)
})
