import { MAX_PATCH_BYTES, type ChangedFile } from '../api/landing.ts'
import type { Git } from './git.ts'
import { decodePaths, getEscapedBytes, toPathspec } from './paths.ts'

// Plumbing, so that no colour, prefix, external tool or text conversion of the user's gets into the output.
const DIFF = ['diff-tree', '-r', '--ignore-submodules=none']

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' }

/** A rename gives both of its names. */
export function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  return git.fields([...DIFF, '-z', '--name-only', from, to])
}

/** `MODE ID`, as `update-index --index-info` takes it. Both are zeros where the path does not exist. */
export type TreeEntry = string

export interface EntryChange {
  path: string
  before: TreeEntry
  after: TreeEntry
}

export const isAbsent = (entry: TreeEntry) => entry.startsWith('000000')

function parseRawDiff(fields: string[]): EntryChange[] {
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [oldMode, newMode, oldId, newId] = (fields[2 * index] ?? '').slice(1).split(' ')
    return { path: fields[2 * index + 1] ?? '', before: `${oldMode} ${oldId}`, after: `${newMode} ${newId}` }
  })
}

export async function diffTrees(git: Git, from: string, to: string): Promise<EntryChange[]> {
  return parseRawDiff(await git.fields([...DIFF, '-z', '--raw', from, to]))
}

/** Compares the tree `from` with the index. */
export async function diffIndex(git: Git, from: string): Promise<EntryChange[]> {
  const args = ['diff-index', '--cached', '--ignore-submodules=none', '-z', '--raw', from, '--']
  return parseRawDiff(await git.fields(args))
}

export async function changedFiles(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const fields = await git.fields([...DIFF, '-z', '-M', '--raw', '--numstat', from, to])
  let at = 0
  const next = () => fields[at++] ?? ''
  // First comes a status and one or two names for each file, and then its counts, in the same order.
  const named: Pick<ChangedFile, 'path' | 'old_path' | 'status'>[] = []
  while (fields[at]?.startsWith(':')) {
    const status = STATUSES[next().split(' ')[4]?.[0] ?? ''] ?? 'modified'
    named.push(status === 'renamed' ? { status, old_path: next(), path: next() } : { status, path: next() })
  }
  return named.map((file) => {
    const [added, removed] = next().split('\t')
    if (file.status === 'renamed') at += 2
    return { ...file, added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' }
  })
}

export async function filePatch(
  git: Git,
  {
    from,
    to,
    path,
    old_path,
    context,
  }: { from: string; to: string; path: string; old_path?: string; context: number },
): Promise<{ patch: string; truncated: boolean }> {
  const paths = (old_path ? [old_path, path] : [path]).map(toPathspec)
  const patch = await git.bytes(
    [
      '-c',
      'core.quotePath=false',
      ...DIFF,
      '-M',
      '--patch',
      `--unified=${context}`,
      from,
      to,
      '--',
      ...paths,
    ],
    { maxBytes: MAX_PATCH_BYTES },
  )
  const truncated = patch.length > MAX_PATCH_BYTES
  const bytes = truncated ? patch.subarray(0, patch.lastIndexOf('\n', MAX_PATCH_BYTES) + 1) : patch
  const escapedBytes = getEscapedBytes(`${old_path ?? path} ${path}`)
  return { patch: escapedBytes ? selectPatch(bytes, escapedBytes) : String(bytes), truncated }
}

/** The pathspec of a name that is not UTF-8 also matches names that differ in those bytes. */
function selectPatch(patches: Buffer, escapedBytes: string): string {
  return decodePaths(patches)
    .split(/(?<=\n)(?=diff --git )/)
    .filter((patch) => getEscapedBytes(patch.slice(0, patch.indexOf('\n'))) === escapedBytes)
    .join('')
    .toWellFormed()
}
