import { lstat, readFile } from 'node:fs/promises'
import type { PaneUsage } from '../../api/panes.ts'
import { Git } from '../../git/git.ts'
import { toFilePath } from '../../git/paths.ts'
import { commitOf, currentBranch, emptyTree } from '../../git/repository.ts'

/** Lines are counted in so many untracked files, each up to this size. */
const MAX_NEW_FILES = 200
const MAX_NEW_FILE_BYTES = 256 * 1024

async function linesOf(path: Buffer): Promise<number> {
  const found = await lstat(path)
  if (!found.isFile() || found.size === 0 || found.size > MAX_NEW_FILE_BYTES) return 0
  const text = await readFile(path, 'latin1')
  return text.includes('\0') ? 0 : text.replace(/\n$/, '').split('\n').length
}

/** The branch of the checkout that holds a folder, and the lines not yet committed. It takes no lock. */
export async function uncommitted(folder: string): Promise<PaneUsage['git']> {
  const root = await new Git(folder).ask(['rev-parse', '--show-toplevel'])
  if (!root) return undefined
  const git = new Git(root)
  const head = await commitOf(git, 'HEAD')
  // `git diff` would refresh the index, and an agent's own `git add` could then find it locked.
  const summary = await git.run(['diff-index', '--shortstat', '-M', head ?? (await emptyTree(git))])
  const count = (pattern: RegExp) => Number(pattern.exec(summary)?.[1] ?? 0)
  let added = count(/(\d+) insertion/)
  const untracked = await git.fields(['ls-files', '-z', '--others', '--exclude-standard'], {
    maxBytes: 65536,
  })
  for (const path of untracked.slice(0, MAX_NEW_FILES))
    added += await linesOf(toFilePath(root, path)).catch(() => 0)
  return {
    branch: (await currentBranch(git)) ?? head?.slice(0, 7) ?? '',
    added,
    removed: count(/(\d+) deletion/),
  }
}
