import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'

/** Content by relative path. */
export type Files = Record<string, string>

/** Every file under `directory`, ignored ones too, except git's own. */
export function readFiles(directory: string, root = directory): Files {
  const files: Files = {}
  if (!existsSync(directory)) return files
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const path = join(directory, entry.name)
    if (entry.name === '.git') continue
    if (entry.isDirectory()) Object.assign(files, readFiles(path, root))
    else files[relative(root, path)] = readFileSync(path, 'utf8')
  }
  return files
}

/** The git CLI in one directory. It shares no code with Flock. */
export class Checkout {
  readonly directory: string
  readonly env: Record<string, string>

  constructor(directory: string, env: Record<string, string>) {
    this.directory = directory
    this.env = env
  }

  get exists(): boolean {
    return existsSync(join(this.directory, '.git'))
  }

  /** Throws unless git exits with one of `exitCodes`. */
  runGit(args: string[], exitCodes = [0]): string {
    const { status, stdout, stderr } = this.#spawnGit(args)
    if (status !== null && exitCodes.includes(status)) return stdout.trim()
    throw new Error(`git ${args.join(' ')} exited with ${status} in ${this.directory}: ${stderr}`)
  }

  /** Whether git exits with 0. */
  tryGit(args: string[]): boolean {
    return this.#spawnGit(args).status === 0
  }

  /** Undefined where `revision` names nothing. */
  resolve(revision: string): string | undefined {
    return this.runGit(['rev-parse', '--quiet', '--verify', revision], [0, 1]) || undefined
  }

  contains(descendant: string, ancestor: string): boolean {
    return this.tryGit(['merge-base', '--is-ancestor', ancestor, descendant])
  }

  /** Empty on a detached HEAD. */
  getBranch(): string {
    return this.runGit(['branch', '--show-current'])
  }

  getOperation(): 'rebase' | 'cherry-pick' | 'merge' | undefined {
    const names = readdirSync(this.runGit(['rev-parse', '--absolute-git-dir']))
    if (names.includes('rebase-merge')) return 'rebase'
    if (names.includes('CHERRY_PICK_HEAD')) return 'cherry-pick'
    return names.includes('MERGE_HEAD') ? 'merge' : undefined
  }

  #spawnGit(args: string[]) {
    return spawnSync('git', args, {
      cwd: this.directory,
      env: this.env,
      encoding: 'utf8',
      maxBuffer: Infinity,
    })
  }
}
