import { basename, dirname, normalize } from 'node:path'
import { Refusal } from '../api/refusal.ts'
import { Git } from './git.ts'

export interface Place {
  /** The top of the checkout. */
  root: string
  /** From there to the folder: empty, or with a final slash. */
  prefix: string
  /** The git folder that all checkouts of the repository share. */
  common: string
}

export class RepositoryMissing extends Refusal {}

/** The checkout that holds a repository's git directory or, for a bare repository, that directory. */
export function getMainCheckout(commonDirectory: string): string {
  return basename(commonDirectory) === '.git' ? dirname(commonDirectory) : commonDirectory
}

export async function locate(folder: string): Promise<Place> {
  const { ok, stdout, stderr } = await new Git(folder).attempt([
    'rev-parse',
    '--path-format=absolute',
    '--show-toplevel',
    '--git-common-dir',
    '--show-prefix',
  ])
  if (!ok) {
    throw new Refusal(
      stderr.includes('not a git repository')
        ? `${folder} is not in a git repository, and worktrees and claims need one. Run \`git init\` there.`
        : `Git cannot work in ${folder}: ${stderr}`,
    )
  }
  const [root = '', common = '', prefix = ''] = String(stdout).split('\n')
  // On Windows too, git writes forward slashes.
  return { root: normalize(root), prefix, common: normalize(common) }
}

/** The path of a file in a checkout's git folder, such as its index. */
export function gitPath(git: Git, name: string): Promise<string> {
  return git.run(['rev-parse', '--path-format=absolute', '--git-path', name])
}

export function commitOf(git: Git, revision: string): Promise<string | undefined> {
  return git.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`])
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.run(['rev-parse', `${commit}^{tree}`])
}

export function emptyTree(git: Git): Promise<string> {
  return git.run(['mktree'])
}

/** Lists the commits that `tip` has and none of `excluded` has. */
export async function listCommits(git: Git, tip: string, ...excluded: string[]): Promise<string[]> {
  const output = await git.run(['rev-list', tip, ...excluded.map((commit) => `^${commit}`), '--'])
  return output ? output.split('\n') : []
}

export async function contains(git: Git, commit: string, ancestor: string): Promise<boolean> {
  return commit === ancestor || (await git.attempt(['merge-base', '--is-ancestor', ancestor, commit])).ok
}

export function mergeBase(git: Git, one: string, other: string): Promise<string | undefined> {
  return git.ask(['merge-base', one, other])
}

/** Undefined where HEAD is detached. */
export async function currentBranch(git: Git): Promise<string | undefined> {
  return (await git.ask(['symbolic-ref', '--quiet', 'HEAD']))?.replace(/^refs\/heads\//, '')
}

/** Any text as one part of a ref's name, or of a path. Different texts stay different. */
export function refPart(text: string): string {
  return text.replace(/[^\w-]/gu, (character) => `%${Buffer.from(character).toString('hex')}`)
}
