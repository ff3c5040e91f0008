import { accessSync, closeSync, constants, existsSync, openSync, readSync, statSync } from 'node:fs'
import { basename, delimiter, resolve } from 'node:path'
import { Refusal } from '../api/refusal.ts'
import { WINDOWS } from '../store/platform.ts'
import { commandLineOf, findProgram, howToStart } from '../windows/programs.ts'

/** Linux refuses a longer argument or variable, and it does so only after the fork. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1

/** Why a file cannot be run, or nothing if it can. */
function obstacle(path: string): string | undefined {
  if (!existsSync(path)) return 'does not exist'
  if (!statSync(path).isFile()) return 'is not a file'
  return mayExecute(path) ? undefined : 'is not executable'
}

export function mayExecute(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

function interpreterOf(path: string): string | undefined {
  const head = Buffer.alloc(256)
  try {
    const fd = openSync(path, 'r')
    readSync(fd, head)
    closeSync(fd)
  } catch {
    // A binary may be run without being readable.
  }
  return /^#![ \t]*([^ \t\n\0]+)/.exec(head.toString())?.[1]
}

/** The file that a command's name stands for, if there is one that can be run. */
export function findExecutable(name: string, cwd: string, path: string): string | undefined {
  if (WINDOWS) return findProgram(name, cwd, path)
  const folders = name.includes('/') ? [''] : path.split(delimiter)
  return folders.map((folder) => resolve(cwd, folder, name)).find((file) => !obstacle(file))
}

/** The name by which a program's file is called. */
export function programName(file: string): string {
  return WINDOWS ? basename(file).replace(/\.(exe|com|bat|cmd)$/i, '') : basename(file)
}

/** Refuses a command that could not start. Past the fork, the cause would be lost in a pane that exits. */
export function checkCommand(command: string[], cwd: string, env: Record<string, string>): void {
  if (WINDOWS) return void commandLineOf(howToStart(command, cwd, env))
  const [name = ''] = command
  if (!mayExecute(cwd)) throw new Refusal(`You have no permission to enter ${cwd}.`)
  const file = findExecutable(name, cwd, env.PATH ?? '')
  if (!file && name.includes('/')) throw new Refusal(`${name} ${obstacle(resolve(cwd, name))}.`)
  if (!file) {
    const hint = /\s/.test(name) ? ' Give its words separately, or run it with `sh -c`.' : ''
    throw new Refusal(`The command "${name}" was not found on the PATH.${hint}`)
  }
  const interpreter = interpreterOf(file)
  if (interpreter?.endsWith('\r')) throw new Refusal(`${name} cannot run, because its lines end in CRLF.`)
  const problem = interpreter && obstacle(resolve(cwd, interpreter))
  if (problem) throw new Refusal(`${name} needs ${interpreter}, which ${problem}.`)
  const strings = [...command, ...Object.entries(env).map((pair) => pair.join('='))]
  if (strings.some((text) => Buffer.byteLength(text) > MAX_ARGUMENT_BYTES)) {
    throw new Refusal('An argument or a variable can be at most 128 kB long. Pass it in a file.')
  }
}
